// A user's own preload, which wraps a call. With -DBY_HANDLE it opens the loader to pass it on.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>

#ifdef BY_HANDLE
#define SCOPE dlopen("libOpenCL.so.1", RTLD_LAZY)
#else
#define SCOPE RTLD_NEXT
#endif

cl_int clEnqueueReadBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_read,
                           size_t offset, size_t size, void *ptr, cl_uint num_events_in_wait_list,
                           const cl_event *event_wait_list, cl_event *event)
{
    __typeof__(clEnqueueReadBuffer) *next = dlsym(SCOPE, "clEnqueueReadBuffer");
    printf("read of %zu bytes\n", size);
    return next(command_queue, buffer, blocking_read, offset, size, ptr, num_events_in_wait_list,
                event_wait_list, event);
}
