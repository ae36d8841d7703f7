// `nan-produced` for a launch whose arguments are an operator's tensors.
#pragma once

#include "analyzer/rules/report.h"

void ldc_nans_check_operator(LdcReport *report, const LdcCommand *command);
