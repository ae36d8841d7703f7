// Orders each command by its queue and its wait list, makes it ready, and retires it.
#include "analyzer/model/handlers/schedule.h"

static void mark_written(LdcProcess *process, LdcCommand *command)
{
    const LdcAccess *source = &command->accesses[0];
    const LdcRangeSet *copied =
        command->kind == LDC_COMMAND_COPY && source->is_valid && source->memory
            ? ldc_process_written(process, source->memory)
            : NULL;
    // A copy of unwritten bytes leaves its target unwritten.
    if (copied && !ldc_range_set_touches(copied, source->region.bounds))
        return;
    for (size_t i = 0; i < command->access_count; i++) {
        const LdcAccess *access = &command->accesses[i];
        LdcRangeSet *written = access->memory && access->direction == LDC_WRITE
                                   ? ldc_process_written(process, access->memory)
                                   : NULL;
        if (written && access->is_valid)
            ldc_range_set_add_region(written, &access->region);
        else if (written)
            ldc_range_set_add(written, access->memory->range);
    }
}

// A discard is no access, as it need not change a byte.
static void mark_discarded(const LdcProcess *process, const LdcCommand *command)
{
    for (guint i = 0; command->discards && i < command->discards->len; i++) {
        const LdcDiscard *discard = &g_array_index(command->discards, LdcDiscard, i);
        LdcRangeSet *written = ldc_process_written(process, discard->memory);
        if (written)
            ldc_range_set_remove(written, discard->range);
    }
}

static void note_missing_values(const LdcProcess *process, LdcLaunch *launch)
{
    for (size_t i = 0; i < launch->argument_count; i++) {
        LdcLaunchArgument *argument = &launch->arguments[i];
        const LdcRangeSet *written =
            argument->memory ? ldc_process_written(process, argument->memory) : NULL;
        argument->has_no_value =
            written && !ldc_range_set_touches(written, argument->memory->range);
    }
}

static void make_ready(LdcProcess *process, LdcCommand *command)
{
    command->order_epoch = process->order_epoch;
    if (command->kind == LDC_COMMAND_LAUNCH)
        note_missing_values(process, &command->launch);
    if (command->kind == LDC_COMMAND_UNMAP && command->mapping.map)
        command->mapping.map->mapping.is_live = false;
    if (command->is_ordered)
        LDC_NOTIFY(process, ready, command);
    mark_written(process, command);
    mark_discarded(process, command);
    if (command->kind == LDC_COMMAND_MAP)
        command->mapping.is_live = true;

    if (command->kind == LDC_COMMAND_UNMAP && command->mapping.map)
        ldc_mapping_remove(command->mapping.map);
}

// A command that waits for a user event follows everything that the host waits for before it sets
// that event. So it becomes ready only then. Takes over the command.
static void hold_back_or_make_ready(LdcProcess *process, LdcCommand *command)
{
    const LdcLane *gate = ldc_stamp_shut_gate(&command->stamp);
    if (!gate) {
        make_ready(process, command);
        ldc_command_drop(command);
        return;
    }
    GPtrArray *held = g_hash_table_lookup(process->gated, gate);
    if (!held) {
        held = g_ptr_array_new_with_free_func(ldc_command_drop);
        g_hash_table_insert(process->gated, (void *)gate, held);
    }
    command->was_gated = true;
    g_ptr_array_add(held, command);
}

// The event that a call names, also one that was released while the driver may still have it.
static const LdcEvent *use_event(const LdcCall *call, uint64_t handle)
{
    ldc_process_use(call, handle, LDC_OBJECT_EVENT);
    const LdcEvent *event = ldc_process_find(call->process, handle, LDC_OBJECT_EVENT);
    return event && (!event->object.is_retired ||
                     event->object.handle_epoch == call->process->handle_epoch)
               ? event
               : NULL;
}

const LdcStamp *ldc_schedule_stamp_of(const LdcCall *call, uint64_t handle)
{
    static const LdcStamp complete;
    const LdcEvent *event = use_event(call, handle);
    bool is_known = event && event->is_placed && ldc_process_trusts(call->process, event);
    if (!is_known && call->status == 0)
        call->process->order_epoch++;
    return is_known ? &event->stamp : &complete;
}

