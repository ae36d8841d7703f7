// The command buffers of cl_khr_command_buffer. Each is a list in the trace, whose nodes are
// written as the program records them.
#pragma once

#include "preload/opencl/calls/kernels.h"
#include "preload/opencl/calls/transfers.h"

// What all calls that record a command share.
struct recording {
    const struct call *call;
    cl_command_buffer_khr command_buffer;
    cl_uint wait_count;
    const cl_uint *waits, *sync_point;
    const cl_mutable_command_khr *mutable_handle;
};

// The sizes of a launch. Each pointer may be NULL.
struct recorded_range {
    cl_uint dimensions;
    const size_t *offset, *global, *local;
};

// Each adds a node, if the driver has taken the command. They return the call's status.
cl_int command_buffers_add_barrier(const struct recording *recording);
cl_int command_buffers_add_transfer(const struct recording *recording,
                                    const struct transfer *transfer);
cl_int command_buffers_add_launch(const struct recording *recording, cl_kernel kernel,
                                  struct recorded_range range);

// Stops following the command buffer, after a call that the shim does not follow may have changed
// it. Does nothing if the handle is not a command buffer's.
void command_buffers_forget(const void *handle);
