// Keeps a record for each node, and gives it to the usual handler whenever the list is run.
#include "analyzer/model/handlers/lists.h"

#include "analyzer/model/handlers/descriptions.h"
#include "analyzer/model/handlers/launches.h"
#include "analyzer/model/handlers/schedule.h"
#include "analyzer/model/handlers/transfers.h"

// A launch of a few bytes stands for all of a list's nodes and edges. So a process may run only so
// many: a first amount, and more for each call.
enum { FIRST_STEPS = 1 << 22, STEPS_FOR_CALL = 1 << 13, MAX_PREDECESSORS = 1 << 10 };

static LdcList *find_list(const LdcProcess *process, uint64_t handle)
{
    LdcList *list = ldc_process_find(process, handle, LDC_OBJECT_LIST);
    return ldc_process_trusts(process, list) && !list->object.is_retired ? list : NULL;
}

// Nodes come in order, and one that is changed comes again.
void ldc_take_node(LdcProcess *process, const LdcRecord *record)
{
    LdcList *list = find_list(process, record->as.node.list);
    LdcWords after = record->as.node.after;
    uint64_t index = record->as.node.index;
    process->thread->described_list = record->as.node.list;
    process->thread->described_node = SIZE_MAX;
    if (!list)
        return;
    bool is_valid = index <= list->nodes->len && record->as.node.count <= LDC_MAX_NODES &&
                    after.count <= MAX_PREDECESSORS && index < record->as.node.count;
    for (size_t i = 0; i < after.count; i++)
        is_valid &= after.items[i] < index;
    list->is_opaque |= !is_valid;
    list->count = is_valid ? record->as.node.count : 0;
    if (!is_valid)
        return;
    if (index == list->nodes->len)
        g_array_set_size(list->nodes, list->nodes->len + 1);
    LdcListNode *node = &g_array_index(list->nodes, LdcListNode, index);
    list->described -= node->work != NULL;
    list->edges += after.count - node->after_count;
    ldc_node_clear(node);
    *node = (LdcListNode){.location = ldc_process_locate(process, record->site),
                          .is_enabled = record->as.node.enabled,
                          .after = g_memdup2(after.items, after.count * sizeof *after.items),
                          .after_count = after.count};
    process->thread->described_node = index;
}

static void own_words(LdcRecord *record, LdcWords *words)
{
    size_t size = words->count * sizeof *words->items;
    if (size)
        words->items = memcpy(ldc_record_allocate(record, size), words->items, size);
}

static LdcRecord *copy_work(const LdcRecord *record)
{
    LdcRecord *copy = ldc_record_new(record->kind);
    copy->as = record->as;
    copy->waits = record->waits;
    copy->sample = record->sample;
    copy->sample_size = record->sample_size;
    own_words(copy, &copy->waits);
    own_words(copy, &copy->sample);
    if (copy->kind == LDC_RECORD_LAUNCH) {
        own_words(copy, &copy->as.launch.global);
        own_words(copy, &copy->as.launch.local);
        own_words(copy, &copy->as.launch.offset);
        own_words(copy, &copy->as.launch.values);
        own_words(copy, &copy->as.launch.memories);
    } else if (copy->kind == LDC_RECORD_OPERATOR) {
        own_words(copy, &copy->as.operation.operands);
    } else {
        own_words(copy, copy->kind == LDC_RECORD_TRANSFER  ? &copy->as.transfer.shape
                        : copy->kind == LDC_RECORD_COMMAND ? &copy->as.command.objects
                                                           : &copy->as.object.image);
    }
    return copy;
}

static void hold_memory(const LdcProcess *process, LdcListNode *node, uint64_t address)
{
    LdcMemory *memory = ldc_process_find_block(process, address);
    if (!ldc_process_trusts(process, memory) || memory->object.is_retired || memory->is_remappable)
        memory = ldc_process_find_shared(process, address);
    if (!memory || memory->is_remappable)
        return;
    if (!node->memories)
        node->memories = g_ptr_array_new_with_free_func(ldc_object_drop);
    if (node->memories->len < LDC_MAX_NODE_MEMORIES &&
        !g_ptr_array_find(node->memories, memory, NULL))
        g_ptr_array_add(node->memories, ldc_object_hold(memory));
}

static void keep(const LdcProcess *process, LdcObject **place, uint64_t handle, LdcObjectKind kind)
{
    LdcObject *object = ldc_process_find(process, handle, kind);
    if (!object || object->is_retired)
        return;
    *place = ldc_object_hold(object);
    object->list_holds++;
}

