// OpenCL's descriptor. Objects are counted by references, and calls set a kernel's arguments.
#include "analyzer/apis/opencl/failures.h"
#include "analyzer/apis/opencl/functions.h"
#include "analyzer/apis/opencl/launches.h"
#include "tracepoints/format.h"
#include "tracepoints/runtimes.h"

static const char reproducer[] = {
#include "analyzer/apis/opencl/reproducer.c.in.h"
    0};

static bool looks_like_name(const char *word)
{
    return g_ascii_strncasecmp(word, "CL_", 3) == 0;
}

// No table can list the extensions of all vendors, but they follow this naming convention.
static bool is_query_extension(const char *name)
{
    return g_str_has_prefix(name, "clGet");
}

// Only --timing records an argument that is set to the value it had, and then as a plain call.
static const LdcVaryingCall varying_calls[] = {
    {"clSetKernelArg", ", arg_index=", .is_optional = true},
    {.function = "clSetKernelArg"},
    {0},
};

// A storage has this empty state if it is that of an image whose layout is unknown.
static const LdcStateClass vendor_format_class = {0};

// The planes of Intel's NV12 image are views that lie apart, though each is recorded from byte 0.
// The host may use them, though they are recorded with the CL_MEM_HOST_NO_ACCESS of the whole.
static void describe_memory(LdcProcess *process, LdcMemory *memory, const LdcRecord *record)
{
    (void)process, (void)record;
    memory->has_raw_address = memory->flags & TRACE_MEMORY_USM;
    memory->is_pinned = memory->flags & TRACE_MEMORY_USM_HOST;
    memory->is_managed = memory->flags & TRACE_MEMORY_USM_SHARED;
    memory->storage->is_untracked |= memory->is_pinned || memory->is_managed;

    enum { FIRST_ORDER = 0x10b0, LAST_ORDER = 0x10c3 }; // CL_R and CL_ABGR
    LdcStorage *storage = memory->storage;
    uint64_t order = memory->image.channel_order;
    if (ldc_states_find(&storage->states, &vendor_format_class))
        memory->flags &= ~(uint64_t)LDC_MEMORY_HOST_NO_ACCESS;
    if (memory->kind == LDC_MEMORY_IMAGE && order && (order < FIRST_ORDER || order > LAST_ORDER)) {
        ldc_states_get(&storage->states, &vendor_format_class);
        storage->is_untracked = true;
    }
}

static char *name_binary(LdcOrigin origin, const GString *binary)
{
    (void)binary;
    return origin == LDC_ORIGIN_BINARY ? g_strdup("program.bin") : NULL;
}

// SYCL's runtime keeps objects of its own, but what the program allocates through it is the
// program's.
static size_t count_runtime_frames(const LdcStackFrame *frames, size_t count)
{
    size_t runtime = 0;
    while (runtime + 1 < count && trace_module_is_runtime(frames[runtime].module))
        runtime++;
    const char *called = runtime ? frames[runtime - 1].frame.function : NULL;
    return called && g_regex_match_simple("malloc|aligned_alloc|hip\\w*Malloc", called, 0, 0)
               ? runtime
               : 0;
}

static bool is_header(const char *file)
{
    return trace_file_is_runtime_header(file) || g_str_has_suffix(file, "/opencl.hpp") ||
           g_str_has_suffix(file, "/cl2.hpp") || g_str_has_suffix(file, "/cl.hpp");
}

static void explain_released(LdcFinding *finding, const LdcCall *call, const LdcObject *object)
{
    bool is_release = finding->rule == &ldc_rule_double_release;
    ldc_finding_say(finding, "%s %s %s, whose last reference is gone", call->function->name,
                    is_release ? "releases" : "uses", ldc_object_text(object));
    ldc_finding_remark_life(finding, object);
    ldc_finding_fix(finding, is_release ? "release it once, or retain it for each further owner"
                                        : "release it after this call, or retain it until then");
}

static char *describe_leak(const LdcObject *object, const char **fix)
{
    (void)fix;
    if (object->kind == LDC_OBJECT_MEMORY && ((const LdcMemory *)object)->has_raw_address)
        return g_strdup_printf("%s that is allocated here is never freed", ldc_object_text(object));
    return g_strdup_printf("%s that is created here is still referenced at exit",
                           ldc_object_text(object));
}

static void advise_order(LdcFinding *finding, const LdcCommand *earlier, const LdcCommand *later)
{
    if (ldc_commands_share_list(earlier, later)) {
        ldc_finding_remark(finding, earlier->call.node_location,
                           "%s is another command of the command buffer",
                           ldc_command_text(earlier));
        ldc_finding_fix(finding, "put the sync point of the one in the wait list of the other");
        return;
    }
    bool is_one_queue = earlier->queue == later->queue;
    const char *name = ldc_command_text(earlier);
    ldc_finding_remark(finding, earlier->call.location, "%s was enqueued here, on %s", name,
                       is_one_queue ? "the same out-of-order queue" : "another queue");
    ldc_finding_fix(finding, "put the event of that %s in this command's wait list, or %s",
                    earlier->kind == LDC_COMMAND_LAUNCH ? "launch" : name,
                    is_one_queue ? "enqueue a barrier between the two"
                                 : "call clFinish on its queue first");
}

const LdcApi ldc_opencl_api = {
    .name = "OpenCL",
    .find_function = ldc_opencl_function,
    .name_status = ldc_opencl_name_status,
    .name_value = ldc_opencl_name_value,
    .list_names = ldc_opencl_list_names,
    .looks_like_name = looks_like_name,
    .is_query_extension = is_query_extension,
    .varying_calls = varying_calls,
    .argument_size_status = CL_INVALID_ARG_SIZE,

    .describe_memory = describe_memory,
    .handlers = {[LDC_RECORD_SIGNATURE] = ldc_opencl_take_signature},
    .name_binary = name_binary,

    .find_code = ldc_opencl_find_code,
    .before_launch = ldc_opencl_before_launch,
    .has_source = true,

    .is_header = is_header,
    .is_runtime = trace_module_is_runtime,
    .count_runtime_frames = count_runtime_frames,

    // As that of the base interface, this has every member.
    .wording =
        {
            .queue = "queue",
            .list = "command buffer",
            .work_item = "work-item",
            .work_group = "work-group",
            .local_barrier = "barrier(CLK_LOCAL_MEM_FENCE)",
            .global_barrier = "barrier(CLK_GLOBAL_MEM_FENCE)",
            .set_argument = "clSetKernelArg",
            .capture = "opencl",
            .reproducer = reproducer,
            .map_flags_type = "cl_map_flags",
            .complete_status = "CL_COMPLETE",
            .unguardable = "its allocator gives it no zones",
            .handle_size_fix = "pass sizeof(cl_mem), not the size of the buffer",
            .early_access_fix = "first wait for it, with clFinish or clWaitForEvents on its event, "
                                "or make it blocking",
            .changed_source_fix =
                "make the write blocking, or wait for it before the memory is used again",
            .unwritten_fix = "write or fill it first: new memory does not hold zeros",
            .early_free_fix =
                "wait for the command first, or use clEnqueueSVMFree or clMemBlockingFreeINTEL",
            .append_memory_flags = ldc_opencl_append_memory_flags,
            .classify_failure = ldc_opencl_classify_failure,
            .explain_failure = ldc_opencl_explain_failure,
            .explain_released = explain_released,
            .describe_leak = describe_leak,
            .advise_order = advise_order,
        },
};
