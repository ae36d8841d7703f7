// A driver may copy with the processor, on a thread of its own. So the shim first lets the command
// finish, and then watches the memory until the program can know that it has.
#include "preload/opencl/watch/host_watch.h"

#include "preload/opencl/calls/events.h"
#include "preload/opencl/calls/mappings.h"
#include "preload/opencl/calls/svm.h"
#include "preload/opencl/calls/transfers.h"
#include "preload/opencl/driver.h"
#include "preload/opencl/guard/zones.h"
#include "preload/watch/watch.h"

static atomic_bool has_many_queues, has_system_svm;
static _Atomic uint64_t completions;

// The thread's latest command: its place in its queue, and `completions` when it began.
static _Thread_local struct {
    uint64_t position, completions;
} latest;

// Whether end_completed() has been told the details of the completion that comes next.
static _Thread_local bool is_completion_known;

static bool is_of_mapping(const struct watch *watch)
{
    return watch->kind == TRACE_watch_unfinished_map || watch->kind == TRACE_watch_read_mapping ||
           watch->kind == TRACE_watch_unmapped;
}

static bool awaits_command(const struct watch *watch)
{
    return watch->kind == TRACE_watch_download || watch->kind == TRACE_watch_upload ||
           watch->kind == TRACE_watch_unfinished_map;
}

static cl_int state_of(cl_event event)
{
    cl_int state, status = DRIVER.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                                 sizeof state, &state, NULL);
    return status == CL_SUCCESS ? state : status;
}

static bool has_ended(void *event)
{
    return state_of(event) <= CL_COMPLETE;
}

// Lets the queue's commands finish, and returns whether they have.
static bool drain(cl_command_queue queue)
{
    cl_event marker;
    bool is_drained = false;
    call_is_own = true;
    if (!events_may_cancel() && DRIVER.clEnqueueMarker(queue, &marker) == CL_SUCCESS) {
        is_drained = DRIVER.clFlush(queue) == CL_SUCCESS && watch_wait(has_ended, marker) &&
                     state_of(marker) == CL_COMPLETE;
        DRIVER.clReleaseEvent(marker);
    }
    call_is_own = false;
    return is_drained;
}

static enum watch_verdict drop_awaiting(struct watch *watch, const void *unused)
{
    (void)unused;
    return awaits_command(watch) ? WATCH_DROP : WATCH_KEEP;
}

static bool find_sharing(struct object *object, const void *data)
{
    struct watch *watch = (struct watch *)data;
    const struct memory *memory = (const struct memory *)object;
    if (memory_is_opencls(object) && memory->flags & CL_MEM_USE_HOST_PTR &&
        WORD(memory->host) < WORD(watch->start) + watch->size &&
        WORD(watch->start) < WORD(memory->host) + memory->size)
        watch->is_settled = false;
    return false;
}

// `watch` has its kind and its bytes, and `is_settled` if they can be once the queue is drained.
static void begin(const struct command *command, struct watch *watch)
{
    const struct call *call = command->call;
    if (!call->recorded || !watch->start || !watch_is_due(call->site))
        return;
    uint64_t began = budget_now();
    watch->site = call->site;
    watch->tid = recorder_thread()->writer.tid;
    watch->seq = call->seq;
    // A kernel can reach memory that is behind a buffer.
    if (watch->is_settled && !is_of_mapping(watch))
        registry_sweep(find_sharing, watch);
    watch->is_settled = watch->is_settled && drain(command->queue);
    watch_begin(watch);
    watch_spend(call->site, budget_now() - began);
}

static void begin_until_complete(const struct command *command, struct watch *watch)
{
    watch->owner = command->queue;
    watch->position = latest.position;
    watch->event = command->event ? *command->event : NULL;
    watch->is_exposed = watch->event != NULL;
    begin(command, watch);
    // Another thread may have learned of this command's end meanwhile.
    if (completions != latest.completions)
        watches_review(drop_awaiting, NULL);
}