// A command that names a queue was recorded for it. It then retains what it names, as a command in
// that queue would, but not a kernel's arguments.
static void keep_objects(const LdcProcess *process, LdcListNode *node, const LdcRecord *record)
{
    if (!record->queue)
        return;
    keep(process, &node->kept[0], record->queue, LDC_OBJECT_QUEUE);
    if (record->kind == LDC_RECORD_LAUNCH) {
        keep(process, &node->kept[1], record->as.launch.kernel, LDC_OBJECT_KERNEL);
    } else if (record->kind == LDC_RECORD_TRANSFER) {
        keep(process, &node->kept[1], record->as.transfer.source, LDC_OBJECT_MEMORY);
        keep(process, &node->kept[2], record->as.transfer.target, LDC_OBJECT_MEMORY);
    }
}

static void drop_binding(void *binding)
{
    ldc_binding_drop(binding);
}

static void take_node_argument(const LdcProcess *process, LdcListNode *node,
                               const LdcRecord *record)
{
    size_t index = record->as.argument.index;
    if (!node || node->work || index >= LDC_MAX_ARGUMENTS)
        return;
    if (!node->bindings)
        node->bindings = g_ptr_array_new_with_free_func(drop_binding);
    g_ptr_array_set_size(node->bindings, (int)MAX(node->bindings->len, index + 1));
    LdcBinding *binding = ldc_binding_read(process, record);
    binding->location = node->location;
    binding->is_dangling = false; // so that each run reports it
    ldc_binding_drop(node->bindings->pdata[index]);
    node->bindings->pdata[index] = binding;
}

bool ldc_take_node_work(LdcProcess *process, const LdcRecord *record)
{
    LdcThread *thread = process->thread;
    LdcList *list = find_list(process, thread->described_list);
    LdcListNode *node = list && thread->described_node < list->nodes->len
                            ? &g_array_index(list->nodes, LdcListNode, thread->described_node)
                            : NULL;
    if (record->kind == LDC_RECORD_ARGUMENT && !ldc_record_is_call(record)) {
        take_node_argument(process, node, record);
        return true;
    }
    thread->described_list = 0;
    if (ldc_record_is_call(record) ||
        (record->kind != LDC_RECORD_LAUNCH && record->kind != LDC_RECORD_TRANSFER &&
         record->kind != LDC_RECORD_COMMAND && record->kind != LDC_RECORD_MEMORY))
        return false;
    if (!node || node->work)
        return true;
    node->work = copy_work(record);
    if (record->operation)
        node->work->operation = node->operation = copy_work(record->operation);
    node->work->ends_operation = true;
    list->described++;
    keep_objects(process, node, record);
    if (record->kind == LDC_RECORD_TRANSFER) {
        hold_memory(process, node, record->as.transfer.source + record->as.transfer.source_offset);
        hold_memory(process, node, record->as.transfer.target + record->as.transfer.target_offset);
    } else if (record->kind == LDC_RECORD_LAUNCH) {
        for (size_t i = 0; i < record->as.launch.values.count; i++)
            hold_memory(process, node, record->as.launch.values.items[i]);
        LdcKernel *kernel = ldc_process_find(process, record->as.launch.kernel, LDC_OBJECT_KERNEL);
        if (kernel)
            *kernel->launches = MAX(*kernel->launches, record->as.launch.number);
    }
    return true;
}

// The address may by now lie in another allocation than when the node was described.
static void follow_remapping(const LdcProcess *process, uint64_t *handle, uint64_t *offset)
{
    const LdcMemory *memory = *handle ? ldc_process_find_shared(process, *handle + *offset) : NULL;
    if (memory && memory->is_remappable) {
        *offset += *handle - memory->object.handle;
        *handle = memory->object.handle;
    }
}

// Gives the kernel the node's arguments, and the node the kernel's.
static void swap_bindings(LdcKernel *kernel, LdcListNode *node)
{
    size_t count = ldc_kernel_declared(kernel);
    if (!node->bindings)
        node->bindings = g_ptr_array_new_with_free_func(drop_binding);
    g_ptr_array_set_size(node->bindings, (int)count);
    for (size_t i = 0; i < count; i++) {
        LdcBinding *own = kernel->bindings[i];
        kernel->bindings[i] = node->bindings->pdata[i];
        node->bindings->pdata[i] = own;
    }
}

static void run_launch(const LdcCall *call, LdcRecord *record)
{
    LdcKernel *kernel =
        ldc_process_find(call->process, record->as.launch.kernel, LDC_OBJECT_KERNEL);
    bool swaps = kernel && !kernel->object.is_retired && !call->function->api->bind_arguments;
    record->as.launch.number = kernel ? *kernel->launches + 1 : 0;
    record->as.launch.probed = false;
    if (swaps)
        swap_bindings(kernel, record->node);
    ldc_take_launch(call);
    if (swaps)
        swap_bindings(kernel, record->node);
}

