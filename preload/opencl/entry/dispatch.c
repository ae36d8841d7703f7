// Says where each slot of a platform's dispatch table leads, and where the lookups by name do.
#include "preload/opencl/entry/dispatch.h"

#include "tracepoints/opencl_functions.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

enum { TEXT = 256 };

static const struct slot {
    const char *name;
    size_t offset;
} slots[] = {
#define SLOT(name, ...) {#name, offsetof(cl_icd_dispatch, name)},
    OPENCL_SLOTS(SLOT, )};

// A driver's table may end with the last function of its version.
static size_t table_size(const char *version)
{
    static const struct {
        const char *version;
        size_t size;
    } ends[] = {
        {"OpenCL 1.0", offsetof(cl_icd_dispatch, clSetEventCallback)},
        {"OpenCL 1.1", offsetof(cl_icd_dispatch, clCreateSubDevices)},
        {"OpenCL 1.2", offsetof(cl_icd_dispatch, clCreateCommandQueueWithProperties)},
        {"OpenCL 2.0", offsetof(cl_icd_dispatch, clCloneKernel)},
        {"OpenCL 2.1", offsetof(cl_icd_dispatch, clSetProgramReleaseCallback)},
        {"OpenCL 2.2", offsetof(cl_icd_dispatch, clCreateBufferWithProperties)},
    };
    for (size_t i = 0; i < sizeof ends / sizeof *ends; i++) {
        if (strncmp(version, ends[i].version, strlen(ends[i].version)) == 0)
            return ends[i].size;
    }
    return sizeof(cl_icd_dispatch);
}

static const char *place_of(void *address, char text[TEXT])
{
    if (!address)
        return "NULL";
    Dl_info info;
    snprintf(text, TEXT, "%p (%s)", address,
             dladdr(address, &info) ? basename(info.dli_fname) : "no library");
    return text;
}

void dispatch_describe(const cl_icd_dispatch *loader, cl_platform_id platform, unsigned index,
                       void (*say)(const char *line))
{
    char name[TEXT] = "", version[TEXT] = "", line[4 * TEXT];
    loader->clGetPlatformInfo(platform, CL_PLATFORM_NAME, TEXT - 1, name, NULL);
    loader->clGetPlatformInfo(platform, CL_PLATFORM_VERSION, TEXT - 1, version, NULL);
    snprintf(line, sizeof line, "platform %u: %s, %s", index, name, version);
    say(line);

    // Each object of an installable driver begins with a pointer to the table.
    const char *table = *(const char *const *)platform;
    size_t size = table_size(version);
    // The loader would call through an empty slot.
    bool has_lookup = size > offsetof(cl_icd_dispatch, clGetExtensionFunctionAddressForPlatform) &&
                      ((const cl_icd_dispatch *)table)->clGetExtensionFunctionAddressForPlatform &&
                      loader->clGetExtensionFunctionAddressForPlatform;
    for (const struct slot *slot = slots; slot < slots + sizeof slots / sizeof *slots; slot++) {
        void *by_name = loader->clGetExtensionFunctionAddress(slot->name);
        void *by_platform =
            has_lookup ? loader->clGetExtensionFunctionAddressForPlatform(platform, slot->name)
                       : NULL;
        char texts[3][TEXT];
        snprintf(line, sizeof line, "  %3zu %-42s %s  lookup: %s  for platform: %s",
                 slot->offset / sizeof(void *), slot->name,
                 slot->offset < size ? place_of(*(void *const *)(table + slot->offset), texts[0])
                                     : "past this version",
                 place_of(by_name, texts[1]), place_of(by_platform, texts[2]));
        say(line);
    }
}
