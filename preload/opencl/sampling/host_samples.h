// Samples the host memory of non-blocking transfers, in the call that first proves them complete.
// Before that call the bytes are not there yet, and after it the memory may be gone.
#pragma once

#include "preload/opencl/calls/queues.h"

struct host_transfer {
    const void *memory;
    size_t size;
    bool is_write;
    struct trace_bytes written; // what a write's source held when it was enqueued
    cl_event event;
};

// All take a locked queue.
void host_samples_defer(struct queue *queue, const struct call *call,
                        const struct host_transfer *transfer);

// The program got an event of this queue, through which other queues can prove it complete.
void host_samples_expose(struct queue *queue);

// A later command will write these host bytes. Call it before that command is recorded.
void host_samples_overwrite(struct queue *queue, const void *memory, size_t size);

void host_samples_settle(struct queue *queue, const struct proof *proof);
