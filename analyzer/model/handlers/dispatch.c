// The table of handlers, and the calls that need no file of their own.
#include "analyzer/model/handlers/dispatch.h"

#include "analyzer/model/handlers/blocks.h"
#include "analyzer/model/handlers/contents.h"
#include "analyzer/model/handlers/descriptions.h"
#include "analyzer/model/handlers/launches.h"
#include "analyzer/model/handlers/lists.h"
#include "analyzer/model/handlers/results.h"
#include "analyzer/model/handlers/schedule.h"
#include "analyzer/model/handlers/transfers.h"
#include "analyzer/model/handlers/waits.h"
#include "analyzer/model/schemas.h"
#include "tracepoints/format.h"

static void take_plain_call(const LdcCall *call)
{
    LdcWords arguments = call->record->as.call.arguments;
    const LdcFunctionParameter *parameters = call->function->parameters;
    for (size_t i = 0; i < arguments.count && parameters[i].name; i++) {
        if (parameters[i].kind <= LDC_OBJECT_SAMPLER || parameters[i].kind == LDC_OBJECT_LIST)
            ldc_process_use(call, arguments.items[i], parameters[i].kind);
    }
    if (call->status != 0)
        return;
    const LdcMemory *exposed =
        call->function->role == LDC_ROLE_EXPOSURE
            ? ldc_process_find(call->process, ldc_word(arguments, 0), LDC_OBJECT_MEMORY)
            : NULL;
    if (exposed)
        exposed->storage->is_untracked = true;
    else if (call->function->role == LDC_ROLE_EXPORT)
        call->process->has_exports = true;
    else if (call->function->role == LDC_ROLE_INDIRECT_ACCESS)
        call->process->allows_indirect_access = true;
    else if (call->function->role == LDC_ROLE_PROFILING_QUERY && !call->record->is_open)
        ldc_waits_complete_event(
            call->process,
            ldc_process_find(call->process, ldc_word(arguments, 0), LDC_OBJECT_EVENT));
}

static void take_mark(const LdcCall *call)
{
    ldc_scopes_take(call->process, call->record);
}

static void take_extension(const LdcCall *call)
{
    LdcProcess *process = call->process;
    const char *name = call->record->as.call.name;
    const LdcApi *api = call->function->api;
    if (api->is_query_extension && api->is_query_extension(name))
        return;
    process->is_blind |= !*name;
    ++*(api->is_query_extension ? &process->extension_calls : &process->unfollowed_calls);
    process->has_host_functions |= call->function->role == LDC_ROLE_HOST_FUNCTION;
    ldc_process_forget(process);
    ldc_thread_call(process->thread)->is_opaque = true;
    LdcKernel *kernel =
        ldc_process_find(process, ldc_word(call->record->as.call.arguments, 0), LDC_OBJECT_KERNEL);
    if (kernel && !kernel->object.is_retired)
        ldc_kernel_forget_arguments(kernel);
}

static LdcObject *use_counted(const LdcCall *call)
{
    return ldc_process_use(call, call->record->as.reference.handle, call->function->counted);
}

static void take_retain(const LdcCall *call)
{
    LdcObject *object = use_counted(call);
    if (call->status != 0)
        return;
    if (object) {
        object->references++;
        return;
    }
    // The retain of a released object succeeded, so the driver had kept it alive.
    object =
        g_hash_table_lookup(call->process->objects, LDC_KEY(call->record->as.reference.handle));
    if (object && object->is_retired)
        object->is_lent = true;
}

static void take_release(const LdcCall *call)
{
    LdcObject *object = use_counted(call);
    // Which commands the driver waits for is up to it.
    call->process->order_epoch += call->function->role == LDC_ROLE_BLOCKING_FREE;
    if (!object)
        return;
    if (object->kind == LDC_OBJECT_MEMORY)
        ldc_memory_refresh(call->process, (LdcMemory *)object);
    if (call->function->api->releasing)
        call->function->api->releasing(call, object);
    if (call->status == 0)
        ldc_process_release(call, object);
}

