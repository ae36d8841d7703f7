// A short way through clSetKernelArg, the commonest call by far, for where it needs no event.
#pragma once

#include "preload/core/peek.h"
#include "preload/opencl/calls/kernels.h"

// Takes note of a new number while nothing is recorded, or of the value that the argument has
// already. Returns false where the call must go the full way. This calls no function, so the
// wrapper has few registers to save.
__attribute__((always_inline)) static inline bool quick_clSetKernelArg(struct thread *thread,
                                                                       cl_kernel handle,
                                                                       cl_uint index, size_t size,
                                                                       const void *bytes)
{
    struct kernel *kernel = lookup_if_cached(thread, WORD(handle), kernels_look_up);
    if (!kernel || index >= kernel->argument_count || !bytes || !peek_is_on_one_page(bytes, size))
        return false;
    struct argument *argument = &kernel->arguments[index];
    if (argument->kind != TRACE_argument_bytes || argument->size != size)
        return false;
    if (size == sizeof(cl_mem))
        return argument->serial && argument->epoch == lookup_cache_epoch &&
               memcmp(argument->words, bytes, sizeof(cl_mem)) == 0;
    if (size != sizeof(uint32_t))
        return false;
    uint32_t number;
    memcpy(&number, bytes, sizeof number);
    if (recorder_is_on())
        return argument->words[0] == number;
    argument->words[0] = number;
    if (recorder_is_still_off())
        return true;
    // The full way would find this value unchanged, and not record it.
    argument->kind = TRACE_argument_unknown;
    return false;
}

// What is left to do where the driver refuses a call that went the short way.
static inline void undo_clSetKernelArg(cl_kernel handle, cl_uint index, size_t size,
                                       const void *bytes)
{
    (void)size, (void)bytes;
    kernels_forget_argument(handle, index);
}
