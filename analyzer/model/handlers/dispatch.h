// Hands each record of a process to the part of the model that takes it.
#pragma once

#include "analyzer/model/process.h"

// The record comes from the sequencer.
void ldc_dispatch(LdcProcess *process, const LdcRecord *record);
