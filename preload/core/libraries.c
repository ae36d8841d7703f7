// Asks the dynamic linker about loaded libraries.
#include "preload/core/libraries.h"

#include "preload/core/isolation.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static char own_directory[PATH_MAX];

const char *libraries_shim_path(void)
{
    Dl_info self;
    return dladdr(own_directory, &self) ? self.dli_fname : "";
}

// A relative path means something only until the program changes its directory.
__attribute__((constructor)) static void find_own_directory(void)
{
    ISOLATED;
    if (!*own_directory && realpath(libraries_shim_path(), own_directory))
        *strrchr(own_directory, '/') = '\0';
}

const char *libraries_shim_directory(void)
{
    find_own_directory();
    return own_directory;
}

void *libraries_open_at(const void *address)
{
    Dl_info info;
    return dladdr(address, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

bool libraries_is_in_shim(const void *address)
{
    // The linker defines these as the first byte of the shim's file and the end of its data.
    __attribute__((visibility("hidden"))) extern const char first[] __asm__("__ehdr_start"),
        end[] __asm__("_end");
    return (uintptr_t)address - (uintptr_t)first < (uintptr_t)end - (uintptr_t)first;
}
