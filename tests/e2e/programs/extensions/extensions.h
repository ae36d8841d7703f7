// Calls the functions of extensions, whose declarations in the installed headers may be of another
// revision than the driver's.
#pragma once

#include "../scenes.h"
#include <stdint.h>

#define WORD(value) ((uintptr_t)(value))

// 0 where the device lacks the extension.
static inline cl_version version_of(const char *extension)
{
    static cl_name_version listed[256];
    size_t size = 0;
    clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof listed, listed, &size);
    for (size_t i = 0; i < size / sizeof *listed; i++) {
        if (strcmp(listed[i].name, extension) == 0)
            return listed[i].version;
    }
    return 0;
}

// Every parameter is an integer or a pointer, so further words do no harm.
typedef uintptr_t (*Extension)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t,
                               uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

static inline Extension find(const char *name)
{
    Extension function = (Extension)clGetExtensionFunctionAddressForPlatform(platform, name);
    require(function != NULL, name);
    return function;
}

#define TWELVE(a, b, c, d, e, f, g, h, i, j, k, l, ...)                                       \
    WORD(a), WORD(b), WORD(c), WORD(d), WORD(e), WORD(f), WORD(g), WORD(h), WORD(i), WORD(j), \
        WORD(k), WORD(l)
#define INVOKE(function, ...) (function)(TWELVE(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0))
#define CALL(name, ...) ((cl_int)INVOKE(find(#name), __VA_ARGS__))
#define MAKE(name, ...) ((void *)INVOKE(find(#name), __VA_ARGS__))