static void take_missed(LdcProcess *process, const LdcRecord *record)
{
    process->missed = g_intern_string(record->as.missed.reason);
}

static void take_unadapted(LdcProcess *process, const LdcRecord *record)
{
    process->unadapted = g_intern_string(record->as.missed.reason);
}

static void take_fault(LdcProcess *process, const LdcRecord *record)
{
    LDC_NOTIFY(process, faulted, process, record);
}

static void take_awaited(LdcProcess *process, const LdcRecord *record)
{
    const LdcEvent *event =
        ldc_process_find(process, record->as.reference.handle, LDC_OBJECT_EVENT);
    if (event && !event->is_placed)
        g_hash_table_add(process->unseen_gates, LDC_KEY(record->as.reference.handle));
}

// A command from before the trace may hold back any later one until its user event is set.
static void forget_order_behind_gates(LdcProcess *process, const LdcRecord *record)
{
    process->order_epoch++;
    if (record->kind == LDC_RECORD_SIGNAL)
        g_hash_table_remove(process->unseen_gates, LDC_KEY(record->as.notice.handle));
}

static void take_creation(const LdcCall *call)
{
    ldc_take_memory(call->process, call->record);
}

static void take_restated_argument(LdcProcess *process, const LdcRecord *record)
{
    ldc_take_argument(&(LdcCall){.process = process, .record = record});
}

static void (*const call_handlers[])(const LdcCall *call) = {
    [LDC_RECORD_MEMORY] = take_creation,       [LDC_RECORD_CALL] = take_plain_call,
    [LDC_RECORD_EXTENSION] = take_extension,   [LDC_RECORD_MARK] = take_mark,
    [LDC_RECORD_RETAIN] = take_retain,         [LDC_RECORD_RELEASE] = take_release,
    [LDC_RECORD_ARGUMENT] = ldc_take_argument, [LDC_RECORD_LAUNCH] = ldc_take_launch,
    [LDC_RECORD_TRANSFER] = ldc_take_transfer, [LDC_RECORD_MAP] = ldc_take_map,
    [LDC_RECORD_UNMAP] = ldc_take_unmap,       [LDC_RECORD_COMMAND] = ldc_take_command_or_list,
    [LDC_RECORD_WAIT] = ldc_take_wait,         [LDC_RECORD_SIGNAL] = ldc_take_signal,
};

static void (*const other_handlers[LDC_RECORD_KINDS])(LdcProcess *, const LdcRecord *) = {
    [LDC_RECORD_ARGUMENT] = take_restated_argument,
    [LDC_RECORD_RETURNED] = ldc_take_returned,
    [LDC_RECORD_OBJECT] = ldc_take_object,
    [LDC_RECORD_QUEUE] = ldc_take_queue,
    [LDC_RECORD_MEMORY] = ldc_take_memory,
    [LDC_RECORD_KERNEL] = ldc_take_kernel,
    [LDC_RECORD_DEVICE] = ldc_take_device,
    [LDC_RECORD_BUILD] = ldc_take_build,
    [LDC_RECORD_TEXT] = ldc_take_text,
    [LDC_RECORD_BUILD_FAILED] = ldc_take_build_failed,
    [LDC_RECORD_BUILD_DROPPED] = ldc_take_build_dropped,
    [LDC_RECORD_POLLED] = ldc_take_polled,
    [LDC_RECORD_LENT] = ldc_take_lent,
    [LDC_RECORD_CALLBACK] = ldc_take_callback,
    [LDC_RECORD_CALLBACK_END] = ldc_take_callback_end,
    [LDC_RECORD_SAMPLE] = ldc_take_sample,
    [LDC_RECORD_TIMED] = ldc_take_timed,
    [LDC_RECORD_EXECUTED] = ldc_take_executed,
    [LDC_RECORD_DIGEST] = ldc_take_digest,
    [LDC_RECORD_GUARD] = ldc_take_guard,
    [LDC_RECORD_ACCESS] = ldc_take_watched,
    [LDC_RECORD_UNWATCHED] = ldc_take_watched,
    [LDC_RECORD_CAPTURE] = ldc_take_capture,
    [LDC_RECORD_CONTENTS] = ldc_take_contents,
    [LDC_RECORD_BINARY] = ldc_take_text,
    [LDC_RECORD_SETTLED] = ldc_take_settled,
    [LDC_RECORD_MISSED] = take_missed,
    [LDC_RECORD_UNADAPTED] = take_unadapted,
    [LDC_RECORD_SCHEMA] = ldc_schemas_take,
    [LDC_RECORD_BLOCK] = ldc_take_block,
    [LDC_RECORD_BLOCK_END] = ldc_take_block_end,
    [LDC_RECORD_SCOPE] = ldc_scopes_take,
    [LDC_RECORD_NODE] = ldc_take_node,
    [LDC_RECORD_FAULT] = take_fault,
    [LDC_RECORD_AWAITED] = take_awaited,
    [LDC_RECORD_UNLOADED] = ldc_process_drop_former_site,
};

