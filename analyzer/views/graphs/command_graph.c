// Follows queues, events and waits, and joins each command to what directly precedes it.
#include "analyzer/views/graphs/command_graph.h"

// In an out-of-order queue, the search for completed commands passes at most this many unfinished
// ones.
enum { MAX_OVERTAKEN = 1024 };

typedef struct {
    guint node;
    LdcStamp stamp;
} Unfinished;

typedef struct {
    bool in_order;
    guint barrier;     // precedes each new command; in an in-order queue, the last one
    guint last_wait;   // the process's, as it was when `barrier` was enqueued
    GArray *unjoined;  // the nodes that no marker for the whole queue follows yet
    GQueue unfinished; // of Unfinished, oldest first
} Queue;

// A wait that has returned precedes all later calls of the process, whatever their thread.
typedef struct {
    guint last_wait;
    guint blocking; // the latest blocking command, if it was enqueued since then
    int64_t blocking_time;
    GHashTable *queues, *events; // by number; a handle to its node
    GHashTable *busy;            // the set of queues with unfinished commands
    // By CUDA's context: a table from each queue's serial to its last node since the of_default
    // queue's, which is there too.
    GHashTable *contexts;
} Process;

static guint look_up(GHashTable *table, const void *key)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(table, key)) - 1;
}

static void enter(GHashTable *table, const void *key, guint node)
{
    g_hash_table_insert(table, (void *)key, GUINT_TO_POINTER(node + 1));
}

guint ldc_command_graph_find(const LdcCommandGraph *commands, const LdcCommand *command)
{
    return look_up(commands->nodes, command);
}

static void free_unfinished(void *data)
{
    ldc_stamp_clear(&((Unfinished *)data)->stamp);
    g_free(data);
}

static void free_queue(void *data)
{
    Queue *queue = data;
    g_array_unref(queue->unjoined);
    g_queue_clear_full(&queue->unfinished, free_unfinished);
    g_free(queue);
}

static void free_process(void *data)
{
    Process *process = data;
    g_hash_table_unref(process->queues);
    g_hash_table_unref(process->events);
    g_hash_table_unref(process->busy);
    g_hash_table_unref(process->contexts);
    g_free(process);
}

static Process *process_of(LdcCommandGraph *commands, LdcProcess *model)
{
    Process *process = g_hash_table_lookup(commands->processes, model);
    if (!process) {
        process = g_new(Process, 1);
        *process =
            (Process){LDC_NO_WORK,
                      LDC_NO_WORK,
                      0,
                      g_hash_table_new_full(NULL, NULL, NULL, free_queue),
                      g_hash_table_new(NULL, NULL),
                      g_hash_table_new(NULL, NULL),
                      g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref)};
        g_hash_table_insert(commands->processes, model, process);
    }
    return process;
}

static Queue *queue_of(Process *process, const LdcQueue *model)
{
    Queue *queue = g_hash_table_lookup(process->queues, LDC_KEY(model->number));
    if (!queue) {
        queue = g_new(Queue, 1);
        *queue = (Queue){model->timeline.in_order, LDC_NO_WORK, LDC_NO_WORK,
                         g_array_new(FALSE, FALSE, sizeof(guint)), G_QUEUE_INIT};
        g_hash_table_insert(process->queues, LDC_KEY(model->number), queue);
    }
    return queue;
}

static guint add_node(LdcCommandGraph *commands, LdcWorkKind kind, const char *name,
                      const LdcProcess *process, const LdcLocation *location)
{
    return ldc_work_graph_add(&commands->graph, &(LdcWorkNode){kind, LDC_NO_QUEUE, name, 0, process,
                                                               location, -1, false});
}

static guint find_event(const Process *process, const LdcProcess *model, uint64_t handle)
{
    const LdcEvent *event = ldc_process_find(model, handle, LDC_OBJECT_EVENT);
    return ldc_process_trusts(model, event) && event->is_placed
               ? look_up(process->events, LDC_KEY(handle))
               : LDC_NO_WORK;
}

static bool is_plain_kind(const LdcRecord *record, LdcPlainKind kind)
{
    return record->kind == LDC_RECORD_COMMAND && record->as.command.kind == kind;
}

