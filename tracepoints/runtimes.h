// The libraries through which programs in SYCL and HIP make their OpenCL calls, for the shim and
// the analyzer alike.
#pragma once

#include <stdbool.h>
#include <string.h>

// Whether the file's name begins with one of `prefixes`, which ends with NULL.
static inline bool trace_module_is_among(const char *path, const char *const *prefixes)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    while (*prefixes && strncmp(name, *prefixes, strlen(*prefixes)) != 0)
        prefixes++;
    return *prefixes;
}

static inline bool trace_module_is_runtime(const char *path)
{
    static const char *const runtimes[] = {"libur_adapter_opencl.",
                                           "libur_loader.",
                                           "libpi_opencl.",
                                           "libsycl.",
                                           "libsycl-preview.",
                                           "libCHIP.",
                                           NULL};
    return trace_module_is_among(path, runtimes);
}

// Whether a source file is one of their headers, or one of C++'s own.
static inline bool trace_file_is_runtime_header(const char *path)
{
    return strstr(path, "/include/sycl/") || strstr(path, "/include/oneapi/") ||
           strstr(path, "/include/hip/") || strstr(path, "/include/c++/");
}
