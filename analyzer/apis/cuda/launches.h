// What is CUDA's own in a launch: its arguments come with it, and a pointer is a mere address.
#pragma once

#include "analyzer/model/process.h"

void ldc_take_signature(LdcProcess *process, const LdcRecord *record);

// Sets all of the kernel's arguments from the record of its launch.
void ldc_cuda_bind(const LdcCall *call, LdcKernel *kernel);

// Whether the launch may write device memory that its accesses do not name.
bool ldc_cuda_writes_elsewhere(const LdcCommand *command);

// Takes note of the pinned memory that the launch may write. It has its stamp by now.
void ldc_cuda_note_host_writes(const LdcCommand *command);

// Whether the argument may be meant for a live allocation beside the one that it points into, as a
// pointer just past an end or before a start is.
bool ldc_cuda_is_at_border(const LdcCommand *command, size_t index);
