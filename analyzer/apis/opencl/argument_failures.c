// Faults that many functions share: handles, contexts, lists, NULL pointers, events and queries.
#include "analyzer/apis/opencl/failures.h"

static const struct {
    int32_t status;
    const char *noun;
} kinds[] = {
    [LDC_OBJECT_CONTEXT] = {CL_INVALID_CONTEXT, "a context"},
    [LDC_OBJECT_QUEUE] = {CL_INVALID_COMMAND_QUEUE, "a queue"},
    [LDC_OBJECT_MEMORY] = {CL_INVALID_MEM_OBJECT, "a memory object"},
    [LDC_OBJECT_PROGRAM] = {CL_INVALID_PROGRAM, "a program"},
    [LDC_OBJECT_KERNEL] = {CL_INVALID_KERNEL, "a kernel"},
    [LDC_OBJECT_EVENT] = {CL_INVALID_EVENT, "an event"},
    [LDC_OBJECT_SAMPLER] = {CL_INVALID_SAMPLER, "a sampler"},
};

static bool explain_memory_kind(LdcFailure *failure, const char *name, const LdcMemory *memory)
{
    if (memory->kind == LDC_MEMORY_SVM)
        return ldc_failure_say(failure, NULL, "%s is an address from clSVMAlloc, not a cl_mem",
                               name);
    bool is_buffer = memory->kind == LDC_MEMORY_BUFFER || memory->kind == LDC_MEMORY_SUB_BUFFER;
    const char *wanted = NULL;
    if (g_str_has_suffix(name, "buffer") && !is_buffer)
        wanted = "a buffer";
    else if (g_str_has_suffix(name, "image") && memory->kind != LDC_MEMORY_IMAGE)
        wanted = "an image";
    if (!wanted)
        return false;
    failure->memory = memory;
    return ldc_failure_say(failure, NULL, "the argument '%s' is %s, not %s", name,
                           ldc_object_text(memory), wanted);
}

static bool explain_handle(LdcFailure *failure, const char *name, uint64_t handle,
                           LdcObjectKind kind)
{
    const LdcProcess *process = failure->call->process;
    const LdcObject *object = g_hash_table_lookup(process->objects, LDC_KEY(handle));
    if (!handle)
        return ldc_failure_say(failure, NULL, "%s is NULL", name);
    if (!object)
        return !process->has_gaps && !process->extension_calls && !process->is_blind &&
               ldc_failure_say(failure, NULL,
                               "%s is 0x%" PRIx64 ", which is no handle that the trace knows", name,
                               handle);
    if (!ldc_failure_object(failure, handle, object->kind))
        return false;
    if (object->kind != kind)
        return ldc_failure_say(failure, NULL, "%s is %s, not %s", name, ldc_object_text(object),
                               kinds[kind].noun);
    return kind == LDC_OBJECT_MEMORY &&
           explain_memory_kind(failure, name, (const LdcMemory *)object);
}

static bool explain_handles(LdcFailure *failure)
{
    for (const LdcFunctionParameter *each = failure->call->function->parameters; each->name;
         each++) {
        if (each->kind < G_N_ELEMENTS(kinds) && kinds[each->kind].status == failure->call->status &&
            ldc_failure_has(failure, each->name) &&
            explain_handle(failure, each->name, ldc_failure_argument(failure, each->name),
                           each->kind))
            return true;
    }
    return false;
}

static char *name_event(const LdcFailure *failure, size_t index)
{
    return g_strdup_printf(
        "%s[%zu]", ldc_failure_has(failure, "event_list") ? "event_list" : "event_wait_list",
        index);
}

// The details hold a context for each argument, then for each event of the wait list.
static bool explain_contexts(LdcFailure *failure)
{
    const LdcFunctionParameter *parameters = failure->call->function->parameters;
    size_t count = 0;
    while (parameters[count].name)
        count++;
    g_autofree char *first = NULL;
    uint64_t context = 0;
    for (size_t i = 0; i < failure->numbers.count; i++) {
        uint64_t own = failure->numbers.items[i];
        if (!own || own == context || (i < count && parameters[i].kind >= G_N_ELEMENTS(kinds)))
            continue;
        g_autofree char *name =
            i < count ? g_strdup(parameters[i].name) : name_event(failure, i - count);
        if (first)
            return ldc_failure_say(failure, "make the objects of one call in one context",
                                   "%s belongs to another context than %s", name, first);
        first = g_steal_pointer(&name);
        context = own;
    }
    return false;
}

