// Parallel regions, their implicit tasks, and waits: barriers, taskwait and task groups.
#include "analyzer/views/tasks/state.h"

// OMPT's values.
enum { FLAG_LEAGUE = 0x40000000 };
enum { TASKWAIT = 5, TASKGROUP, REDUCTION, BARRIER_OF_REGION = 9, BARRIER_OF_TEAMS };

void ldc_on_parallel_begin(const LdcTaskEvent *event)
{
    LdcTaskProcess *process = event->process;
    const void *number = LDC_KEY(ldc_word(event->words, 0));
    if (g_hash_table_contains(process->teams, number))
        return;
    LdcTask *task = ldc_task_of(process, ldc_word(event->words, 1));
    LdcTeam *team = g_new(LdcTeam, 1);
    *team = (LdcTeam){.encountering = task,
                      .fork = task->node,
                      .barrier = LDC_NO_WORK,
                      .last_barrier = LDC_NO_WORK};
    g_hash_table_insert(process->teams, (void *)number, team);
    task->is_waiting = true;
    event->thread->forked = team;
    // libomp runs the body of `teams` in a region with no site, and keeps a team of hidden helpers
    // whose first thread sleeps.
    if (!event->location && task->member && task->construct) {
        team->construct = task->construct;
        task->is_splitter = true;
    } else if (!task->is_serial ||
               !g_str_has_prefix(ldc_location_label(event->location), "libomp.so")) {
        team->construct = ldc_construct_of(
            process->graph, ldc_word(event->words, 3) & FLAG_LEAGUE ? "teams" : "parallel",
            event->location);
        process->graph->regions++;
    }
}

void ldc_on_parallel_end(const LdcTaskEvent *event)
{
    LdcTeam *team = g_hash_table_lookup(event->process->teams, LDC_KEY(ldc_word(event->words, 0)));
    if (!team || team->has_ended)
        return;
    LdcTask *task = team->encountering;
    team->has_ended = true;
    task->is_waiting = false;
    event->thread->task = task;
    ldc_task_follow(event->process, task, task->node, LDC_EDGE_SEQUENCE);
    ldc_task_join(event->process,
                  team->last_barrier == LDC_NO_WORK ? team->barrier : team->last_barrier,
                  task->node, LDC_EDGE_WAIT);
    ldc_task_join_all(event->process, &team->ended, task->node, LDC_EDGE_WAIT);
}

void ldc_on_implicit_task_begin(const LdcTaskEvent *event)
{
    LdcTaskProcess *process = event->process;
    LdcTask *task = ldc_task_add(process, ldc_word(event->words, 0));
    if (!task)
        return;
    uint64_t region = ldc_word(event->words, 1);
    // libomp names no region for a league of one team.
    LdcTeam *team = g_steal_pointer(&event->thread->forked);
    if (region)
        team = g_hash_table_lookup(process->teams, LDC_KEY(region));
    task->member = g_new(LdcMember, 1);
    *task->member = (LdcMember){.barrier = LDC_NO_WORK, .fork = LDC_NO_WORK};
    task->team = team;
    task->is_serial = !region && !team;
    event->thread->task = task;
    process->graph->has_unknown_tasks |= region && !team;
    if (!team)
        return;
    team->threads = ldc_word(event->words, 2);
    task->construct = team->construct;
    ldc_task_follow(process, task, team->fork, LDC_EDGE_CREATION);
}

// A worker thread reports the end of its implicit task only when it is next needed, long after the
// region has ended.
void ldc_on_implicit_task_end(const LdcTaskEvent *event)
{
    LdcTask *task = ldc_task_of(event->process, ldc_word(event->words, 0));
    ldc_leave_worksharing(event, task);
    if (task->team && !task->team->has_ended)
        ldc_task_note_end(&task->team->ended, task->node);
    task->is_finished = true;
    g_clear_pointer(&task->ended, g_array_unref);
    g_clear_pointer(&task->children, ldc_siblings_free);
}

static bool is_last_barrier(const LdcTaskEvent *event)
{
    uint64_t kind = ldc_word(event->words, 0);
    return kind == BARRIER_OF_REGION || kind == BARRIER_OF_TEAMS;
}

static void begin_barrier(const LdcTaskEvent *event, LdcTask *task)
{
    // Code from GCC does not tell where `single` ends.
    ldc_leave_worksharing(event, task);
    LdcTeam *team = task->team;
    if (!team || !task->member)
        return;
    bool is_last = is_last_barrier(event);
    if (is_last && team->last_barrier == LDC_NO_WORK) {
        team->last_barrier = ldc_task_add_junction(event->process, "barrier", event->location);
    } else if (!is_last && ++task->member->barriers > team->barriers_begun) {
        team->barriers_begun = task->member->barriers;
        team->barrier = ldc_task_add_junction(event->process, "barrier", event->location);
    }
    task->member->barrier = is_last ? team->last_barrier : team->barrier;
    ldc_task_join(event->process, task->node, task->member->barrier, LDC_EDGE_WAIT);
}

static void end_barrier(const LdcTaskEvent *event, LdcTask *task)
{
    bool is_last = is_last_barrier(event);
    LdcTeam *team = task->team;
    if (!team || !task->member) {
        ldc_task_follow(event->process, task, task->node, LDC_EDGE_SEQUENCE);
        ldc_task_join_all(event->process, &task->ended, task->node, LDC_EDGE_WAIT);
        return;
    }
    // When the first thread leaves a barrier, the tasks that have ended are exactly those that it
    // waited for.
    if (is_last || task->member->barriers > team->barriers_ended) {
        team->barriers_ended = task->member->barriers;
        ldc_task_join_all(event->process, &team->ended, task->member->barrier, LDC_EDGE_WAIT);
    }
    g_clear_pointer(&task->ended, g_array_unref);
    task->is_waiting = is_last || team->has_ended;
    if (!task->is_waiting)
        ldc_task_follow(event->process, task, task->member->barrier, LDC_EDGE_SEQUENCE);
}

static LdcTask *resume(const LdcTaskEvent *event)
{
    return event->thread->task = ldc_task_of(event->process, ldc_word(event->words, 1));
}

void ldc_on_sync_begin(const LdcTaskEvent *event)
{
    uint64_t kind = ldc_word(event->words, 0);
    if (kind == REDUCTION)
        return;
    LdcTask *task = resume(event);
    if (kind == TASKGROUP) {
        LdcTaskGroup *group = g_new(LdcTaskGroup, 1);
        *group = (LdcTaskGroup){task->group, event->location, NULL};
        g_ptr_array_add(event->process->groups, group);
        task->group = group;
        return;
    }
    if (kind != TASKWAIT)
        begin_barrier(event, task);
    task->is_waiting = true;
}

void ldc_on_sync_wait(const LdcTaskEvent *event)
{
    resume(event)->is_waiting = true;
}

void ldc_on_sync_end(const LdcTaskEvent *event)
{
    uint64_t kind = ldc_word(event->words, 0);
    if (kind == REDUCTION)
        return;
    LdcTask *task = resume(event);
    task->is_waiting = false;
    if (kind != TASKWAIT && kind != TASKGROUP) {
        end_barrier(event, task);
        return;
    }
    GArray **ended = &task->ended;
    if (kind == TASKGROUP) {
        if (!task->group)
            return;
        ended = &task->group->ended;
        task->group = task->group->outer;
    }
    if (*ended) {
        ldc_task_follow(event->process, task, task->node, LDC_EDGE_SEQUENCE);
        ldc_task_join_all(event->process, ended, task->node, LDC_EDGE_WAIT);
    }
}