static void run_work(const LdcCall *run, LdcListNode *node)
{
    LdcProcess *process = run->process;
    LdcRecord record = *node->work;
    record.function = run->record->function;
    record.time = run->time;
    record.site = run->record->site;
    record.queue = run->record->queue;
    record.node = node;
    LdcCall call = *run;
    call.record = &record;
    call.is_node = true;
    call.node_location = node->location;
    if (record.kind == LDC_RECORD_LAUNCH) {
        run_launch(&call, &record);
    } else if (record.kind == LDC_RECORD_TRANSFER) {
        follow_remapping(process, &record.as.transfer.source, &record.as.transfer.source_offset);
        follow_remapping(process, &record.as.transfer.target, &record.as.transfer.target_offset);
        ldc_take_transfer(&call);
    } else if (record.kind == LDC_RECORD_COMMAND) {
        ldc_take_command(&call);
    } else {
        LdcRecord allocation = record;
        allocation.kind = LDC_RECORD_COMMAND;
        allocation.as = (LdcRecordFields){.command = {.kind = LDC_PLAIN_ALLOCATE}};
        call.record = &allocation;
        ldc_take_command(&call);
        ldc_take_memory(process, &record);
    }
}

// A list's run follows its earlier runs. A barrier with no predecessors follows all earlier nodes.
static void run_nodes(const LdcCall *call, LdcList *list, LdcCommand *start)
{
    LdcProcess *process = call->process;
    LdcListNode *nodes = (LdcListNode *)list->nodes->data;
    g_autoptr(GArray) waits = g_array_new(FALSE, FALSE, sizeof(LdcStamp));
    LdcStamp before[] = {start->stamp, ldc_timeline_now(&list->timeline)};
    for (LdcListNode *node = nodes; node < nodes + list->count; node++) {
        g_array_set_size(waits, 0);
        g_array_append_vals(waits, before, node->after_count ? 0 : G_N_ELEMENTS(before));
        for (size_t i = 0; i < node->after_count; i++)
            g_array_append_val(waits, nodes[node->after[i]].stamp);
        bool is_barrier = node->work->kind == LDC_RECORD_COMMAND &&
                          node->work->as.command.kind == LDC_PLAIN_BARRIER;
        LdcStamp all =
            is_barrier && !node->after_count ? ldc_timeline_now(&list->timeline) : (LdcStamp){0};
        g_array_append_vals(waits, &all, is_barrier);
        node->waits = waits;
        node->timeline = &list->timeline;
        if (node->is_enabled && (node->work->kind != LDC_RECORD_COMMAND ||
                                 node->work->as.command.kind != LDC_PLAIN_EMPTY))
            run_work(call, node);
        else
            ldc_schedule_place_node(process, node, LDC_STEP_PLAIN);
        ldc_stamp_clear(&all);
    }
    LdcStamp end = ldc_timeline_now(&list->timeline);
    ldc_schedule_end_list(start, &end);
    ldc_stamp_clear(&end);
    ldc_stamp_clear(&before[1]);
    for (LdcListNode *node = nodes; node < nodes + list->count; node++)
        ldc_stamp_clear(&node->stamp);
}

void ldc_take_command_or_list(const LdcCall *call)
{
    LdcProcess *process = call->process;
    const LdcRecord *record = call->record;
    LdcList *list = record->as.command.kind == LDC_PLAIN_GRAPH && call->status == 0
                        ? find_list(process, ldc_word(record->as.command.objects, 0))
                        : NULL;
    if (record->as.command.kind == LDC_PLAIN_GRAPH)
        ldc_process_use(call, ldc_word(record->as.command.objects, 0), LDC_OBJECT_LIST);
    const LdcQueue *queue =
        list ? ldc_process_find(process, record->queue, LDC_OBJECT_QUEUE) : NULL;
    if (!queue || queue->object.is_retired || list->is_opaque || !list->count ||
        list->count != list->nodes->len || list->described != list->count ||
        process->list_steps + list->count + list->edges >
            FIRST_STEPS + STEPS_FOR_CALL * process->calls) {
        ldc_take_command(call);
        return;
    }
    process->list_steps += list->count + list->edges;
    LdcCommand *start = ldc_command_new(LDC_COMMAND_OTHER, call, 0, 0);
    start->node_count = list->count;
    ldc_schedule_enqueue(ldc_command_hold(start), LDC_STEP_PLAIN);
    // A node may take the place of any object, even of this list.
    ldc_object_hold(list);
    run_nodes(call, list, start);
    ldc_object_drop(list);
    ldc_command_drop(start);
}
