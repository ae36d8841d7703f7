// Worksharing and taskloops: their chunks, and each thread's share of a run.
#include "analyzer/views/tasks/state.h"

// By OMPT's values.
enum { SINGLE = 3, DISTRIBUTE = 6, TASKLOOP = 7 };
enum { DISPATCH_SECTION = 2 };
static const struct {
    const char *name, *schedule;
} kinds[] = {
    [1] = {"loop", "unknown"},           [2] = {"sections", NULL},
    [SINGLE] = {"single", NULL},         [5] = {"workshare", NULL},
    [DISTRIBUTE] = {"distribute", NULL}, [TASKLOOP] = {"taskloop", "taskloop"},
    [10] = {"loop", "static"},           [11] = {"loop", "dynamic"},
    [12] = {"loop", "guided"},           [13] = {"loop", "other"},
};

static LdcLoopRun *add_run(const LdcTaskEvent *event, const LdcTask *task,
                           const LdcLocation *location)
{
    uint64_t kind = ldc_word(event->words, 0);
    LdcConstruct *construct = ldc_construct_of(event->process->graph, kinds[kind].name, location);
    LdcLoopRun *run = g_new(LdcLoopRun, 1);
    // Of each team, only the first thread runs `distribute`.
    uint64_t threads = kind == DISTRIBUTE ? 1 : ldc_task_threads(task);
    *run = (LdcLoopRun){construct, event->process->runs->len, threads, 0};
    g_ptr_array_add(event->process->runs, run);
    bool is_same = !construct->schedule || construct->schedule == kinds[kind].schedule;
    construct->schedule = is_same ? kinds[kind].schedule : "mixed";
    construct->runs++;
    construct->threads = MAX(construct->threads, run->threads);
    ldc_accumulate(&construct->iterations, ldc_word(event->words, 3));
    return run;
}

// All threads of a team meet its loops in the same order.
static LdcLoopRun *meet_run(const LdcTaskEvent *event, LdcTask *task)
{
    LdcTeam *team = task->team;
    if (!team)
        return add_run(event, task, event->location);
    if (!team->loops)
        team->loops = g_ptr_array_new();
    if (task->member->loops == team->loops->len) {
        bool has_site = event->location || !team->construct;
        g_ptr_array_add(
            team->loops,
            add_run(event, task, has_site ? event->location : team->construct->location));
    }
    return team->loops->pdata[task->member->loops++];
}

void ldc_loop_add_time(const LdcTaskEvent *event, LdcLoopRun *run, uint64_t time)
{
    // GLib hashes only the low half of a key.
    uint32_t mixed = event->thread->tid ^ (uint32_t)(run->number * UINT32_C(2654435761));
    void *key = LDC_KEY(run->number << 32 | mixed);
    uint64_t share = GPOINTER_TO_SIZE(g_hash_table_lookup(event->process->shares, key));
    ldc_accumulate(&share, time);
    g_hash_table_insert(event->process->shares, key, LDC_KEY(share));
    run->construct->mean_thread += (double)time / (double)run->threads;
    if (share > run->slowest_thread) {
        ldc_accumulate(&run->construct->slowest_thread, share - run->slowest_thread);
        run->slowest_thread = share;
    }
}

static void end_chunk(const LdcTaskEvent *event, LdcTask *task)
{
    LdcMember *member = task->member;
    if (member->has_chunk || !member->run || member->run->threads == 1) {
        ldc_distribution_add(&member->construct->times, member->time);
        if (member->run)
            ldc_loop_add_time(event, member->run, member->time);
    } else {
        ldc_accumulate(&task->time, member->time);
    }
    member->time = 0;
    ldc_task_note_end(&member->ended, task->node);
    ldc_task_end_stretch(event->process, event->thread);
}

void ldc_leave_worksharing(const LdcTaskEvent *event, LdcTask *task)
{
    LdcMember *member = task->member;
    if (!member || !member->construct)
        return;
    end_chunk(event, task);
    member->construct = NULL;
    member->run = NULL;
    ldc_task_follow(event->process, task, LDC_NO_WORK, LDC_EDGE_SEQUENCE);
    ldc_task_join_all(event->process, &member->ended, task->node, LDC_EDGE_SEQUENCE);
}

void ldc_on_work_begin(const LdcTaskEvent *event)
{
    uint64_t kind = ldc_word(event->words, 0);
    LdcTask *task = event->thread->task = ldc_task_of(event->process, ldc_word(event->words, 1));
    if (kind == TASKLOOP) {
        // libomp reports an address within itself as a taskloop's site. The task group around the
        // loop has the program's line.
        bool is_lost =
            task->group && (!event->location ||
                            g_str_has_prefix(ldc_location_label(event->location), "libomp.so"));
        task->taskloop = add_run(event, task, is_lost ? task->group->location : event->location);
        return;
    }
    ldc_leave_worksharing(event, task);
    LdcMember *member = task->member;
    if (!member || kind >= G_N_ELEMENTS(kinds) || !kinds[kind].name)
        return;
    member->run = kind == SINGLE ? NULL : meet_run(event, task);
    member->construct = member->run
                            ? member->run->construct
                            : ldc_construct_of(event->process->graph, "single", event->location);
    member->has_chunk = false;
    member->fork = task->node;
    ldc_task_follow(event->process, task, member->fork, LDC_EDGE_SEQUENCE);
}

void ldc_on_work_end(const LdcTaskEvent *event)
{
    LdcTask *task = event->thread->task = ldc_task_of(event->process, ldc_word(event->words, 1));
    if (ldc_word(event->words, 0) == TASKLOOP)
        task->taskloop = NULL;
    else
        ldc_leave_worksharing(event, task);
}

// Chunks get no edges between them: that one thread ran them in turn is no dependence.
void ldc_on_dispatch(const LdcTaskEvent *event)
{
    LdcTask *task = ldc_task_of(event->process, ldc_word(event->words, 1));
    LdcMember *member = task->member;
    task->has_chunk = true;
    bool is_empty = ldc_word(event->words, 0) != DISPATCH_SECTION && !ldc_word(event->words, 3);
    if (!member || !member->run || is_empty)
        return;
    if (member->has_chunk) {
        end_chunk(event, task);
        ldc_task_follow(event->process, task, member->fork, LDC_EDGE_SEQUENCE);
    }
    member->has_chunk = true;
}
