// Follows each process and thread, and gives the time between two events to the task that ran.
#include "analyzer/model/text.h"
#include "analyzer/views/tasks/state.h"

#include <inttypes.h>

static void free_task(void *data)
{
    LdcTask *task = data;
    if (task->member)
        g_clear_pointer(&task->member->ended, g_array_unref);
    g_clear_pointer(&task->ended, g_array_unref);
    g_clear_pointer(&task->children, ldc_siblings_free);
    g_free(task->member);
    g_free(task);
}

static void free_team(void *data)
{
    LdcTeam *team = data;
    g_clear_pointer(&team->ended, g_array_unref);
    g_clear_pointer(&team->loops, g_ptr_array_unref);
    g_free(team);
}

static void free_group(void *data)
{
    g_clear_pointer(&((LdcTaskGroup *)data)->ended, g_array_unref);
    g_free(data);
}

static void free_thread(void *data)
{
    g_array_unref(((LdcTaskThread *)data)->dependences);
    g_free(data);
}

static void free_process(void *data)
{
    LdcTaskProcess *process = data;
    g_hash_table_unref(process->tasks);
    g_hash_table_unref(process->teams);
    g_hash_table_unref(process->threads);
    g_hash_table_unref(process->shares);
    g_ptr_array_unref(process->groups);
    g_ptr_array_unref(process->runs);
    g_array_unref(process->links);
    g_free(process);
}

static LdcTaskProcess *process_of(LdcTaskGraph *graph, LdcProcess *model)
{
    LdcTaskProcess *process = g_hash_table_lookup(graph->processes, model);
    if (!process) {
        process = g_new(LdcTaskProcess, 1);
        *process = (LdcTaskProcess){.graph = graph,
                                    .process = model,
                                    .tasks = g_hash_table_new_full(NULL, NULL, NULL, free_task),
                                    .teams = g_hash_table_new_full(NULL, NULL, NULL, free_team),
                                    .threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread),
                                    .groups = g_ptr_array_new_with_free_func(free_group),
                                    .runs = g_ptr_array_new_with_free_func(g_free),
                                    .shares = g_hash_table_new(NULL, NULL),
                                    .links = g_array_new(FALSE, FALSE, sizeof(LdcTaskLink))};
        g_hash_table_insert(graph->processes, model, process);
    }
    return process;
}

static LdcTaskThread *thread_of(LdcTaskProcess *process, uint32_t tid)
{
    LdcTaskThread *thread = g_hash_table_lookup(process->threads, LDC_KEY(tid));
    if (!thread) {
        thread = g_new(LdcTaskThread, 1);
        *thread = (LdcTaskThread){.tid = tid,
                                  .dependences = g_array_new(FALSE, FALSE, sizeof(LdcDependence))};
        g_hash_table_insert(process->threads, LDC_KEY(tid), thread);
    }
    return thread;
}

static void charge(LdcTaskProcess *process, LdcTaskThread *thread, int64_t now)
{
    LdcTask *task = thread->task;
    // Where events are missing, the thread may have done anything.
    if (!task || task->is_waiting || task->is_finished || now < thread->since ||
        thread->trust != process->process->trust_epoch)
        return;
    uint64_t time = (uint64_t)now - (uint64_t)thread->since;
    const LdcConstruct *construct = ldc_task_construct(task);
    if (!construct) {
        ldc_accumulate(&process->graph->serial, task->is_serial ? time : 0);
        return;
    }
    ldc_accumulate(task->member && task->member->construct ? &task->member->time : &task->time,
                   time);
    if (task->node != LDC_NO_WORK) {
        LdcWorkNode *node = ldc_work_graph_node(process->graph->work, task->node);
        ldc_accumulate(&time, (uint64_t)MAX(node->duration, 0));
        node->duration = (int64_t)time;
    }
    LdcStretch *stretch = &thread->stretch;
    if (stretch->construct != construct || stretch->task != task->number ||
        stretch->end != thread->since) {
        ldc_task_end_stretch(process, thread);
        *stretch =
            (LdcStretch){process->process, thread->tid, construct, task->number, thread->since, 0};
    }
    stretch->end = now;
}

