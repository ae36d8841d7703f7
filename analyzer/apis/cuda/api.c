// CUDA's descriptor. An object has one owner, and a launch brings its arguments as plain bytes.
#include "analyzer/apis/cuda/failures.h"
#include "analyzer/apis/cuda/faults.h"
#include "analyzer/apis/cuda/frames.h"
#include "analyzer/apis/cuda/functions.h"
#include "analyzer/apis/cuda/launches.h"
#include "analyzer/apis/cuda/lifetimes.h"
#include "analyzer/apis/cuda/members.h"
#include "analyzer/apis/cuda/modules.h"
#include "analyzer/apis/cuda/overlaps.h"
#include "analyzer/apis/cuda/pointers.h"
#include "analyzer/apis/cuda/pools.h"
#include "analyzer/apis/cuda/statuses.h"
#include "analyzer/apis/cuda/streams.h"
#include "analyzer/model/text.h"
#include "tracepoints/format.h"

static const char reproducer[] = {
#include "analyzer/apis/cuda/reproducer.c.in.h"
    0};

static void list_names(GPtrArray *names)
{
    static const char *const flags[] = {"pinned", "managed", "device"};
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        g_ptr_array_add(names, (void *)flags[i]);
    ldc_cuda_list_statuses(names);
}

static bool looks_like_name(const char *word)
{
    return g_str_has_prefix(word, "CUDA_") || g_str_has_prefix(word, "cudaError");
}

static void describe_memory(LdcProcess *process, LdcMemory *memory, const LdcRecord *record)
{
    memory->is_pinned = memory->flags & TRACE_MEMORY_PINNED;
    memory->is_managed = memory->flags & TRACE_MEMORY_MANAGED;
    memory->is_unguardable = !(memory->flags & TRACE_MEMORY_DEVICE) ||
                             memory->object.origin == LDC_ROLE_PITCHED_ALLOCATION;
    memory->is_remappable = memory->flags & (TRACE_MEMORY_VIRTUAL | TRACE_MEMORY_OF_GRAPH);
    ldc_process_displace(process, memory->object.handle,
                         memory->object.handle + ldc_memory_size(memory));
    // A mapped range is described anew whenever it grows, and keeps its blocks.
    ldc_process_displace_blocks(process, memory->object.handle,
                                memory->object.handle + ldc_memory_size(memory),
                                memory->is_remappable || memory->object.is_restated);
    if (memory->flags & TRACE_MEMORY_VARIABLE)
        ldc_cuda_note_variable(process, memory);
    if (memory->is_pinned)
        ldc_cuda_note_pinned_memory(process);
    const LdcOpenCall *call = ldc_thread_call(process->thread);
    if (memory->flags & TRACE_MEMORY_STREAM_ORDERED && !memory->object.is_restated &&
        call->site == record->site && call->command && call->command->kind == LDC_COMMAND_OTHER)
        ldc_cuda_note_allocation(memory, call->command);
}

static char *name_binary(LdcOrigin origin, const GString *binary)
{
    if (origin != LDC_ORIGIN_MODULE)
        return NULL;
    const char *format = ldc_module_format(binary->str, binary->len);
    return g_strconcat("module.", format ? format : "bin", NULL);
}

// Samples and times are collected in the background, and may come after the wait has returned.
static bool awaits_results(const LdcCommand *command)
{
    const LdcProcess *process = command->call.process;
    bool awaits_times = process->is_timed && command->kind != LDC_COMMAND_OTHER &&
                        !command->call.is_node && !command->times.is_known;
    return !process->missed && (command->awaits_samples || awaits_times);
}

static void append_memory_flags(GString *out, uint64_t flags)
{
    g_string_append(out, flags & TRACE_MEMORY_PINNED           ? "pinned"
                         : flags & TRACE_MEMORY_MANAGED        ? "managed"
                         : flags & TRACE_MEMORY_STREAM_ORDERED ? "stream-ordered"
                         : flags & TRACE_MEMORY_VIRTUAL        ? "mapped"
                         : flags & TRACE_MEMORY_VARIABLE       ? "variable"
                         : flags & TRACE_MEMORY_IMPORTED       ? "imported"
                                                               : "device");
}

static bool has_operator(const LdcCommand *command)
{
    return command->kind == LDC_COMMAND_LAUNCH && command->launch.operator_name;
}

