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

// Whether a script is one of Python's packages or of its standard library. So is generated code,
// with a name such as "<frozen runpy>", unless the user has typed it; and so is Inductor's.
static inline bool trace_script_is_installed(const char *path)
{
    static const char *const typed[] = {
        "<string>", "<stdin", "<console>", "<doctest ", "<python-input-", "<ipython-input-", NULL};
    for (const char *const *start = typed; *path == '<' && *start; start++) {
        if (strncmp(path, *start, strlen(*start)) == 0)
            return false;
    }
    if (*path == '<' || !*path)
        return true;
    return strstr(path, "/site-packages/") || strstr(path, "/dist-packages/") ||
           strstr(path, "/lib/python3.") || strstr(path, "/lib64/python3.") ||
           strstr(path, "/torchinductor_");
}

// Whether a source file is one of their headers, or one of C++'s own.
static inline bool trace_file_is_runtime_header(const char *path)
{
    return strstr(path, "/include/sycl/") || strstr(path, "/include/oneapi/") ||
           strstr(path, "/include/hip/") || strstr(path, "/include/c++/");
}