static void remember_in_flight(LdcProcess *process, LdcCommand *command)
{
    LdcThread *thread = process->thread;
    g_ptr_array_add(thread->in_flight, ldc_command_hold(command));
    ldc_schedule_retire(process, thread);
}

void ldc_schedule_note_mapped_bytes(LdcProcess *process, const LdcCommand *command)
{
    LdcRange mapped = command->accesses[0].region.bounds;
    uint64_t pointer = command->mapping.pointer;
    ldc_downloads_add(&process->downloads, (LdcRange){pointer, pointer + mapped.end - mapped.begin},
                      &command->stamp);
}

static LdcStamp place(const LdcCall *call, LdcQueue *queue, LdcStep step, const LdcStamp *waits,
                      size_t count)
{
    const LdcApi *api = call->function->api;
    return api->enqueue ? api->enqueue(call->process, queue, waits, count)
                        : ldc_timeline_enqueue(&queue->timeline, step, waits, count,
                                               &call->process->is_coarse);
}

static void hold_back(const LdcCall *call, LdcQueue *queue, const LdcStamp *stamp)
{
    LdcStamp barrier =
        queue->object.is_retired ? (LdcStamp){0} : place(call, queue, LDC_STEP_BARRIER, stamp, 1);
    ldc_stamp_clear(&barrier);
}

void ldc_schedule_end_list(LdcCommand *start, const LdcStamp *end)
{
    if (start->queue->object.is_retired)
        return;
    LdcStamp last = place(&start->call, start->queue, LDC_STEP_PLAIN, end, 1);
    ldc_stamp_clear(&start->stamp);
    start->stamp = last;
    LdcOpenCall *open = ldc_thread_call(start->call.process->thread);
    ldc_command_drop(open->command);
    open->command = ldc_command_hold(start);
}

void ldc_schedule_place_node(LdcProcess *process, LdcListNode *node, LdcStep step)
{
    node->stamp = ldc_timeline_enqueue(node->timeline, step, (const LdcStamp *)node->waits->data,
                                       node->waits->len, &process->is_coarse);
}

void ldc_schedule_enqueue(LdcCommand *command, LdcStep step)
{
    const LdcCall *call = &command->call;
    LdcProcess *process = call->process;
    LdcWords handles = call->record->waits;
    LdcQueue *queue = ldc_process_use(call, call->record->queue, LDC_OBJECT_QUEUE);
    command->queue = ldc_object_hold(queue);
    command->is_ordered = ldc_process_trusts(process, queue);
    g_autofree LdcStamp *waits = handles.count ? g_new(LdcStamp, handles.count) : NULL;
    for (size_t i = 0; i < handles.count; i++)
        waits[i] = *ldc_schedule_stamp_of(call, handles.items[i]);

    LdcListNode *node = call->record->node;
    if (node) {
        g_array_append_vals(node->waits, waits, (guint)handles.count);
        ldc_schedule_place_node(process, node, step);
        command->stamp = ldc_stamp_copy(&node->stamp);
    } else if (call->status == 0 && queue) {
        command->stamp = place(call, queue, step, waits, handles.count);
    }
    LDC_NOTIFY(process, enqueued, command);
    command->call.record = NULL;
    if (call->status != 0) {
        ldc_command_drop(command);
        return;
    }
    bool is_serial = call->function->role == LDC_ROLE_SERIAL_COPY;
    if (!command->is_ordered || is_serial)
        process->order_epoch++;
    for (size_t i = 0; i < command->access_count; i++) {
        const LdcAccess *access = &command->accesses[i];
        if (access->memory)
            access->memory->storage->is_used = true;
        if (access->direction == LDC_WRITE &&
            (access->memory ? access->memory->is_pinned : command->kind <= LDC_COMMAND_COPY))
            ldc_downloads_add(&process->downloads, ldc_access_addresses(access), &command->stamp);
    }
    if (command->kind == LDC_COMMAND_UNMAP)
        ldc_schedule_note_mapped_bytes(process, command);
    LdcOpenCall *open = ldc_thread_call(process->thread);
    ldc_command_drop(open->command);
    open->command = ldc_command_hold(command);
    remember_in_flight(process, command);
    hold_back_or_make_ready(process, command);
    process->order_epoch += is_serial;
}