static void on_called(void *graph, const LdcCall *call)
{
    static void (*const handlers[LDC_OPENMP_sync_end + 1])(const LdcTaskEvent *) = {
#define HANDLER(name) [LDC_OPENMP_##name] = ldc_on_##name
        HANDLER(parallel_begin),    HANDLER(parallel_end), HANDLER(implicit_task_begin),
        HANDLER(implicit_task_end), HANDLER(work_begin),   HANDLER(work_end),
        HANDLER(dispatch),          HANDLER(task_create),  HANDLER(task_depend),
        HANDLER(task_schedule),     HANDLER(sync_begin),   HANDLER(sync_wait),
        HANDLER(sync_end),
    };
    if (call->record->kind != LDC_RECORD_CALL)
        return;
    LdcOpenmpEvent kind = ldc_openmp_event(call->function);
    if (kind == LDC_OPENMP_target_begin)
        ldc_name_target_task(process_of(graph, call->process), call);
    if (!ldc_is_task_event(call->function))
        return;
    LdcTaskProcess *process = process_of(graph, call->process);
    LdcTaskThread *thread = thread_of(process, call->tid);
    charge(process, thread, call->time);
    thread->since = call->time;
    thread->trust = call->process->trust_epoch;
    if (kind != LDC_OPENMP_task_depend)
        ldc_link_dependences(process, thread);
    if (kind != LDC_OPENMP_task_create)
        thread->waited = NULL;
    if (handlers[kind])
        handlers[kind](
            &(LdcTaskEvent){process, thread, call->location, call->record->as.call.arguments});
}

static void on_process_ended(void *data, LdcProcess *model)
{
    LdcTaskGraph *graph = data;
    LdcTaskProcess *process = g_hash_table_lookup(graph->processes, model);
    if (!process)
        return;
    GHashTableIter each;
    g_hash_table_iter_init(&each, process->threads);
    for (void *thread; g_hash_table_iter_next(&each, NULL, &thread);) {
        ldc_link_dependences(process, thread);
        ldc_task_end_stretch(process, thread);
    }
    for (guint i = 0; i < process->links->len; i++) {
        const LdcTaskLink *link = &g_array_index(process->links, LdcTaskLink, i);
        ldc_task_join(process, link->from->node, link->to, LDC_EDGE_DEPENDENCE);
    }
    g_hash_table_iter_init(&each, process->tasks);
    for (LdcTask *task; g_hash_table_iter_next(&each, NULL, (void **)&task);) {
        if (!task->construct || task->is_splitter)
            continue;
        graph->tasks += !task->member;
        if (task->member || task->is_finished)
            ldc_distribution_add(&task->construct->times, task->time);
        else
            graph->unfinished++;
    }
    g_hash_table_remove(graph->processes, model);
}

static void free_construct(void *data)
{
    ldc_distribution_clear(&((LdcConstruct *)data)->times);
    g_free(((LdcConstruct *)data)->title);
    g_free(data);
}

LdcTaskGraph *ldc_task_graph_new(LdcModel *model, LdcWorkGraph *work)
{
    static const LdcObserver observer = {.called = on_called, .process_ended = on_process_ended};
    LdcTaskGraph *graph = g_new(LdcTaskGraph, 1);
    *graph = (LdcTaskGraph){.constructs = g_ptr_array_new_with_free_func(free_construct),
                            .work = work,
                            .processes = g_hash_table_new_full(NULL, NULL, NULL, free_process),
                            .named = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
                                                           (GDestroyNotify)g_hash_table_unref)};
    ldc_model_subscribe(model, &observer, graph);
    return graph;
}

LdcTaskGraph *ldc_task_graph_new_for_stretches(LdcModel *model, LdcStretchTaker *take, void *data)
{
    LdcTaskGraph *graph = ldc_task_graph_new(model, NULL);
    graph->take = take;
    graph->taker = data;
    return graph;
}

void ldc_task_graph_free(LdcTaskGraph *graph)
{
    g_hash_table_unref(graph->processes);
    g_hash_table_unref(graph->named);
    g_ptr_array_unref(graph->constructs);
    g_free(graph);
}

void ldc_task_graph_add_caveats(const LdcTaskGraph *graph, GPtrArray *caveats)
{
    if (graph->unfinished)
        g_ptr_array_add(caveats, g_strdup_printf("%" PRIu64 " task%s did not finish in the trace, "
                                                 "so work and span may be too small",
                                                 graph->unfinished, ldc_plural(graph->unfinished)));
    if (graph->work && ldc_work_graph_has_cycle(graph->work))
        g_ptr_array_add(caveats, g_strdup("the order in the trace has a cycle, so the span and the "
                                          "critical path lack all work from there on"));
    if (graph->has_unknown_tasks)
        g_ptr_array_add(caveats,
                        g_strdup("tasks whose creation is not in the trace are not counted"));
    if (graph->has_doacross)
        g_ptr_array_add(caveats, g_strdup("dependences between a loop's iterations are not "
                                          "followed, and waits for them count as work"));
    if (graph->has_bulk_dependences)
        g_ptr_array_add(caveats, g_strdup("where large sets of tasks depend on each other, a pair "
                                          "may be counted once for each variable"));
}
