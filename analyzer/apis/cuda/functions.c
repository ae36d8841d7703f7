// Makes a function of each name that a trace gives, as every release of CUDA brings new ones.
#include "analyzer/apis/cuda/functions.h"

#include "tracepoints/format.h"

// The label of a function that the shim does not know.
#define UNKNOWN "cuUnknown"

// `driver` is the name of the driver's function that the call came to, which may be the same.
static const LdcFunction *find(const char *name, const char *driver)
{
    // Only an allocation is recorded with an argument.
    static const LdcFunctionParameter parameters[] = {{"size", LDC_OBJECT_NUMBER, "size_t"}, {0}};
    static GMutex mutex;
    static GHashTable *functions;
    if (!g_regex_match_simple("^cu\\w{1,100}$", name, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0))
        return NULL;
    g_autofree char *key = g_strconcat(name, " ", driver, NULL);
    g_mutex_lock(&mutex);
    if (!functions)
        functions = g_hash_table_new(g_str_hash, g_str_equal);
    LdcFunction *function = g_hash_table_lookup(functions, key);
    if (!function) {
        function = g_new(LdcFunction, 1);
        LdcRole role = ldc_cuda_role(driver);
        *function = (LdcFunction){
            .api = &ldc_cuda_api,
            .name = g_intern_string(name),
            .parameters = parameters,
            .role = role == LDC_ROLE_PLAIN && ldc_cuda_role(name) == LDC_ROLE_QUERY ? LDC_ROLE_QUERY
                                                                                    : role,
            .counted = ldc_cuda_released_kind(driver)};
        g_hash_table_insert(functions, g_steal_pointer(&key), function);
    }
    g_mutex_unlock(&mutex);
    return function;
}

const LdcFunction *ldc_cuda_function(const char *name)
{
    return find(name, name);
}

// A symbol may have underscores before the name, and a version or the like after it.
const LdcFunction *ldc_cuda_find_called(const LdcFunction *function, const LdcStackFrame *frames,
                                        size_t count)
{
    for (size_t i = 0; i < count && !g_str_equal(function->name, UNKNOWN); i++) {
        const char *symbol = frames[i].frame.function ? frames[i].frame.function : "";
        symbol += strspn(symbol, "_");
        if (!g_str_has_prefix(symbol, "cuda") || !g_ascii_isupper(symbol[strlen("cuda")]))
            continue;
        g_autofree char *name = g_strndup(symbol, strcspn(symbol, "_<(@."));
        const LdcFunction *called = find(name, function->name);
        return called ? called : function;
    }
    return function;
}

void ldc_cuda_adapt(LdcRecord *record)
{
    record->drains_queue = record->blocking == TRACE_BLOCKING_FOR_QUEUE;
    record->is_staged = record->blocking == TRACE_BLOCKING_FOR_SOURCE || record->drains_queue;
    record->blocking = record->blocking == TRACE_BLOCKING_WHOLLY;
    // The name that the shim gives is that of one version of the driver's function.
    if (record->kind == LDC_RECORD_EXTENSION && !g_str_equal(record->function->name, UNKNOWN))
        record->as.call.name = record->function->name;
}