static void note_queue(struct queue *queue)
{
    cl_device_svm_capabilities svm = 0;
    if (DRIVER.clGetDeviceInfo(queue->device, CL_DEVICE_SVM_CAPABILITIES, sizeof svm, &svm, NULL) ==
            CL_SUCCESS &&
        svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM)
        has_system_svm = true;
}

// A mapping lies in a buffer's own memory, which any command may use.
static enum watch_verdict yield_to_command(struct watch *watch, const void *touches_any)
{
    return is_of_mapping(watch) || *(const bool *)touches_any ? WATCH_UNSETTLE : WATCH_KEEP;
}

static void note_command(const struct command *command, struct queue *queue, uint64_t written)
{
    static _Atomic(struct queue *) last_used;
    const struct queue *before = atomic_exchange(&last_used, queue);
    if (before && before != queue)
        has_many_queues = true;
    bool touches_any = command->is_launch ? has_system_svm : written == WRITES_ANYTHING;
    watches_review(yield_to_command, &touches_any);
    latest.completions = completions;
    if (!command->blocking && !command->is_launch)
        latest.position = ++queue->position;
}

static void unsettle_all(void)
{
    watches_review(yield_to_command, &(bool){true});
}

// Another queue can wait for the event, and so imply the end of the commands before it.
static enum watch_verdict expose(struct watch *watch, const void *queue)
{
    watch->is_exposed |= watch->owner == queue;
    return WATCH_KEEP;
}

static void note_event(const struct command *command, struct queue *queue)
{
    (void)queue;
    if (command->event)
        watches_review(expose, command->queue);
}

struct news {
    const struct queue *queue;
    const struct completion *completion;
};

static enum watch_verdict judge_completion(struct watch *watch, const void *data)
{
    const struct queue *queue = ((const struct news *)data)->queue;
    const struct completion *completion = ((const struct news *)data)->completion;
    if (!awaits_command(watch))
        return WATCH_KEEP;
    // Where the shim cannot tell, the watchpoints stay. The reader knows the order of all commands.
    if (watch->owner != completion->queue)
        return watch->is_exposed ? WATCH_UNSETTLE : WATCH_KEEP;
    bool is_later = watch->position <= completion->position;
    if ((is_later && (completion->whole_queue || queue_is_in_order(queue))) ||
        (watch->event && watch->event == completion->event))
        return WATCH_END;
    return queue->is_shared || !queue_is_in_order(queue) ? WATCH_UNSETTLE : WATCH_KEEP;
}

static void end_completed(struct queue *queue, const struct completion *completion)
{
    completions++;
    watches_review(judge_completion, &(struct news){queue, completion});
    is_completion_known = true;
}

static void end_unknown(void)
{
    if (!is_completion_known) {
        completions++;
        watches_review(drop_awaiting, NULL);
    }
    is_completion_known = false;
}

static void forget_queue(struct queue *queue)
{
    watches_drop(queue->object.handle);
}

static void yield_to_transfer(const struct transfer *transfer)
{
    const struct transfer_end *ends[] = {&transfer->source, &transfer->target};
    for (size_t i = 0; i < LENGTH(ends); i++) {
        // A rectangle ends somewhere after its start.
        if (!ends[i]->memory && ends[i]->offset)
            watches_end_in((const void *)ends[i]->offset,
                           transfer->region ? SIZE_MAX : transfer->size);
    }
}

static void watch_transfer(const struct transfer *transfer)
{
    const struct host_transfer *host = &transfer->host;
    if (transfer->command.blocking)
        return;
    if (transfer->region && transfer->region[1] * transfer->region[2] > 1)
        watch_count_gap(transfer->command.call->site, TRACE_gap_partial);
    begin_until_complete(
        &transfer->command,
        &(struct watch){.kind = host->is_write ? TRACE_watch_upload : TRACE_watch_download,
                        .start = host->memory,
                        .size = host->size,
                        .is_settled = !svm_holds(host->memory)});
}

