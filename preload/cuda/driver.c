// Finds the driver, and a CUPTI that suits it.
#include "preload/cuda/driver.h"

#include <dlfcn.h>
#include <stdio.h>

#define TEXT(name) #name

struct cuda_driver cuda;

// Two copies in one process would fight over the driver, so one that the program has loaded wins.
void *driver_find_cupti(void)
{
    void *library = dlopen("libcupti.so.13", RTLD_NOW | RTLD_NOLOAD);
    return library ? library : dlopen("libcupti.so.12", RTLD_NOW | RTLD_NOLOAD);
}

static void *open_cupti(int driver_version)
{
    static const char *const folders[] = {"", CUPTI_FOLDER "/", "/usr/local/cuda/lib64/",
                                          "/usr/local/cuda/extras/CUPTI/lib64/"};
    void *library = driver_find_cupti();
    for (int major = driver_version / 1000; major >= 12; major--) {
        for (size_t i = 0; !library && i < sizeof folders / sizeof *folders; i++) {
            char path[sizeof CUPTI_FOLDER + 64];
            snprintf(path, sizeof path, "%slibcupti.so.%d", folders[i], major);
            library = dlopen(path, RTLD_NOW);
        }
    }
    return library;
}

#define LOAD(name) is_whole &= library && (cuda.name = find(library, TEXT(name)));

const char *driver_load(driver_lookup *find)
{
    bool is_whole = true;
    void *library = dlopen(DRIVER_FILE, RTLD_LAZY | RTLD_NOLOAD);
    DRIVER_FUNCTIONS(LOAD)
    return is_whole ? NULL : "the CUDA driver is older than 12.4";
}

const char *driver_load_cupti(driver_lookup *find)
{
    bool is_whole = true;
    int version = CUDA_VERSION;
    cuda.cuDriverGetVersion(&version);
    void *library = open_cupti(version);
    CUPTI_FUNCTIONS(LOAD)
    return is_whole ? NULL : "libcupti was not found; add its folder to LD_LIBRARY_PATH";
}
