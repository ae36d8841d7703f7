// Makes a function of each name that a trace gives, as every release of CUDA brings new ones.
#include "analyzer/apis/cuda/functions.h"

#include "tracepoints/format.h"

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
        *function = (LdcFunction){.api = &ldc_cuda_api,
                                  .name = g_intern_string(name),
                                  .parameters = parameters,
                                  .role = ldc_cuda_role(name),
                                  .counted = ldc_cuda_released_kind(name)};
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