static void retire(LdcProcess *process, LdcThread *thread, bool all)
{
    GPtrArray *in_flight = thread->in_flight;
    for (; thread->first_in_flight < in_flight->len; thread->first_in_flight++) {
        LdcCommand *command = in_flight->pdata[thread->first_in_flight];
        bool is_complete = command->stamp.lane && ldc_stamp_is_complete(&command->stamp) &&
                           !ldc_command_is_awaited(command);
        if (!all && !is_complete && in_flight->len - thread->first_in_flight <= LDC_MAX_IN_FLIGHT)
            break;
        LDC_NOTIFY(process, retired, command);
        ldc_command_drop(command);
    }
    if (thread->first_in_flight > in_flight->len / 2) {
        g_ptr_array_remove_range(in_flight, 0, thread->first_in_flight);
        thread->first_in_flight = 0;
    }
}

void ldc_schedule_retire(LdcProcess *process, LdcThread *thread)
{
    retire(process, thread, false);
}

void ldc_schedule_retire_all(LdcProcess *process)
{
    GHashTableIter threads;
    g_hash_table_iter_init(&threads, process->threads);
    for (void *thread; g_hash_table_iter_next(&threads, NULL, &thread);)
        retire(process, thread, true);
}

static void record_event(const LdcCall *call, uint64_t handle, const LdcCommand *command)
{
    LdcEvent *event = ldc_process_use(call, handle, LDC_OBJECT_EVENT);
    if (!event || event->is_user || call->status != 0)
        return;
    ldc_stamp_assign(&event->stamp, &command->stamp);
    event->is_placed = command->is_ordered;
}

static void open_gate(LdcProcess *process, const LdcStamp *gate)
{
    ldc_stamp_complete(gate);
    g_autoptr(GPtrArray) held = NULL;
    if (!g_hash_table_steal_extended(process->gated, gate->lane, NULL, (void **)&held))
        return;
    g_ptr_array_sort(held, ldc_command_compare_times);
    for (guint i = 0; i < held->len; i++)
        hold_back_or_make_ready(process, ldc_command_hold(held->pdata[i]));
}

// A host function may tell the host that earlier commands are complete, and may wait for the host.
// So it counts as a poll when it begins, and as a user event that is set when it returns. The two
// events have its token, and that plus this, as their handles.
#define GATE_OF_TOKEN (UINT64_C(1) << 61)

static LdcEvent *add_own_event(LdcProcess *process, uint64_t handle, LdcStamp stamp)
{
    LdcEvent *event = ldc_object_new(LDC_OBJECT_EVENT, handle);
    event->stamp = stamp;
    g_hash_table_insert(process->host_functions, LDC_KEY(handle), event);
    return event;
}

static void add_host_function(const LdcCall *call, const LdcCommand *command, uint64_t token)
{
    LdcProcess *process = call->process;
    process->has_host_functions = true;
    if (!token || !command->is_ordered) {
        process->order_epoch++;
        return;
    }
    add_own_event(process, token, ldc_stamp_copy(&command->stamp));
    hold_back(call, command->queue,
              &add_own_event(process, token + GATE_OF_TOKEN, ldc_stamp_new_gate())->stamp);
}

void ldc_schedule_begin_host_function(LdcProcess *process, uint64_t token)
{
    const LdcEvent *event = g_hash_table_lookup(process->host_functions, LDC_KEY(token));
    if (event)
        ldc_stamp_complete(&event->stamp);
    else
        process->order_epoch++;
}

