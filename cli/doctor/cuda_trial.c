// For `doctor`: looks for the CUDA driver and CUPTI as the shim does. Prints a line for each, which
// begins with + if it is there and with - if not.
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

#include "preload/cuda/driver.h"

enum { PATIENCE_SECONDS = 120 };

static void tell_driver(void *library)
{
    __typeof__(cuInit) *initialize = dlsym(library, "cuInit");
    __typeof__(cuDriverGetVersion) *get_version = dlsym(library, "cuDriverGetVersion");
    __typeof__(cuDeviceGetName) *get_name = dlsym(library, "cuDeviceGetName");
    char name[256] = "";
    int version = 0;
    CUresult status = initialize && get_version && get_name ? initialize(0) : CUDA_ERROR_NOT_FOUND;
    if (!status && !(status = get_version(&version)))
        status = get_name(name, sizeof name - 1, 0);
    if (status)
        printf("-libcuda.so.1 is there, but finds no device (error %d)\n", status);
    else
        printf("+version %d.%d, with %s\n", version / 1000, version % 1000 / 10, name);
}

int main(void)
{
    alarm(PATIENCE_SECONDS);
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library) {
        puts("-libcuda.so.1 was not found; it comes with NVIDIA's driver");
        puts("-it must suit the driver, so it was not looked for");
        return 0;
    }
    tell_driver(library);
    const char *problem = driver_load(dlsym);
    problem = problem ? problem : driver_load_cupti(dlsym);
    Dl_info found;
    if (problem || !dladdr(cuda.cuptiSubscribe, &found))
        printf("-%s\n", problem ? problem : "its file is unknown");
    else
        printf("+%s, for --timing\n", found.dli_fname);
    return 0;
}