static bool explain_list(LdcFailure *failure, const char *count_name, const char *list_name,
                         bool may_be_empty)
{
    if (!ldc_failure_has(failure, count_name) || !ldc_failure_has(failure, list_name))
        return false;
    uint64_t count = ldc_failure_argument(failure, count_name);
    bool has_list = ldc_failure_argument(failure, list_name);
    if (count && !has_list)
        return ldc_failure_say(failure, NULL, "%s is %" PRIu64 ", but %s is NULL", count_name,
                               count, list_name);
    if (!count && !may_be_empty)
        return ldc_failure_say(failure, NULL, "%s is 0, but must be at least 1", count_name);
    return !count && has_list &&
           ldc_failure_say(failure, "pass NULL for an empty list", "%s is 0, but %s is not NULL",
                           count_name, list_name);
}

static bool explain_wait_list(LdcFailure *failure)
{
    if (explain_list(failure, "num_events_in_wait_list", "event_wait_list", true))
        return true;
    LdcWords waits = failure->record->waits;
    for (size_t i = 0; i < waits.count; i++) {
        g_autofree char *name = name_event(failure, i);
        if (explain_handle(failure, name, waits.items[i], LDC_OBJECT_EVENT))
            return true;
    }
    return false;
}

static bool explain_lists(LdcFailure *failure)
{
    static const struct {
        const char *functions, *count, *list;
        bool may_be_empty;
    } lists[] = {
        {"*WaitForEvents", "num_events", "event_list", false},
        {"clCreateContext", "num_devices", "devices", false},
        {"clCreateProgramWith*", "num_devices", "device_list", false},
        {"clCreateProgramWithSource", "count", "strings", false},
        {"*Program", "num_devices", "device_list", true},
        {"clCompileProgram", "num_input_headers", "input_headers", true},
        {"clLinkProgram", "num_input_programs", "input_programs", false},
        {"clEnqueueMigrateMemObjects", "num_mem_objects", "mem_objects", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        if (g_pattern_match_simple(lists[i].functions, failure->call->function->name) &&
            explain_list(failure, lists[i].count, lists[i].list, lists[i].may_be_empty))
            return true;
    }
    return false;
}

static bool explain_null(LdcFailure *failure)
{
    // No function that has a parameter of one of these names takes NULL for it.
    static const char *const names[] = {
        "ptr",        "src_ptr",         "dst_ptr",           "svm_ptr",      "pattern",
        "fill_color", "origin",          "buffer_origin",     "host_origin",  "src_origin",
        "dst_origin", "region",          "kernel_name",       "image_format", "image_desc",
        "binaries",   "image_row_pitch", "buffer_create_info"};
    const LdcFunction *function = failure->call->function;
    for (const LdcFunctionParameter *each = function->parameters; each->name; each++) {
        bool is_needed =
            g_str_has_suffix(function->name, "Callback") && g_str_equal(each->name, "pfn_notify");
        for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
            is_needed |= g_str_equal(each->name, names[i]);
        if (is_needed && each->kind == LDC_OBJECT_POINTER && ldc_failure_has(failure, each->name) &&
            !ldc_failure_argument(failure, each->name))
            return ldc_failure_say(failure, NULL, "%s is NULL", each->name);
    }
    return ldc_failure_has(failure, "pfn_notify") && !ldc_failure_argument(failure, "pfn_notify") &&
           ldc_failure_argument(failure, "user_data") &&
           ldc_failure_say(failure, NULL, "pfn_notify is NULL, but user_data is not");
}

static const LdcEvent *event_of(const LdcFailure *failure)
{
    return ldc_failure_object(failure, ldc_failure_argument(failure, "event"), LDC_OBJECT_EVENT);
}

static bool explain_user_event(LdcFailure *failure)
{
    const LdcEvent *event = event_of(failure);
    int32_t status = (int32_t)ldc_failure_argument(failure, "execution_status");
    if (failure->call->status == CL_INVALID_VALUE)
        return status > CL_COMPLETE && ldc_failure_say(failure, NULL,
                                                       "execution_status is %" PRId32
                                                       ", but must be CL_COMPLETE or negative",
                                                       status);
    if (event && !event->is_user)
        return ldc_failure_say(failure, NULL, "the event is not one from clCreateUserEvent");
    return event && event->is_placed && ldc_stamp_is_complete(&event->stamp) &&
           ldc_failure_say(failure, "make a new user event each time",
                           "the event's status has been set already, which can be done only once");
}

static bool explain_profiling(LdcFailure *failure)
{
    const LdcEvent *event = event_of(failure);
    if (event && event->is_user)
        return ldc_failure_say(failure, NULL, "a user event has no times");
    if (!failure->numbers.count)
        return false;
    if (!(failure->numbers.items[0] & CL_QUEUE_PROFILING_ENABLE))
        return ldc_failure_say(failure, "create the queue with CL_QUEUE_PROFILING_ENABLE",
                               "the event's queue lacks CL_QUEUE_PROFILING_ENABLE");
    return event && event->is_placed && !ldc_stamp_is_complete(&event->stamp) &&
           ldc_failure_say(failure, "wait for the event first",
                           "times exist only for a complete command, and nothing had waited for "
                           "this one");
}

static bool explain_query(LdcFailure *failure)
{
    // Sub-group queries also have an input, which may be the one at fault.
    if (!ldc_failure_has(failure, "param_name") || ldc_failure_has(failure, "input_value") ||
        ldc_failure_has(failure, "properties"))
        return false;
    uint64_t name = ldc_failure_argument(failure, "param_name");
    if (!ldc_failure_argument(failure, "param_value"))
        return ldc_failure_say(failure, NULL,
                               "param_name 0x%" PRIx64 " is not supported for this object", name);
    return ldc_failure_say(failure, NULL,
                           "param_name 0x%" PRIx64 " is not supported for this object, or its "
                           "value is larger than param_value_size, %" PRIu64,
                           name, ldc_failure_argument(failure, "param_value_size"));
}

static bool explain_device_type(LdcFailure *failure)
{
    static const struct {
        uint64_t type;
        const char *name;
    } types[] = {{CL_DEVICE_TYPE_CPU, "CPU"},
                 {CL_DEVICE_TYPE_GPU, "GPU"},
                 {CL_DEVICE_TYPE_ACCELERATOR, "ACCELERATOR"},
                 {CL_DEVICE_TYPE_CUSTOM, "CUSTOM"}};
    uint64_t type = ldc_failure_argument(failure, "device_type");
    if (!ldc_failure_has(failure, "device_type"))
        return false;
    if (failure->call->status == CL_INVALID_DEVICE_TYPE)
        return ldc_failure_say(failure, NULL,
                               "device_type is 0x%" PRIx64 ", which is no type of device", type);
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        if (type == types[i].type)
            return ldc_failure_say(failure, NULL, "the platform has no CL_DEVICE_TYPE_%s",
                                   types[i].name);
    }
    return false;
}

