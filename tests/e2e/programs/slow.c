// Lies between the shim and the driver, and holds up each fill as a preempted thread would be.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <dlfcn.h>
#include <unistd.h>

cl_int clEnqueueFillBuffer(cl_command_queue command_queue, cl_mem buffer, const void *pattern,
                           size_t pattern_size, size_t offset, size_t size,
                           cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                           cl_event *event)
{
    usleep(300000);
    __typeof__(clEnqueueFillBuffer) *next = dlsym(RTLD_NEXT, "clEnqueueFillBuffer");
    return next(command_queue, buffer, pattern, pattern_size, offset, size, num_events_in_wait_list,
                event_wait_list, event);
}
