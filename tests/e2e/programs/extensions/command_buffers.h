// Records commands into one command buffer, with the signatures of the driver's revision.
#pragma once

#include "extensions.h"

static void *commands;
static cl_uint last_point; // of the latest command

static inline bool has_properties(void)
{
    return version_of("cl_khr_command_buffer") >= CL_MAKE_VERSION(0, 9, 5);
}

static inline void begin(cl_command_queue on, const cl_properties *properties)
{
    cl_int status;
    require(version_of("cl_khr_command_buffer") != 0, "command buffers");
    commands = MAKE(clCreateCommandBufferKHR, 1, &on, properties, &status);
    MUST(status);
}

#define RECORD(name, ...)                                             \
    (has_properties() ? CALL(name, commands, NULL, NULL, __VA_ARGS__) \
                      : CALL(name, commands, NULL, __VA_ARGS__))

// The command waits for the one before it where `waits` is set.
#define AFTER(waits) (waits), (waits) ? &(cl_uint){last_point} : NULL, &last_point

static inline cl_int record_launch(cl_kernel kernel, size_t items, bool waits, void **handle)
{
    return CALL(clCommandNDRangeKernelKHR, commands, NULL, NULL, kernel, 1, NULL, &items, NULL,
                AFTER(waits), handle);
}

static inline void enqueue(void)
{
    MUST(CALL(clEnqueueCommandBufferKHR, 0, NULL, commands));
}

static inline void finalize(void)
{
    MUST(CALL(clFinalizeCommandBufferKHR, commands));
}
