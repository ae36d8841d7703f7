// Finds tasks and constructs, and makes their nodes and edges.
#include "analyzer/views/tasks/state.h"

LdcConstruct *ldc_construct_of(LdcTaskGraph *graph, const char *name, const LdcLocation *location)
{
    GHashTable *labels = g_hash_table_lookup(graph->named, name);
    if (!labels) {
        labels = g_hash_table_new(NULL, NULL);
        g_hash_table_insert(graph->named, (void *)name, labels);
    }
    const char *label = ldc_location_label(location);
    LdcConstruct *construct = g_hash_table_lookup(labels, label);
    if (!construct) {
        construct = g_new(LdcConstruct, 1);
        *construct = (LdcConstruct){
            .name = name, .location = location, .title = g_strconcat(name, " ", label, NULL)};
        g_hash_table_insert(labels, (void *)label, construct);
        g_ptr_array_add(graph->constructs, construct);
    }
    return construct;
}

LdcTask *ldc_task_add(LdcTaskProcess *process, uint64_t number)
{
    if (g_hash_table_contains(process->tasks, LDC_KEY(number)))
        return NULL;
    LdcTask *task = g_new(LdcTask, 1);
    *task = (LdcTask){.number = number, .node = LDC_NO_WORK};
    g_hash_table_insert(process->tasks, LDC_KEY(number), task);
    return task;
}

LdcTask *ldc_task_of(LdcTaskProcess *process, uint64_t number)
{
    LdcTask *task = g_hash_table_lookup(process->tasks, LDC_KEY(number));
    if (task)
        return task;
    process->graph->has_unknown_tasks |= number != 0;
    return ldc_task_add(process, number);
}

LdcConstruct *ldc_task_construct(const LdcTask *task)
{
    return task->member && task->member->construct ? task->member->construct : task->construct;
}

static guint add_node(LdcTaskProcess *process, LdcWorkNode node)
{
    node.queue = LDC_NO_QUEUE;
    node.process = process->process;
    return process->graph->work ? ldc_work_graph_add(process->graph->work, &node) : LDC_NO_WORK;
}

guint ldc_task_add_junction(LdcTaskProcess *process, const char *name, const LdcLocation *location)
{
    return add_node(process, (LdcWorkNode){.kind = LDC_WORK_JUNCTION,
                                           .name = name,
                                           .location = location,
                                           .duration = -1});
}

void ldc_task_join(LdcTaskProcess *process, guint from, guint to, LdcWorkEdgeKind kind)
{
    if (process->graph->work)
        ldc_work_graph_join(process->graph->work, from, to, kind);
}

void ldc_task_follow(LdcTaskProcess *process, LdcTask *task, guint from, LdcWorkEdgeKind kind)
{
    const LdcConstruct *construct = ldc_task_construct(task);
    bool is_shared = task->member && !task->member->run;
    if (construct)
        task->node =
            add_node(process, (LdcWorkNode){.kind = is_shared ? LDC_WORK_IMPLICIT : LDC_WORK_TASK,
                                            .name = construct->name,
                                            .number = task->member ? 0 : task->number,
                                            .location = construct->location});
    else
        task->node = ldc_task_add_junction(process, task->is_serial ? "serial" : "uncounted", NULL);
    ldc_task_join(process, from, task->node, kind);
}

void ldc_task_note_end(GArray **ended, guint node)
{
    if (node == LDC_NO_WORK)
        return;
    if (!*ended)
        *ended = g_array_new(FALSE, FALSE, sizeof(guint));
    g_array_append_val(*ended, node);
}

void ldc_task_join_all(LdcTaskProcess *process, GArray **ended, guint to, LdcWorkEdgeKind kind)
{
    for (guint i = 0; *ended && i < (*ended)->len; i++)
        ldc_task_join(process, g_array_index(*ended, guint, i), to, kind);
    g_clear_pointer(ended, g_array_unref);
}

void ldc_task_end_stretch(LdcTaskProcess *process, LdcTaskThread *thread)
{
    if (thread->stretch.construct && process->graph->take)
        process->graph->take(process->graph->taker, &thread->stretch);
    thread->stretch.construct = NULL;
}