static void join_queue(LdcWorkGraph *graph, Process *process, const LdcCommand *command, guint node)
{
    Queue *queue = queue_of(process, command->queue);
    const LdcRecord *record = command->call.record;
    ldc_work_graph_join(graph, queue->barrier, node, LDC_EDGE_QUEUE);
    if (queue->last_wait != process->last_wait)
        ldc_work_graph_join(graph, process->last_wait, node, LDC_EDGE_HOST);
    bool is_barrier = is_plain_kind(record, LDC_PLAIN_BARRIER);
    if (!record->waits.count && (is_barrier || is_plain_kind(record, LDC_PLAIN_MARKER))) {
        for (guint i = 0; i < queue->unjoined->len; i++)
            ldc_work_graph_join(graph, g_array_index(queue->unjoined, guint, i), node,
                                LDC_EDGE_QUEUE);
        g_array_set_size(queue->unjoined, 0);
    }
    if (!queue->in_order)
        g_array_append_val(queue->unjoined, node);
    if (queue->in_order || is_barrier) {
        queue->barrier = node;
        queue->last_wait = process->last_wait;
    }
    Unfinished unfinished = {node, ldc_stamp_copy(&command->stamp)};
    g_queue_push_tail(&queue->unfinished, g_memdup2(&unfinished, sizeof unfinished));
    g_hash_table_add(process->busy, queue);
}

static void join_default(LdcWorkGraph *graph, Process *process, const LdcQueue *queue, guint node)
{
    const void *of_default = LDC_KEY(UINT64_MAX), *own = LDC_KEY(queue->object.serial);
    GHashTable *latest = g_hash_table_lookup(process->contexts, LDC_KEY(queue->context));
    if (!latest) {
        latest = g_hash_table_new(NULL, NULL);
        g_hash_table_insert(process->contexts, LDC_KEY(queue->context), latest);
    }
    if (!(queue->properties & LDC_QUEUE_DEFAULT)) {
        if (!g_hash_table_contains(latest, own))
            ldc_work_graph_join(graph, look_up(latest, of_default), node, LDC_EDGE_QUEUE);
        enter(latest, own, node);
        return;
    }
    GHashTableIter queues;
    g_hash_table_iter_init(&queues, latest);
    for (void *key; g_hash_table_iter_next(&queues, &key, NULL);) {
        if (key != of_default)
            ldc_work_graph_join(graph, look_up(latest, key), node, LDC_EDGE_QUEUE);
    }
    g_hash_table_remove_all(latest);
    enter(latest, of_default, node);
}

static void on_enqueued(void *data, LdcCommand *command)
{
    LdcCommandGraph *commands = data;
    const LdcCall *call = &command->call;
    if (call->status != 0)
        return;
    Process *process = process_of(commands, call->process);
    guint index =
        add_node(commands, LDC_WORK_COMMAND, call->function->name, call->process, call->location);
    enter(commands->nodes, command, index);
    LdcWorkNode *node = ldc_work_graph_node(&commands->graph, index);
    if (command->kind == LDC_COMMAND_LAUNCH) {
        node->kind = LDC_WORK_LAUNCH;
        node->name = command->launch.name ? ldc_launch_title(&command->launch) : "?";
        node->number = command->launch.number;
    }
    if (command->is_blocking) {
        process->blocking = index;
        process->blocking_time = call->time;
    }
    LdcWords waits = call->record->waits;
    for (size_t i = 0; i < waits.count; i++)
        ldc_work_graph_join(&commands->graph, find_event(process, call->process, waits.items[i]),
                            index, LDC_EDGE_EVENT);
    if (is_plain_kind(call->record, LDC_PLAIN_RECORD))
        enter(process->events, LDC_KEY(ldc_word(call->record->as.command.objects, 0)), index);
    if (command->is_ordered) {
        if (command->queue->properties & (LDC_QUEUE_DEFAULT | LDC_QUEUE_JOINS_DEFAULT))
            join_default(&commands->graph, process, command->queue, index);
        node->queue_noun = LDC_WORDING(call->function->api, queue);
        node->queue = (guint)command->queue->number;
        join_queue(&commands->graph, process, command, index);
    } else {
        ldc_work_graph_join(&commands->graph, process->last_wait, index, LDC_EDGE_HOST);
    }
}

static void on_returned(void *data, LdcProcess *model, const LdcRecord *record)
{
    const LdcCommand *command = ldc_thread_call(model->thread)->command;
    if (command && record->as.outcome.event)
        enter(process_of(data, model)->events, LDC_KEY(record->as.outcome.event),
              ldc_command_graph_find(data, command));
}

static void on_object_made(void *commands, LdcProcess *model, const LdcObject *object)
{
    if (object->kind == LDC_OBJECT_EVENT)
        enter(process_of(commands, model)->events, LDC_KEY(object->handle),
              ((const LdcEvent *)object)->is_user
                  ? add_node(commands, LDC_WORK_USER_EVENT, "user event", model, object->created)
                  : LDC_NO_WORK);
}

static void on_called(void *data, const LdcCall *call)
{
    LdcCommandGraph *commands = data;
    if (call->record->kind != LDC_RECORD_SIGNAL || call->status != 0)
        return;
    const Process *process = process_of(commands, call->process);
    ldc_work_graph_join(&commands->graph, process->last_wait,
                        find_event(process, call->process, call->record->as.notice.handle),
                        LDC_EDGE_HOST);
}

