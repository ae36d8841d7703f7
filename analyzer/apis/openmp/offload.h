// What is OpenMP's own in the model: variables, and regions whose code is not analyzed.
#pragma once

#include "analyzer/model/process.h"

void ldc_take_variable(LdcProcess *process, const LdcRecord *record);

// Gives new memory the name and the type of its variable.
void ldc_offload_adopt(LdcProcess *process, LdcMemory *memory);

// Binds a region's arguments from its launch's record.
void ldc_offload_bind(const LdcCall *call, LdcKernel *kernel);

// A region may reach any buffer through stored pointers. This takes into account those that have
// begun since the memory was last used. `memory` may be NULL, or of another interface.
void ldc_offload_catch_up(const LdcProcess *process, LdcMemory *memory);
