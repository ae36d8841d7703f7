// The table of OpenMP's events, and the names of their values, which are those of OMPT 5.2.
#include "analyzer/apis/openmp/functions.h"

#include <glib.h>
#include <inttypes.h>

typedef struct {
    uint64_t value;
    const char *name;
} Name;

// clang-format off
#define NAMES(...) (const Name[]){__VA_ARGS__, {0, NULL}}
static const struct {
    const char *type;
    const Name *names;
} types[] = {
    {"thread", NAMES({1, "initial"}, {2, "worker"}, {3, "other"}, {4, "unknown"})},
    {"parallel_flags", NAMES({1, "invoker_program"}, {2, "invoker_runtime"}, {0x40000000, "league"},
                             {0x80000000, "team"})},
    {"task_flags", NAMES({1, "initial"}, {2, "implicit"}, {4, "explicit"}, {8, "target"},
                         {0x10, "taskwait"}, {0x08000000, "undeferred"}, {0x10000000, "untied"},
                         {0x20000000, "final"}, {0x40000000, "mergeable"}, {0x80000000, "merged"})},
    {"work", NAMES({1, "loop"}, {2, "sections"}, {3, "single_executor"}, {4, "single_other"},
                   {5, "workshare"}, {6, "distribute"}, {7, "taskloop"}, {8, "scope"},
                   {10, "loop_static"}, {11, "loop_dynamic"}, {12, "loop_guided"}, {13, "loop_other"})},
    {"dispatch", NAMES({1, "iteration"}, {2, "section"}, {3, "loop_chunk"}, {4, "taskloop_chunk"},
                       {5, "distribute_chunk"})},
    {"dependence", NAMES({1, "in"}, {2, "out"}, {3, "inout"}, {4, "mutexinoutset"}, {5, "source"},
                         {6, "sink"}, {7, "inoutset"}, {34, "out_all_memory"}, {35, "inout_all_memory"})},
    {"task_status", NAMES({1, "complete"}, {2, "yield"}, {3, "cancel"}, {4, "detach"},
                          {5, "early_fulfill"}, {6, "late_fulfill"}, {7, "switch"},
                          {8, "taskwait_complete"})},
    {"sync", NAMES({1, "barrier"}, {2, "barrier_implicit"}, {3, "barrier_explicit"},
                   {4, "barrier_implementation"}, {5, "taskwait"}, {6, "taskgroup"}, {7, "reduction"},
                   {8, "barrier_implicit_workshare"}, {9, "barrier_implicit_parallel"},
                   {10, "barrier_teams"})},
    {"target", NAMES({1, "target"}, {2, "enter_data"}, {3, "exit_data"}, {4, "update"},
                     {9, "target_nowait"}, {10, "enter_data_nowait"}, {11, "exit_data_nowait"},
                     {12, "update_nowait"})},
    {"endpoint", NAMES({1, "begin"}, {2, "end"}, {3, "beginend"})},
    {"data", NAMES({1, "alloc"}, {2, "to_device"}, {3, "from_device"}, {4, "delete"},
                   {5, "associate"}, {6, "disassociate"}, {17, "alloc_async"},
                   {18, "to_device_async"}, {19, "from_device_async"}, {20, "delete_async"})},
};
// clang-format on

static char *name_flags(const Name *names, uint64_t flags)
{
    GString *text = g_string_new(NULL);
    for (; names->name; names++) {
        if (flags & names->value)
            g_string_append_printf(text, "%s%s", text->len ? "|" : "", names->name);
        flags &= ~names->value;
    }
    if (flags)
        g_string_append_printf(text, "%s0x%" PRIx64, text->len ? "|" : "", flags);
    return g_string_free(text, text->len == 0);
}

char *ldc_openmp_name_value(const char *type, uint64_t value)
{
    if (g_str_equal(type, "address"))
        return g_strdup_printf("0x%" PRIx64, value);
    if (g_str_equal(type, "signed"))
        return g_strdup_printf("%" PRId64, (int64_t)value);
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        const Name *name = types[i].names;
        if (!g_str_equal(type, types[i].type))
            continue;
        if (g_str_has_suffix(type, "_flags"))
            return name_flags(name, value);
        while (name->name && name->value != value)
            name++;
        return g_strdup(name->name);
    }
    return NULL;
}

#define ROLE_OF(event) \
    ((event) == LDC_OPENMP_target_data_expose ? LDC_ROLE_EXPOSURE : LDC_ROLE_PLAIN)

const LdcFunction *ldc_openmp_function(const char *name)
{
#define PARAMETER(parameter, type) {#parameter, LDC_OBJECT_NUMBER, #type},
#define FUNCTION(function, ...) \
    static const LdcFunctionParameter function##_parameters[] = {__VA_ARGS__{0}};
    OPENMP_FUNCTIONS(FUNCTION, PARAMETER)
#undef FUNCTION
#define FUNCTION(function, ...)              \
    {.api = &ldc_openmp_api,                 \
     .name = #function,                      \
     .parameters = function##_parameters,    \
     .role = ROLE_OF(LDC_OPENMP_##function), \
     .counted = LDC_OBJECT_MEMORY,           \
     .number = LDC_OPENMP_##function},
    static const LdcFunction functions[] = {OPENMP_FUNCTIONS(FUNCTION, PARAMETER)};
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        if (g_str_equal(functions[i].name, name))
            return &functions[i];
    }
    return NULL;
}

void ldc_openmp_list_names(GPtrArray *names)
{
    g_ptr_array_add(names, "mapped");
    g_ptr_array_add(names, "allocated");
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        for (const Name *name = types[i].names; name->name; name++)
            g_ptr_array_add(names, (void *)name->name);
    }
}
