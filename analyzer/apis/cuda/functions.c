// Makes a function of each name that a trace gives, as every release of CUDA brings new ones.
#include "analyzer/apis/cuda/functions.h"

#include "analyzer/apis/cuda/statuses.h"
#include "tracepoints/format.h"

#include <glib.h>
#include <string.h>

static bool has_any(const char *name, const char *const *parts)
{
    while (*parts && !strstr(name, *parts))
        parts++;
    return *parts != NULL;
}

static LdcRole role_of(const char *name)
{
    if (has_any(name, (const char *[]){"DeviceReset", "CtxReset", "CtxDestroy", NULL}))
        return LDC_ROLE_RESET;
    if (has_any(name, (const char *[]){"LaunchHostFunc", "StreamAddCallback", NULL}))
        return LDC_ROLE_HOST_FUNCTION;
    if (strstr(name, "HostRegister"))
        return LDC_ROLE_PINNING;
    if (strstr(name, "llocPitch") || g_str_equal(name, "cudaMalloc3D"))
        return LDC_ROLE_PITCHED_ALLOCATION;
    return has_any(name, (const char *[]){"Get", "Query", "CanAccess", "IsCapturing", NULL})
               ? LDC_ROLE_QUERY
               : LDC_ROLE_PLAIN;
}

const LdcFunction *ldc_cuda_function(const char *name)
{
    // Only an allocation is recorded with an argument.
    static const LdcFunctionParameter parameters[] = {{"size", LDC_OBJECT_NUMBER, "size_t"}, {0}};
    static GMutex mutex;
    static GHashTable *functions;
    if (!g_regex_match_simple("^cu\\w{1,100}$", name, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0))
        return NULL;
    g_mutex_lock(&mutex);
    if (!functions)
        functions = g_hash_table_new(g_str_hash, g_str_equal);
    LdcFunction *function = g_hash_table_lookup(functions, name);
    if (!function) {
        function = g_new(LdcFunction, 1);
        *function =
            (LdcFunction){.name = g_intern_string(name),
                          .parameters = parameters,
                          .role = role_of(name),
                          .status_name = g_str_has_prefix(name, "cuda") ? ldc_cuda_runtime_status
                                                                        : ldc_cuda_driver_status,
                          .is_cuda = true};
        g_hash_table_insert(functions, (void *)function->name, function);
    }
    g_mutex_unlock(&mutex);
    return function;
}

void ldc_cuda_adapt(LdcRecord *record)
{
    record->is_staged = record->blocking == TRACE_BLOCKING_FOR_SOURCE;
    record->blocking = record->blocking == TRACE_BLOCKING_WHOLLY;
    // The name that the shim gives is that of a family of the driver's functions.
    if (record->kind == LDC_RECORD_EXTENSION)
        record->as.call.name = record->function->name;
}
