// Loads the CUDA driver, and finds the device that --device names or the capture was made on.
#include "cli/common/errors.h"
#include "cli/replay/runner/cuda.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DEVICES = 1024, NAME_BYTES = 256 };

struct LdcCudaDriver ldc_cuda;

static CUdevice opened;
static CUcontext context;

bool ldc_cuda_check(CUresult status, GError **error, const char *format, ...)
{
    if (status == CUDA_SUCCESS)
        return true;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const char *name = NULL;
    ldc_cuda.cuGetErrorName(status, &name);
    return ldc_fail(error, "cannot %s: %s (%d)", what, name ? name : "an error", status);
}

static bool load_driver(GError **error)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library)
        return ldc_fail(error, "there is no CUDA driver: %s", dlerror());
    bool is_whole = true;
#define LOAD(name) is_whole &= (ldc_cuda.name = dlsym(library, G_STRINGIFY(name))) != NULL;
    RUNNER_FUNCTIONS(LOAD)
    // Newer headers rename it to a function that a 12.4 driver lacks.
    ldc_cuda.elapsed_time = dlsym(library, "cuEventElapsedTime");
    return (is_whole && ldc_cuda.elapsed_time) ||
           ldc_fail(error, "the CUDA driver is older than 12.4");
}

static bool is_requested(const char *name, int index, const char *requested)
{
    guint64 number;
    if (g_ascii_string_to_unsigned(requested, 10, 0, MAX_DEVICES - 1, &number, NULL))
        return number == (guint64)index;
    return g_ascii_strcasecmp(requested, "gpu") == 0 || strcasestr(name, requested);
}

static bool enter(LdcRunner *runner, int index, GError **error)
{
    char name[NAME_BYTES] = "";
    CUresult status;
    if (!(status = ldc_cuda.cuDeviceGet(&opened, index)) &&
        !(status = ldc_cuda.cuDeviceGetName(name, NAME_BYTES - 1, opened)) &&
        !(status = ldc_cuda.cuDevicePrimaryCtxRetain(&context, opened)))
        status = ldc_cuda.cuCtxSetCurrent(context);
    ldc_json_set_string(runner->result, "device", name);
    return ldc_cuda_check(status, error, "open the CUDA device %d", index);
}

bool ldc_cuda_open_device(LdcRunner *runner, const char *requested, GError **error)
{
    int count = 0;
    if (!load_driver(error) || !ldc_cuda_check(ldc_cuda.cuInit(0), error, "find a CUDA device") ||
        !ldc_cuda_check(ldc_cuda.cuDeviceGetCount(&count), error, "find a CUDA device"))
        return false;
    const char *captured =
        ldc_json_string(json_object_object_get(runner->capture->manifest, "device"), "name");
    g_autoptr(GString) list = g_string_new(NULL);
    for (int i = 0; i < count; i++) {
        char name[NAME_BYTES] = "";
        CUdevice device;
        if (ldc_cuda.cuDeviceGet(&device, i) == CUDA_SUCCESS)
            ldc_cuda.cuDeviceGetName(name, NAME_BYTES - 1, device);
        if (requested ? is_requested(name, i, requested) : g_strcmp0(name, captured) == 0)
            return enter(runner, i, error);
        g_string_append_printf(list, "%d: %s (CUDA)\n", i, name);
    }
    if (!requested)
        return enter(runner, 0, error);
    ldc_json_set_string(runner->result, "log", list->str);
    return ldc_fail(error, "no device matches '%s'; there are:", requested);
}

// compute-sanitizer may hold reports back until the context ends.
void ldc_runner_exit(int status)
{
    if (context)
        ldc_cuda.cuDevicePrimaryCtxRelease(opened);
    exit(status);
}