void ldc_schedule_end_host_function(LdcProcess *process, uint64_t token)
{
    const LdcEvent *gate =
        g_hash_table_lookup(process->host_functions, LDC_KEY(token + GATE_OF_TOKEN));
    if (!gate)
        return;
    open_gate(process, &gate->stamp);
    g_hash_table_remove(process->host_functions, LDC_KEY(token + GATE_OF_TOKEN));
    g_hash_table_remove(process->host_functions, LDC_KEY(token));
}

static void clear_discard(void *discard)
{
    ldc_object_drop(((LdcDiscard *)discard)->memory);
}

static GArray *list_discards(const LdcProcess *process, LdcPlainKind kind, LdcWords objects)
{
    GArray *discards = g_array_new(FALSE, FALSE, sizeof(LdcDiscard));
    g_array_set_clear_func(discards, clear_discard);
    bool has_ranges = kind == LDC_PLAIN_DISCARD_RANGES;
    for (size_t i = 0; i < objects.count; i += 1U + has_ranges) {
        uint64_t word = objects.items[i], size = has_ranges ? ldc_word(objects, i + 1) : 0;
        LdcMemory *memory = has_ranges ? ldc_process_find_shared(process, word)
                                       : ldc_process_find(process, word, LDC_OBJECT_MEMORY);
        if (!ldc_process_trusts(process, memory) || memory->object.is_retired)
            continue;
        LdcDiscard discard = {ldc_object_hold(memory), memory->range};
        uint64_t begin = word - memory->object.handle;
        if (size)
            discard.range = (LdcRange){begin, begin + MIN(size, ldc_memory_size(memory) - begin)};
        g_array_append_val(discards, discard);
    }
    return discards;
}

void ldc_take_command(const LdcCall *call)
{
    LdcPlainKind kind = (LdcPlainKind)call->record->as.command.kind;
    LdcWords objects = call->record->as.command.objects;
    LdcCommand *command = ldc_command_new(LDC_COMMAND_OTHER, call, 0, 0);
    command->is_graph = kind == LDC_PLAIN_GRAPH;
    if (kind == LDC_PLAIN_DISCARD || kind == LDC_PLAIN_DISCARD_RANGES)
        command->discards = list_discards(call->process, kind, objects);
    ldc_command_hold(command);
    ldc_schedule_enqueue(command, kind == LDC_PLAIN_MARKER    ? LDC_STEP_MARKER
                                  : kind == LDC_PLAIN_BARRIER ? LDC_STEP_BARRIER
                                                              : LDC_STEP_PLAIN);
    if (command->is_graph && call->status == 0) {
        call->process->unfollowed_calls++;
        ldc_process_forget(call->process);
    }
    if (kind == LDC_PLAIN_HOST && call->status == 0)
        add_host_function(call, command, ldc_word(objects, 0));
    if (kind == LDC_PLAIN_RECORD)
        record_event(call, ldc_word(objects, 0), command);
    // A native kernel or a graph may write any host memory.
    if ((kind == LDC_PLAIN_OPAQUE || command->is_graph) && call->status == 0)
        ldc_downloads_add(&call->process->downloads, (LdcRange){0, UINT64_MAX}, &command->stamp);
    ldc_command_drop(command);
    for (size_t i = 0; kind != LDC_PLAIN_DISCARD_RANGES && i < objects.count; i++) {
        LdcMemory *memory = ldc_process_use(call, objects.items[i], LDC_OBJECT_MEMORY);
        if (!memory || call->status != 0)
            continue;
        if (kind == LDC_PLAIN_OPAQUE)
            memory->storage->is_untracked = memory->storage->is_used = true;
        else if (kind == LDC_PLAIN_FREE)
            ldc_process_release(call, &memory->object);
    }
}

void ldc_take_signal(const LdcCall *call)
{
    LdcProcess *process = call->process;
    const LdcEvent *event = use_event(call, call->record->as.notice.handle);
    if (call->status != 0)
        return;
    if (!event || !event->is_placed) {
        // It may have held back commands that were taken for ready.
        LDC_NOTIFY(process, doubted, process, process->start_time);
        ldc_process_forget(process);
        return;
    }
    open_gate(process, &event->stamp);
}
