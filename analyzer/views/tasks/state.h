// What the files that build the task graph share. A task is a chain of nodes: a new node begins
// wherever an edge enters or leaves the task.
#pragma once

#include "analyzer/views/tasks/graph.h"

// One run of a loop.
typedef struct {
    LdcConstruct *construct;
    uint64_t number, threads, slowest_thread;
} LdcLoopRun;

typedef struct LdcTaskGroup LdcTaskGroup;

struct LdcTaskGroup {
    LdcTaskGroup *outer;
    const LdcLocation *location;
    // Here and below, `ended` lists the last nodes of finished tasks, which a later wait will
    // follow. NULL is an empty list.
    GArray *ended;
};

typedef struct LdcTask LdcTask;

// One run of a parallel region.
typedef struct {
    LdcTask *encountering;
    LdcConstruct *construct; // NULL for a team of the runtime's own
    uint64_t threads;
    guint fork, barrier;
    // Kept apart from `barrier`, since a cancelled thread skips all barriers but this one.
    guint last_barrier;
    uint64_t barriers_begun, barriers_ended;
    GArray *ended;
    GPtrArray *loops; // of LdcLoopRun; may be NULL
    bool has_ended;
} LdcTeam;

// What only an implicit task has.
typedef struct {
    uint64_t barriers, loops; // that it has met
    guint barrier;
    LdcConstruct *construct; // the worksharing that it is in, or NULL
    LdcLoopRun *run;         // NULL in `single`
    guint fork;
    GArray *ended;
    uint64_t time; // of the current chunk
    bool has_chunk;
} LdcMember;

typedef struct LdcSiblings LdcSiblings;

struct LdcTask {
    uint64_t number, time;
    LdcTask *parent;
    LdcTeam *team;
    LdcTaskGroup *group;
    LdcConstruct *construct; // NULL where its own time is not work
    LdcMember *member;       // NULL for an explicit task
    LdcLoopRun *run;         // the taskloop that made it
    LdcLoopRun *taskloop;    // whose tasks it is making
    LdcSiblings *children;   // their dependences; may be NULL
    GArray *ended;
    const LdcTask *successor; // the latest that depends on it
    const char *label;        // of the location of a wait
    guint first, node;        // `node` is its latest
    bool is_waiting, is_finished, is_serial, is_final;
    bool holds_parent; // it is undeferred
    bool is_wait;      // it only stands for its parent's wait for dependences
    bool has_chunk, is_splitter;
    bool awaits_target; // it will take the source line of the target construct within it
};

typedef struct {
    uint64_t variable, type;
} LdcDependence;

typedef struct {
    uint32_t tid;
    LdcTask *task; // may be NULL
    int64_t since;
    uint64_t trust;
    LdcStretch stretch; // held while it may grow; has no construct where there is none

    LdcTeam *forked;  // whose first implicit task is next
    LdcTask *created; // whose dependences are still coming
    GArray *dependences;
    LdcTask *waited; // the wait for dependences that ended with the thread's last event
} LdcTaskThread;

typedef struct {
    LdcTaskGraph *graph;
    const LdcProcess *process;
    GHashTable *tasks, *teams, *threads; // by number
    GPtrArray *groups, *runs;
    GHashTable *shares; // a run and a thread to its time
    GArray *links;      // of LdcTaskLink
} LdcTaskProcess;

// An edge from the last node of a task that may still be running.
typedef struct {
    const LdcTask *from;
    guint to;
} LdcTaskLink;

// An event, and where it happened.
typedef struct {
    LdcTaskProcess *process;
    LdcTaskThread *thread;
    const LdcLocation *location;
    LdcWords words;
} LdcTaskEvent;

// nodes.c
LdcConstruct *ldc_construct_of(LdcTaskGraph *graph, const char *name, const LdcLocation *location);
LdcTask *ldc_task_of(LdcTaskProcess *process, uint64_t number);
LdcTask *ldc_task_add(LdcTaskProcess *process, uint64_t number); // NULL if it exists
LdcConstruct *ldc_task_construct(const LdcTask *task);           // of what it does now
guint ldc_task_add_junction(LdcTaskProcess *process, const char *name, const LdcLocation *location);
void ldc_task_join(LdcTaskProcess *process, guint from, guint to, LdcWorkEdgeKind kind);
// Gives the task a new node that follows `from`.
void ldc_task_follow(LdcTaskProcess *process, LdcTask *task, guint from, LdcWorkEdgeKind kind);
void ldc_task_note_end(GArray **ended, guint node);
// Also empties the list.
void ldc_task_join_all(LdcTaskProcess *process, GArray **ended, guint to, LdcWorkEdgeKind kind);
void ldc_task_end_stretch(LdcTaskProcess *process, LdcTaskThread *thread);

// explicit.c
void ldc_on_task_create(const LdcTaskEvent *event);
void ldc_on_task_depend(const LdcTaskEvent *event);
void ldc_on_task_schedule(const LdcTaskEvent *event);
void ldc_name_target_task(LdcTaskProcess *process, const LdcCall *call);

// teams.c
void ldc_on_parallel_begin(const LdcTaskEvent *event);
void ldc_on_parallel_end(const LdcTaskEvent *event);
void ldc_on_implicit_task_begin(const LdcTaskEvent *event);
void ldc_on_implicit_task_end(const LdcTaskEvent *event);
void ldc_on_sync_begin(const LdcTaskEvent *event);
void ldc_on_sync_wait(const LdcTaskEvent *event);
void ldc_on_sync_end(const LdcTaskEvent *event);

// loops.c
void ldc_on_work_begin(const LdcTaskEvent *event);
void ldc_on_work_end(const LdcTaskEvent *event);
void ldc_on_dispatch(const LdcTaskEvent *event);
void ldc_leave_worksharing(const LdcTaskEvent *event, LdcTask *task);
void ldc_loop_add_time(const LdcTaskEvent *event, LdcLoopRun *run, uint64_t time);

// dependences.c
// Joins the task that the thread has just made to the earlier siblings that it depends on.
void ldc_link_dependences(LdcTaskProcess *process, LdcTaskThread *thread);
// Gives the thread the dependences of the parent's latest wait, as those of its new task.
void ldc_reuse_dependences(LdcTaskThread *thread, const LdcTask *parent);
void ldc_siblings_free(LdcSiblings *siblings);

static inline uint64_t ldc_task_threads(const LdcTask *task)
{
    return task->team ? MAX(task->team->threads, 1) : 1;
}