static const LdcLocation *locate(const LdcProcess *process, const LdcRecord *record)
{
    const LdcLocation *location = ldc_process_locate(process, record->site);
    LdcWords frames = record->backtrace ? record->backtrace->as.backtrace.frames : (LdcWords){0};
    for (size_t i = 0; i < MIN(frames.count, LDC_MAX_FRAMES); i++)
        location = ldc_location_called_from(location, ldc_process_locate(process, frames.items[i]));
    return location;
}

static void take_call(LdcProcess *process, const LdcRecord *record)
{
    if (record->failure && record->failure->as.outcome.status == TRACE_STATUS_REPEATED)
        return;
    LdcCall call = {
        .process = process,
        .function = record->function,
        .location = locate(process, record),
        .scope = ldc_scopes_current(process),
        .time = record->time,
        .tid = (uint32_t)record->tid,
        .seq = (uint32_t)record->seq,
        .status = record->failure ? (int32_t)record->failure->as.outcome.status : 0,
        .record = record,
    };
    // In format 1, a record has the runtime's name already.
    if (process->version != 1)
        call.function = ldc_location_called(call.location, call.function);
    process->calls++;
    LdcOpenCall *open = ldc_thread_call(process->thread);
    ldc_open_call_clear(open);
    *open = (LdcOpenCall){.seq = call.seq, .location = call.location, .site = record->site};
    process->thread->last =
        (LdcLastCall){call.function,
                      call.location,
                      call.time,
                      call.tid,
                      call.seq,
                      .can_block = record->blocking || record->kind == LDC_RECORD_WAIT ||
                                   record->kind == LDC_RECORD_EXTENSION ||
                                   call.function->role == LDC_ROLE_BUILD ||
                                   call.function->role == LDC_ROLE_BLOCKING_FREE,
                      .has_returned = record->failure || record->kind == LDC_RECORD_MEMORY};
    call_handlers[record->kind](&call);
    LDC_NOTIFY(process, called, &call);
}

static void offer_to_apis(LdcProcess *process, const LdcRecord *record)
{
    for (const LdcApi *const *api = ldc_apis; *api; api++) {
        if ((*api)->handlers[record->kind])
            (*api)->handlers[record->kind](process, record);
    }
}

void ldc_dispatch(LdcProcess *process, const LdcRecord *record)
{
    process->thread = ldc_process_thread(process, record->tid);
    process->last_time = record->time;
    if (record->is_doubtful) {
        process->has_gaps = true;
        ldc_process_distrust(process);
        LDC_NOTIFY(process, doubted, process, record->doubtful_since);
    } else if (process->is_blind) {
        ldc_process_forget(process);
    }
    if (!process->has_start && g_hash_table_size(process->unseen_gates))
        forget_order_behind_gates(process, record);
    if (process->thread->described_list && ldc_take_node_work(process, record))
        return;
    if (ldc_record_is_call(record))
        take_call(process, record);
    else if (other_handlers[record->kind])
        other_handlers[record->kind](process, record);
    else
        offer_to_apis(process, record);
}