static void advise_order(LdcFinding *finding, const LdcCommand *earlier, const LdcCommand *later)
{
    if (ldc_commands_share_list(earlier, later)) {
        ldc_finding_remark(finding,
                           earlier->call.node_location ? earlier->call.node_location
                                                       : earlier->call.location,
                           "%s is another node of the graph", ldc_command_text(earlier));
        ldc_finding_fix(
            finding,
            "make one node depend on the other; in a capture, join their streams with an event");
        return;
    }
    ldc_finding_remark(finding, earlier->call.location, "%s was enqueued here, on another stream",
                       ldc_command_text(earlier));
    if (earlier->is_staged)
        ldc_finding_remark(
            finding, earlier->call.location,
            "a copy from pageable memory may return before the device has the bytes");
    if (has_operator(earlier) || has_operator(later))
        ldc_finding_fix(
            finding,
            "have this stream wait for that one first, with wait_stream() or wait_event()");
    else
        ldc_finding_fix(finding, "record an event after it, and have this stream wait for that "
                                 "with cudaStreamWaitEvent; or use one stream");
}

const LdcApi ldc_cuda_api = {
    .name = "CUDA",
    .find_function = ldc_cuda_function,
    .adapt_record = ldc_cuda_adapt,
    .name_status = ldc_cuda_name_status,
    .list_names = list_names,
    .looks_like_name = looks_like_name,

    .memory_flags = TRACE_MEMORY_DEVICE | TRACE_MEMORY_PINNED | TRACE_MEMORY_MANAGED |
                    TRACE_MEMORY_STREAM_ORDERED | TRACE_MEMORY_VIRTUAL | TRACE_MEMORY_VARIABLE |
                    TRACE_MEMORY_IMPORTED,
    .device_version = "sm_",
    .describe_memory = describe_memory,
    .handlers = {[LDC_RECORD_SIGNATURE] = ldc_cuda_take_signature,
                 [LDC_RECORD_GLOBAL] = ldc_cuda_take_global},
    .name_binary = name_binary,
    .has_reusable_events = true,
    .describes_lazily = true,

    .releasing = ldc_cuda_releasing,
    .orders_frees = true,

    .bind_arguments = ldc_cuda_bind,
    .find_code = ldc_cuda_find_code,
    .before_launch = ldc_cuda_before_launch,
    .after_launch = ldc_cuda_after_launch,
    .has_signatures = true,
    .has_raw_pointers = true,
    .reports_null_pointers = true,
    .trusts_const = true,

    .enqueue = ldc_cuda_enqueue,
    .extend_wait = ldc_cuda_extend_wait,
    .awaits_results = awaits_results,
    .races_untracked = true,
    .may_sample_late = true,
    .names_device_ends = true,
    .can_capture_commands = true,
    .stages_pageable_memory = true,

    .is_header = ldc_cuda_is_header,
    .count_runtime_frames = ldc_cuda_count_runtime_frames,
    .find_called = ldc_cuda_find_called,

    .rules = (const LdcObserver *const[]){&ldc_cuda_lifetimes_observer, &ldc_cuda_pointers_observer,
                                          &ldc_cuda_overlaps_observer, &ldc_cuda_faults_observer,
                                          &ldc_cuda_pools_observer, NULL},
    .wording =
        {
            .queue = "stream",
            .list = "graph",
            .work_item = "thread",
            .work_group = "block",
            .local_barrier = "__syncthreads()",
            .global_barrier = "__syncthreads()",
            .capture = "cuda",
            .reproducer = reproducer,
            .unguardable = "only memory from cudaMalloc has zones, and a pool's blocks have none",
            .early_access_fix =
                "first wait for it, with cudaStreamSynchronize or cudaEventSynchronize",
            .changed_source_fix = "wait for the copy, with an event or cudaStreamSynchronize, "
                                  "before the pinned memory is used again",
            .append_memory_flags = append_memory_flags,
            .classify_failure = ldc_cuda_classify_failure,
            .explain_failure = ldc_cuda_explain_failure,
            .is_told_otherwise = ldc_cuda_has_fault_record,
            .explain_released = ldc_cuda_explain_released,
            .describe_leak = ldc_cuda_describe_leak,
            .advise_order = advise_order,
        },
};
