// A library that links the driver, for a host that opens it: it allocates, and calls a function
// that the shim does not know. As a program, it opens a library and runs that: plugin FILE
// deep|plain
#include <cuda.h>
#include <dlfcn.h>
#include <string.h>

#ifdef HOST
int main(int argc, char **argv)
{
    void *library =
        dlopen(argv[1], RTLD_NOW | (strcmp(argv[argc - 1], "deep") ? 0 : RTLD_DEEPBIND));
    int (*run)(void) = dlsym(library, "run");
    return dlsym(RTLD_DEFAULT, "cuInit") ? 3 : run();
}
#else
int wait_in_a_new_way(void) __asm__("cuCtxSynchronize_v9");
int run(void);

// As loaders of the driver have it.
void *module_loader __asm__("cuModuleLoadDataEx");

int run(void)
{
    module_loader = (void *)&module_loader;
    CUcontext context;
    CUdeviceptr data;
    CUresult (*release)(CUdeviceptr) = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuMemFree_v2");
    return cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
           cuMemAlloc(&data, 64) || wait_in_a_new_way() || release(data);
}
#endif
