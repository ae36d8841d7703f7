// Explicit tasks: their creation, their turns on threads, and their ends.
#include "analyzer/views/tasks/state.h"

// OMPT's values.
enum { FLAG_TARGET = 0x8, FLAG_TASKWAIT = 0x10 };
enum { FLAG_UNDEFERRED = 0x08000000, FLAG_FINAL = 0x20000000 };
enum { COMPLETE = 1, CANCEL = 3, LATE_FULFILL = 6, TASKWAIT_COMPLETE = 8 };
enum { SOURCE = 5, SINK };

// libomp reports `task if(0) depend(...)` as a wait for those dependences, then a task with none.
static bool belongs_to_wait(const LdcTaskEvent *event, const LdcTask *task)
{
    const LdcTask *wait = event->thread->waited;
    if (!wait || wait->parent != task->parent)
        return false;
    return ldc_location_line(event->location) ? ldc_location_label(event->location) == wait->label
                                              : task->holds_parent;
}

void ldc_on_task_create(const LdcTaskEvent *event)
{
    LdcTaskProcess *process = event->process;
    LdcTaskThread *thread = event->thread;
    LdcTask *parent = ldc_task_of(process, ldc_word(event->words, 1)), *creator = parent;
    LdcTask *task = ldc_task_add(process, ldc_word(event->words, 0));
    if (!task)
        return;
    uint64_t flags = ldc_word(event->words, 2);
    // libomp splits a large taskloop among internal tasks, which in turn make the program's tasks.
    LdcTask *running = thread->task;
    if (running && running->run && !running->has_chunk && running->parent == parent) {
        creator = running;
        creator->is_splitter = true;
        task->run = creator->run;
    } else {
        task->run = parent->taskloop;
    }
    thread->task = creator;
    thread->created = task;
    task->parent = parent;
    task->team = parent->team;
    task->group = creator->group;
    if (flags & FLAG_TASKWAIT) {
        task->is_wait = parent->is_waiting = true;
        task->first = task->node = ldc_task_add_junction(process, "taskwait", event->location);
        task->label = ldc_location_label(event->location);
        return;
    }
    task->is_final = flags & FLAG_FINAL;
    // Without `nowait`, a target construct with `depend` is in an undeferred task.
    task->awaits_target =
        flags & FLAG_TARGET || (flags & FLAG_UNDEFERRED && !ldc_location_line(event->location));
    // A team of one thread calls every task undeferred, whatever the program asked for.
    task->holds_parent =
        flags & FLAG_UNDEFERRED && (ldc_task_threads(task) > 1 || parent->is_final);
    task->construct = task->run ? task->run->construct
                                : ldc_construct_of(process->graph, "task", event->location);
    if (flags & FLAG_UNDEFERRED && belongs_to_wait(event, task))
        ldc_reuse_dependences(thread, parent);
    thread->waited = NULL;
    ldc_task_follow(process, task, creator->node, LDC_EDGE_CREATION);
    task->first = task->node;
    ldc_task_follow(process, creator, creator->node, LDC_EDGE_SEQUENCE);
}

// Clang gives the creation of a target task no line, but the construct within it has one.
void ldc_name_target_task(LdcTaskProcess *process, const LdcCall *call)
{
    uint64_t number = ldc_word(call->record->as.call.arguments, 3);
    LdcTask *task = g_hash_table_lookup(process->tasks, LDC_KEY(number));
    if (!task || !task->awaits_target || !ldc_location_line(call->location))
        return;
    task->awaits_target = false;
    task->construct = ldc_construct_of(process->graph, "target", call->location);
    if (task->node == LDC_NO_WORK)
        return;
    LdcWorkNode *node = ldc_work_graph_node(process->graph->work, task->node);
    node->name = task->construct->name;
    node->location = task->construct->location;
}

void ldc_on_task_depend(const LdcTaskEvent *event)
{
    LdcDependence dependence = {ldc_word(event->words, 2), ldc_word(event->words, 1)};
    const LdcTask *task = event->thread->created;
    if (task && task->number == ldc_word(event->words, 0))
        g_array_append_val(event->thread->dependences, dependence);
    else if (dependence.type == SOURCE || dependence.type == SINK)
        event->process->graph->has_doacross = true;
}

static void finish(const LdcTaskEvent *event, LdcTask *task)
{
    if (task->is_finished || !task->parent)
        return;
    task->is_finished = true;
    g_clear_pointer(&task->ended, g_array_unref);
    g_clear_pointer(&task->children, ldc_siblings_free);
    LdcTask *parent = task->parent;
    if (task->is_wait || task->holds_parent) {
        ldc_task_follow(event->process, parent, parent->node, LDC_EDGE_SEQUENCE);
        ldc_task_join(event->process, task->node, parent->node, LDC_EDGE_WAIT);
    }
    if (task->is_wait) {
        parent->is_waiting = false;
        event->thread->task = parent;
        event->thread->waited = task;
        return;
    }
    if (task->run && !task->is_splitter)
        ldc_loop_add_time(event, task->run, task->time);
    if (!parent->is_finished)
        ldc_task_note_end(&parent->ended, task->node);
    if (task->group)
        ldc_task_note_end(&task->group->ended, task->node);
    if (task->team)
        ldc_task_note_end(&task->team->ended, task->node);
}

// A detached task ends only after the code that fulfils its event.
static void fulfill(const LdcTaskEvent *event, LdcTask *task)
{
    LdcTask *running = event->thread->task;
    if (running && running != task && !running->is_finished && !task->is_finished) {
        ldc_task_follow(event->process, task, task->node, LDC_EDGE_SEQUENCE);
        ldc_task_join(event->process, running->node, task->node, LDC_EDGE_WAIT);
        ldc_task_follow(event->process, running, running->node, LDC_EDGE_SEQUENCE);
    }
    finish(event, task);
}

void ldc_on_task_schedule(const LdcTaskEvent *event)
{
    LdcTask *task = ldc_task_of(event->process, ldc_word(event->words, 0));
    uint64_t status = ldc_word(event->words, 1), next = ldc_word(event->words, 2);
    if (status == LATE_FULFILL)
        fulfill(event, task);
    else if (status == COMPLETE || status == CANCEL || status == TASKWAIT_COMPLETE)
        finish(event, task);
    if (next)
        event->thread->task = ldc_task_of(event->process, next);
}
