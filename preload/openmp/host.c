// Threads, parallel regions, worksharing, tasks and synchronization.
#include "preload/core/settings.h"
#include "preload/openmp/tool.h"
#include "preload/openmp/watch/originals.h"
#include "preload/openmp/watch/region_watch.h"
#include "preload/openmp/watch/target_tasks.h"

static _Atomic uint64_t tasks, regions;

static void on_thread_begin(ompt_thread_t type, ompt_data_t *thread)
{
    (void)thread;
    EMIT_OMPT(thread_begin, NULL, type);
}

static void on_thread_end(ompt_data_t *thread)
{
    (void)thread;
    openmp_write(TRACE_FUNCTION_thread_end, NULL, (struct trace_list){0});
}

static void on_parallel_begin(ompt_data_t *task, const ompt_frame_t *frame, ompt_data_t *region,
                              unsigned threads, int flags, const void *site)
{
    (void)frame;
    region->value = ++regions;
    EMIT_OMPT(parallel_begin, site, region->value, number_of(task), threads, (unsigned)flags);
    if (settings.is_deep && !construct_current()->site)
        originals_forget();
}

static void on_parallel_end(ompt_data_t *region, ompt_data_t *task, int flags, const void *site)
{
    (void)flags;
    EMIT_OMPT(parallel_end, site, number_of(region), number_of(task));
}

static void on_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t *region, ompt_data_t *task,
                             unsigned threads, unsigned index, int flags)
{
    if (endpoint & ompt_scope_begin) {
        task->value = ++tasks;
        EMIT_OMPT(implicit_task_begin, NULL, task->value, number_of(region), threads, index,
                  (unsigned)flags);
    }
    if (endpoint & ompt_scope_end)
        EMIT_OMPT(implicit_task_end, NULL, number_of(task));
    if (!settings.is_deep)
        return;
    target_tasks_note_implicit(endpoint);
    if (endpoint & ompt_scope_begin)
        region_watch_add_thread(index + 1 == threads);
}

static void on_work(ompt_work_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t *region,
                    ompt_data_t *task, uint64_t count, const void *site)
{
    if (endpoint & ompt_scope_begin)
        EMIT_OMPT(work_begin, site, kind, number_of(task), number_of(region), count);
    if (endpoint & ompt_scope_end)
        EMIT_OMPT(work_end, site, kind, number_of(task));
}

static void on_dispatch(ompt_data_t *region, ompt_data_t *task, ompt_dispatch_t kind,
                        ompt_data_t instance)
{
    (void)region;
    const ompt_dispatch_chunk_t *chunk = instance.ptr;
    if (kind == ompt_dispatch_section)
        EMIT_OMPT(dispatch, instance.ptr, kind, number_of(task));
    else if (kind == ompt_dispatch_iteration)
        EMIT_OMPT(dispatch, NULL, kind, number_of(task), instance.value, 1);
    else if (chunk)
        EMIT_OMPT(dispatch, NULL, kind, number_of(task), chunk->start, chunk->iterations);
}

static void on_task_create(ompt_data_t *parent, const ompt_frame_t *frame, ompt_data_t *task,
                           int flags, int has_dependences, const void *site)
{
    (void)frame, (void)has_dependences;
    task->value = ++tasks;
    if (settings.is_deep)
        site = target_tasks_note_creation(task->value, site);
    EMIT_OMPT(task_create, site, task->value, number_of(parent), (unsigned)flags);
}

// The callback for each edge passes over tasks that have finished, so the reader makes the edges.
static void on_dependences(ompt_data_t *task, const ompt_dependence_t *dependences, int count)
{
    for (int i = 0; i < count; i++)
        EMIT_OMPT(task_depend, NULL, number_of(task),
                  dependences[i].variable.value == UINT64_MAX
                      ? ompt_dependence_type_inout_all_memory
                      : dependences[i].dependence_type,
                  dependences[i].variable.value);
    if (settings.is_deep)
        target_tasks_note_dependences(number_of(task), dependences, count);
}

static void on_task_schedule(ompt_data_t *task, ompt_task_status_t status, ompt_data_t *next)
{
    EMIT_OMPT(task_schedule, NULL, number_of(task), status, number_of(next));
    if (settings.is_deep)
        target_tasks_note_schedule(number_of(task), status, number_of(next));
}

static void on_sync_region(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint,
                           ompt_data_t *region, ompt_data_t *task, const void *site)
{
    (void)region;
    if (endpoint & ompt_scope_begin)
        EMIT_OMPT(sync_begin, site, kind, number_of(task));
    if (endpoint & ompt_scope_end)
        EMIT_OMPT(sync_end, site, kind, number_of(task));
    if (settings.is_deep)
        target_tasks_note_wait();
}

// All other regions are one wait from beginning to end.
static void on_sync_region_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint,
                                ompt_data_t *region, ompt_data_t *task, const void *site)
{
    (void)region;
    if (kind == ompt_sync_region_taskgroup && endpoint & ompt_scope_begin)
        EMIT_OMPT(sync_wait, site, kind, number_of(task));
}

void host_start(ompt_set_callback_t set)
{
#define SET(name) set(ompt_callback_##name, (ompt_callback_t)on_##name)
    SET(thread_begin);
    SET(thread_end);
    SET(parallel_begin);
    SET(parallel_end);
    SET(implicit_task);
    SET(work);
    SET(dispatch);
    SET(task_create);
    SET(dependences);
    SET(task_schedule);
    SET(sync_region);
    SET(sync_region_wait);
}
