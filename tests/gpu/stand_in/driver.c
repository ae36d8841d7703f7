// The device, its context, streams and events.
#include "stand_in.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

CUresult sticky_status;
bool is_hung;

static char primary;
static _Thread_local CUcontext current;

// A name stands for its latest version.
FUNCTION(cuGetProcAddress_v2, const char *name, void **function, int release)
{
    void *self = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    *function = NULL;
    for (int version = release > 13000 ? 9 : 3; version > 0 && !*function; version--) {
        char symbol[128];
        snprintf(symbol, sizeof symbol, version > 1 ? "%s_v%d" : "%s", name, version);
        *function = dlsym(self, symbol);
    }
    return *function ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

FUNCTION(cuInit, void)
{
    return CUDA_SUCCESS;
}

FUNCTION(cuDriverGetVersion, int *version)
{
    *version = 13000;
    return CUDA_SUCCESS;
}

FUNCTION(cuDeviceGet, CUdevice *device)
{
    *device = 0;
    return CUDA_SUCCESS;
}

FUNCTION(cuDeviceGetName, char *name, int size)
{
    snprintf(name, (size_t)size, "Stand-in");
    return CUDA_SUCCESS;
}

FUNCTION(cuDeviceGetAttribute, int *value, CUdevice_attribute attribute)
{
    static const int values[CU_DEVICE_ATTRIBUTE_MAX] = {
        [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = 9,
        [CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = 1,
        [CU_DEVICE_ATTRIBUTE_WARP_SIZE] = 32,
        [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X] = INT32_MAX,
        [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN] = 227 << 10};
    *value = attribute < CU_DEVICE_ATTRIBUTE_MAX ? values[attribute] : 0;
    return CUDA_SUCCESS;
}

FUNCTION(cuDevicePrimaryCtxRetain, CUcontext *context)
{
    *context = (CUcontext)&primary;
    return CUDA_SUCCESS;
}

FUNCTION(cuDevicePrimaryCtxGetState, CUdevice device, unsigned *flags, int *is_active)
{
    *flags = (unsigned)device;
    *is_active = true;
    return CUDA_SUCCESS;
}

FUNCTION(cuDevicePrimaryCtxReset_v2, void)
{
    return sticky_status = CUDA_SUCCESS;
}

FUNCTION(cuCtxSetCurrent, CUcontext context)
{
    current = context;
    return CUDA_SUCCESS;
}

FUNCTION(cuCtxGetCurrent, CUcontext *context)
{
    *context = current;
    return CUDA_SUCCESS;
}

FUNCTION(cuCtxGetDevice, CUdevice *device)
{
    *device = 0;
    return CUDA_SUCCESS;
}

static pthread_t host_thread;
static bool has_host_thread;

static CUresult finish(void)
{
    while (is_hung)
        pause();
    if (has_host_thread)
        pthread_join(host_thread, NULL);
    has_host_thread = false;
    return current ? sticky_status : CUDA_ERROR_INVALID_CONTEXT;
}

FUNCTION(cuCtxSynchronize_v2, void)
{
    return finish();
}

// What a later release might have.
FUNCTION(cuCtxSynchronize_v9, void)
{
    return finish();
}

FUNCTION(cuStreamSynchronize, void)
{
    return finish();
}

FUNCTION(cuEventSynchronize, void)
{
    return finish();
}

FUNCTION(cuEventQuery, void)
{
    return finish();
}

static struct {
    CUhostFn function;
    void *data;
} host_call;

static void *run_host_function(void *unused)
{
    host_call.function(host_call.data);
    return unused;
}

FUNCTION(cuLaunchHostFunc, CUstream stream, CUhostFn function, void *data)
{
    if (capture(stream, CU_GRAPH_NODE_TYPE_HOST, &data, sizeof data))
        return CUDA_SUCCESS;
    finish();
    host_call.function = function;
    host_call.data = data;
    has_host_thread = pthread_create(&host_thread, NULL, run_host_function, NULL) == 0;
    return CUDA_SUCCESS;
}

// Streams and events are never freed.
FUNCTION(cuEventCreate, CUevent *event)
{
    *event = calloc(1, sizeof **event);
    return CUDA_SUCCESS;
}

FUNCTION(cuStreamDestroy_v2, CUstream stream)
{
    if (stream > CU_STREAM_PER_THREAD)
        stream->is_destroyed = true;
    return CUDA_SUCCESS;
}

FUNCTION(cuEventDestroy_v2, void)
{
    return CUDA_SUCCESS;
}
