// Finds the interface that a function or an object belongs to.
#include "analyzer/model/api.h"

const LdcFunction *ldc_find_function(const char *name)
{
    const LdcFunction *function = NULL;
    for (const LdcApi *const *api = ldc_apis; *api && !function; api++)
        function = (*api)->find_function(name);
    return function;
}

const LdcApi *ldc_api_of_memory(uint64_t flags)
{
    for (const LdcApi *const *api = ldc_apis; *api; api++) {
        if (flags & (*api)->memory_flags)
            return *api;
    }
    return LDC_BASE_API;
}

const LdcApi *ldc_api_of_device(const LdcDevice *device)
{
    for (const LdcApi *const *api = ldc_apis; device && *api; api++) {
        if ((*api)->device_version && g_str_has_prefix(device->version, (*api)->device_version))
            return *api;
    }
    return LDC_BASE_API;
}