// Moves the queue's complete commands to `finished`; of an in-order queue, the last stands for all.
// Returns false where it gave up.
static bool take_finished(Queue *queue, GArray *finished)
{
    guint overtaken = 0, before = finished->len;
    for (GList *link = queue->unfinished.head, *next; link; link = next) {
        next = link->next;
        Unfinished *command = link->data;
        if (ldc_stamp_is_complete(&command->stamp)) {
            if (queue->in_order)
                g_array_set_size(finished, before);
            g_array_append_val(finished, command->node);
            free_unfinished(command);
            g_queue_delete_link(&queue->unfinished, link);
        } else if (queue->in_order || ++overtaken > MAX_OVERTAKEN) {
            return queue->in_order;
        }
    }
    return true;
}

static guint add_wait(LdcCommandGraph *commands, const LdcProcess *model)
{
    const LdcThread *thread = model->thread;
    const LdcLastCall *last = &thread->last;
    bool is_callback =
        thread->depth &&
        thread->interrupted[MIN(thread->depth, LDC_MAX_CALL_DEPTH) - 1].time == last->time;
    return is_callback || !last->function
               ? add_node(commands, LDC_WORK_WAIT, "callback", model, NULL)
               : add_node(commands, LDC_WORK_WAIT, last->function->name, model, last->location);
}

static void note_finished(void *key, void *value, void *data)
{
    const LdcProcess *model = key;
    Process *process = value;
    LdcCommandGraph *commands = data;
    if (g_hash_table_size(process->busy) == 0)
        return;
    g_autoptr(GArray) finished = g_array_new(FALSE, FALSE, sizeof(guint));
    GHashTableIter busy;
    g_hash_table_iter_init(&busy, process->busy);
    for (void *queue; g_hash_table_iter_next(&busy, &queue, NULL);) {
        commands->has_unknown_order |= !take_finished(queue, finished);
        if (g_queue_is_empty(&((Queue *)queue)->unfinished))
            g_hash_table_iter_remove(&busy);
    }
    if (!finished->len)
        return;
    // A blocking command is its own wait, unless another thread's came between.
    guint wait = LDC_NO_WORK;
    for (guint i = 0; i < finished->len; i++) {
        guint node = g_array_index(finished, guint, i);
        if (node == process->blocking && model->thread->last.time == process->blocking_time)
            wait = node;
    }
    if (wait == LDC_NO_WORK) {
        wait = add_wait(commands, model);
        ldc_work_graph_join(&commands->graph, process->last_wait, wait, LDC_EDGE_HOST);
        for (guint i = 0; i < finished->len; i++)
            ldc_work_graph_join(&commands->graph, g_array_index(finished, guint, i), wait,
                                LDC_EDGE_HOST);
    }
    process->last_wait = wait;
    process->blocking = LDC_NO_WORK;
}

static void on_waited(void *commands)
{
    g_hash_table_foreach(((LdcCommandGraph *)commands)->processes, note_finished, commands);
}

static void on_retired(void *data, LdcCommand *command)
{
    LdcCommandGraph *commands = data;
    if (command->times.is_known)
        ldc_work_graph_node(&commands->graph, ldc_command_graph_find(commands, command))->duration =
            (int64_t)((uint64_t)command->times.end - (uint64_t)command->times.start);
}

static void on_process_ended(void *data, LdcProcess *model)
{
    LdcCommandGraph *commands = data;
    commands->has_unknown_order |= model->order_epoch != 0;
    g_hash_table_remove(commands->processes, model);
}

LdcCommandGraph *ldc_command_graph_new(LdcModel *model)
{
    static const LdcObserver observer = {.enqueued = on_enqueued,
                                         .returned = on_returned,
                                         .object_made = on_object_made,
                                         .called = on_called,
                                         .waited = on_waited,
                                         .retired = on_retired,
                                         .process_ended = on_process_ended};
    LdcCommandGraph *commands = g_new(LdcCommandGraph, 1);
    *commands = (LdcCommandGraph){
        .processes = g_hash_table_new_full(NULL, NULL, NULL, free_process),
        // By address: a freed command's entry stays until a new command takes its place.
        .nodes = g_hash_table_new(NULL, NULL)};
    ldc_work_graph_init(&commands->graph);
    ldc_model_subscribe(model, &observer, commands);
    return commands;
}

void ldc_command_graph_free(LdcCommandGraph *commands)
{
    g_hash_table_unref(commands->processes);
    g_hash_table_unref(commands->nodes);
    ldc_work_graph_clear(&commands->graph);
    g_free(commands);
}
