// Is killed while a thread is inside a tracepoint, and another has written events behind its slot.
//
//   torn CALLS_BEFORE CALLS_AFTER [SECONDS FOR WHICH A CHILD KEEPS ITS DESCRIPTORS OPEN]
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static _Thread_local int is_armed;
static sem_t caught;
static cl_context context;

// LTTng copies a list into its slot with this, between reserving and committing.
void *memcpy(void *dest, const void *src, size_t n)
{
    Dl_info caller;
    if (is_armed && n >= 16 && dladdr(__builtin_return_address(0), &caller) &&
        strstr(caller.dli_fname, "liblttng-ust.so")) {
        sem_post(&caught);
        for (;;)
            pause();
    }
    return memmove(dest, src, n);
}

static void *get_caught(void *unused)
{
    for (int i = 0; i < 2; i++, is_armed = 1) {
        cl_uint count;
        clGetContextInfo(context, CL_CONTEXT_NUM_DEVICES, sizeof count, &count, NULL);
    }
    _exit(3);
    return unused;
}

static void retain(int count)
{
    for (int i = 0; i < count; i++)
        clRetainContext(context);
}

int main(int argc, char **argv)
{
    // One processor, so that both threads write to one ring.
    cpu_set_t processor;
    CPU_ZERO(&processor);
    CPU_SET(sched_getcpu(), &processor);
    if (argc < 3 || sched_setaffinity(0, sizeof processor, &processor) != 0)
        return 2;
    cl_platform_id platform;
    cl_device_id device;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);

    if (argc > 3 && fork() == 0) {
        sleep((unsigned)atoi(argv[3]));
        _exit(0);
    }
    retain(atoi(argv[1]));
    pthread_t thread;
    sem_init(&caught, 0, 0);
    pthread_create(&thread, NULL, get_caught, NULL);
    sem_wait(&caught);
    retain(atoi(argv[2]));
    raise(SIGKILL);
}
