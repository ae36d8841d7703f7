// OpenMP's descriptor. The trace holds the runtime's events, and a target region is a launch.
#include "analyzer/apis/openmp/functions.h"
#include "analyzer/apis/openmp/offload.h"
#include "analyzer/model/text.h"
#include "tracepoints/format.h"

static const LdcVaryingCall varying_calls[] = {
    // What the runtime does at its own discretion, or only in a team of several.
    {"thread_begin", .is_optional = true},
    {"thread_end", .is_optional = true},
    {"implicit_task_begin", .is_optional = true},
    {"implicit_task_end", .is_optional = true},
    {"work_end", .is_optional = true},
    {"dispatch", .is_optional = true},
    {"task_schedule", .is_optional = true},
    {"sync_wait", .is_optional = true},
    {"sync_end", .is_optional = true},
    {.text = "kind=single_other", .is_optional = true},
    {.text = "kind=barrier", .is_optional = true},
    {.text = "kind=reduction", .is_optional = true},
    // These go by the number of threads, and so do the tasks of a taskloop.
    {.function = "work_begin"},
    {.function = "sync_begin"},
    {"task_create", .if_function = "work_begin", .if_fields = "kind=taskloop"},
    {0},
};

static bool awaits_results(const LdcCommand *command)
{
    return command->awaits_samples;
}

static void append_memory_flags(GString *out, uint64_t flags)
{
    g_string_append(out, flags & TRACE_MEMORY_MAPPED     ? "mapped"
                         : flags & TRACE_MEMORY_DECLARED ? "declare target"
                                                         : "allocated");
}

// The runtime owns all its objects but memory.
static char *describe_leak(const LdcObject *object, const char **fix)
{
    if (object->kind != LDC_OBJECT_MEMORY)
        return LDC_BASE_API->wording.describe_leak(object, fix);
    const LdcMemory *memory = (const LdcMemory *)object;
    bool is_mapped = memory->flags & TRACE_MEMORY_MAPPED;
    *fix = is_mapped ? "unmap it with 'target exit data'" : "free it with omp_target_free";
    return g_strdup_printf("%s is %s here, and is still on the device at exit",
                           ldc_storage_text(memory), is_mapped ? "mapped" : "allocated");
}

const LdcApi ldc_openmp_api = {
    .name = "OpenMP",
    .find_function = ldc_openmp_function,
    .name_value = ldc_openmp_name_value,
    .list_names = ldc_openmp_list_names,
    .varying_calls = varying_calls,
    .reports_events = true,

    .memory_flags = TRACE_MEMORY_MAPPED | TRACE_MEMORY_ALLOCATED | TRACE_MEMORY_DECLARED,
    .describe_memory = ldc_offload_describe_memory,
    .refresh_memory = ldc_offload_refresh_memory,
    .handlers = {[LDC_RECORD_VARIABLE] = ldc_offload_take_variable},

    .bind_arguments = ldc_offload_bind,
    .find_code = ldc_offload_find_code,
    .after_launch = ldc_offload_after_launch,
    .launches_teams = true,
    .passes_addresses_as_values = true,
    .reaches_all_memory = true,

    .awaits_results = awaits_results,

    .wording =
        {
            .unwritten_fix =
                "map it with 'to' or 'tofrom', write it on the device, or do not copy it back",
            .append_memory_flags = append_memory_flags,
            .describe_leak = describe_leak,
        },
};