// No other queue or mapping may be using the buffer. Its guard zones are then nobody's.
static struct watch describe_mapping(enum trace_watch_kind kind, const struct memory *memory,
                                     const struct mapping *mapping)
{
    struct padded_view view;
    bool is_padded = zones_find((cl_mem)mapping->handle, &view) && view.contents &&
                     WORD(mapping->pointer) - WORD(view.contents) < view.size;
    return (struct watch){.kind = kind,
                          .start = mapping->pointer,
                          .buffer = memory->number,
                          .size = mapping->contiguous_bytes,
                          .is_settled = !has_many_queues && !mappings_exist(memory->number),
                          .margin = is_padded ? ZONE_BYTES : 0};
}

// Shared memory may be of a kind that needs no map.
static void watch_map(const struct command *command, const struct memory *memory,
                      const struct mapping *mapping)
{
    watches_end_in(mapping->pointer, mapping->contiguous_bytes);
    if (memory->kind == TRACE_memory_svm || mappings_exist(memory->number))
        return;
    struct watch watch = describe_mapping(
        command->blocking ? TRACE_watch_read_mapping : TRACE_watch_unfinished_map, memory, mapping);
    if (!command->blocking)
        begin_until_complete(command, &watch);
    else if (!mapping->writes)
        begin(command, &watch);
}

static void yield_to_unmap(const struct mapping *mapping)
{
    watches_end_in(mapping->pointer, mapping->contiguous_bytes);
}

static bool is_on_processor(cl_command_queue handle)
{
    const struct queue *queue = queues_find(handle);
    cl_device_type type = 0;
    return queue &&
           DRIVER.clGetDeviceInfo(queue->device, CL_DEVICE_TYPE, sizeof type, &type, NULL) ==
               CL_SUCCESS &&
           type & CL_DEVICE_TYPE_CPU;
}

// The program may go on using its own memory behind a buffer, and a user event may hold the unmap
// back. On most devices the driver frees what was mapped, and the address may soon be another's.
static void watch_unmap(const struct command *command, const struct memory *memory,
                        const struct mapping *mapping)
{
    if (memory->flags & CL_MEM_USE_HOST_PTR || memory->kind == TRACE_memory_svm ||
        mappings_exist(memory->number))
        return;
    if (memory->kind == TRACE_memory_image || !is_on_processor(command->queue) ||
        events_may_cancel()) {
        watch_count_gap(command->call->site, TRACE_gap_device);
        return;
    }
    struct watch watch = describe_mapping(TRACE_watch_unmapped, memory, mapping);
    begin(command, &watch);
}

// The memory of any view of the buffer may go with it.
static enum watch_verdict drop_mapping(struct watch *watch, const void *memory)
{
    return is_of_mapping(watch) && watch->buffer == ((const struct memory *)memory)->number
               ? WATCH_DROP
               : WATCH_KEEP;
}

static void forget_mappings(const void *handle)
{
    struct memory memory;
    if (watches_exist() && memory_find(handle, &memory))
        watches_review(drop_mapping, &memory);
}

void host_watch_attach(void)
{
    if (!settings.is_deep)
        return;
    HOOKS_ADD(queue_created, note_queue);
    HOOKS_ADD(queue_released, forget_queue);
    HOOKS_ADD(command_begins, note_command);
    HOOKS_ADD(command_enqueued, note_event);
    HOOKS_ADD(host_memory_shared, unsettle_all);
    HOOKS_ADD(transfer_begins, yield_to_transfer);
    HOOKS_ADD(transfer_enqueued, watch_transfer);
    HOOKS_ADD(mapped, watch_map);
    HOOKS_ADD(unmap_begins, yield_to_unmap);
    HOOKS_ADD(unmapped, watch_unmap);
    HOOKS_ADD(memory_releasing, forget_mappings);
    HOOKS_ADD(queue_completed, end_completed);
    HOOKS_ADD(times_given, unsettle_all);
    HOOKS_ADD(collect, end_unknown);
}
