// Takes in the records of a captured launch.
#pragma once

#include "analyzer/model/process.h"

void ldc_take_capture(LdcProcess *process, const LdcRecord *record);
void ldc_take_contents(LdcProcess *process, const LdcRecord *record);