const LdcExplanation ldc_opencl_argument_explanations[] = {
    {"*",
     {CL_INVALID_CONTEXT, CL_INVALID_COMMAND_QUEUE, CL_INVALID_MEM_OBJECT, CL_INVALID_PROGRAM},
     explain_handles},
    {"*", {CL_INVALID_KERNEL, CL_INVALID_EVENT, CL_INVALID_SAMPLER}, explain_handles},
    {"*", {CL_INVALID_CONTEXT}, explain_contexts},
    {"*", {CL_INVALID_EVENT_WAIT_LIST, CL_INVALID_EVENT}, explain_wait_list},
    {"*", {CL_INVALID_VALUE}, explain_lists},
    {"*",
     {CL_INVALID_VALUE, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, CL_INVALID_IMAGE_DESCRIPTOR},
     explain_null},
    {"*", {CL_DEVICE_NOT_FOUND, CL_INVALID_DEVICE_TYPE}, explain_device_type},
    {"clSetUserEventStatus",
     {CL_INVALID_VALUE, CL_INVALID_EVENT, CL_INVALID_OPERATION},
     explain_user_event},
    {"clGetEventProfilingInfo", {CL_PROFILING_INFO_NOT_AVAILABLE}, explain_profiling},
    {"clGet*", {CL_INVALID_VALUE}, explain_query},
    {0},
};
