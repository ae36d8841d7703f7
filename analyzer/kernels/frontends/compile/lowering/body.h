// Lowers a kernel in LLVM's form to its body. This is all that a front end needs of this folder.
#pragma once

#include "analyzer/kernels/frontends/compile/slicer/slice.h"

// Adds "body" to the kernel's description, unless it has more instructions than are left in
// `*room`. The kernel calls no function that has a body, and has no switch.
void ldc_body_describe(const LdcLanguage *language, LLVMValueRef kernel, json_object *description,
                       size_t *room);

// Calls by which a front end can say what OpenCL C has no function for.
#define LDC_IR_STOP "stop"              // the simulator cannot do what follows
#define LDC_IR_WARP_BARRIER "warp_sync" // takes the mask of the threads that take part
#define LDC_IR_LOOSE_BARRIER "any_sync" // a barrier that threads may reach at different places
#define LDC_IR_DYNAMIC_SIZE UINT32_MAX  // the length of an array whose size the launch gives
