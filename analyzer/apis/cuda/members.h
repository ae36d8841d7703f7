// Pointers inside structs, and a module's variables, as further arguments of a kernel.
#pragma once

#include "analyzer/model/process.h"

// A variable's name comes first, and then its memory.
void ldc_cuda_take_global(LdcProcess *process, const LdcRecord *record);
void ldc_cuda_note_variable(LdcProcess *process, LdcMemory *memory);

// The variable of the kernel's module, if it is known and has one address; else NULL.
LdcMemory *ldc_cuda_find_variable(const LdcProcess *process, const LdcKernel *kernel,
                                  const char *name);

// The kernel's declared arguments are bound. Gives it a member for each word in them that points
// into memory, and analyzes it. A kernel keeps its members for later launches.
void ldc_cuda_add_members(const LdcCall *call, LdcKernel *kernel);
