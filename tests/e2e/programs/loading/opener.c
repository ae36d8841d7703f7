// Does not link libOpenCL: opener dlsym | opener probe | opener local|deep LIBRARY
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

static void *loader;

#define CL(name) ((__typeof__(&(name)))dlsym(loader, #name))
#include "../bump.h"

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "probe") == 0) {
        // From the program, the next `_exit` is the shim's; from the shim, it would be libc's.
        Dl_info next;
        dladdr(dlsym(RTLD_NEXT, "_exit"), &next);
        printf("%s %s\n", dlsym(RTLD_DEFAULT, "clFinish") ? "present" : "absent", next.dli_fname);
        return 0;
    }
    if (argc == 2) {
        loader = dlopen("libOpenCL.so.1", RTLD_LAZY);
        return bump_once() != 2;
    }
    void *library = dlopen(argv[2], RTLD_NOW | (strcmp(argv[1], "deep") == 0 ? RTLD_DEEPBIND : 0));
    return ((int (*)(void))dlsym(library, "run"))() != 2;
}
