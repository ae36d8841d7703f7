// Keeps each queue's events until they are complete, and maps their times to the host's clock.
#include "preload/opencl/timing/timing.h"

#include "preload/core/budget.h"
#include "preload/core/lock.h"
#include "preload/opencl/calls/progress.h"
#include "preload/opencl/calls/queues.h"
#include "preload/opencl/driver.h"

#include <stdlib.h>
#include <utlist.h>

enum {
    COLLECT_EVERY = 1024,  // commands, for a program that never waits
    MAX_OVERTAKEN = 64,    // unfinished commands that timing_collect() looks past
    MAX_PENDING = 1 << 20, // of one queue
};

struct pending {
    cl_event event;
    uint32_t tid, seq;
    uint64_t called, returned; // the command was queued between these two
    struct pending *prev, *next;
};

struct timer {
    cl_command_queue queue;
    struct pending *pending;
    size_t count;
    bool in_order, has_offset;
    uint64_t offset; // the host's clock less the device's
    struct timer *prev, *next;
};

static lock_t lock;
static struct timer *timers;
static atomic_size_t in_flight;

void timing_open(cl_command_queue queue, bool in_order)
{
    struct timer *timer = calloc(1, sizeof *timer);
    if (!timer)
        return;
    timer->queue = queue;
    timer->in_order = in_order;
    lock_take(&lock);
    DL_PREPEND(timers, timer);
    lock_drop(&lock);
}

// With no lock held: releasing an event may run a destructor callback of the program's.
static void free_all(struct pending *list)
{
    for (struct pending *pending = list, *next; pending; pending = next) {
        next = pending->next;
        DRIVER.clReleaseEvent(pending->event);
        free(pending);
        in_flight--;
    }
}

// Commands that are still running get no times.
static void close_timer(struct queue *released)
{
    const void *queue = released->object.handle;
    timing_collect();
    struct timer *timer;
    lock_take(&lock);
    DL_SEARCH_SCALAR(timers, timer, queue, queue);
    if (timer)
        DL_DELETE(timers, timer);
    lock_drop(&lock);
    if (timer)
        free_all(timer->pending);
    free(timer);
}

static void add_command(const struct call *call, cl_command_queue queue, cl_event event,
                        bool is_own)
{
    if (!is_own)
        DRIVER.clRetainEvent(event);
    if (call->recorded && (call->function == TRACE_FUNCTION_clEnqueueNDRangeKernel ||
                           call->function == TRACE_FUNCTION_clEnqueueTask))
        progress_watch(event, recorder_thread()->writer.tid, call->seq);
    struct pending *pending = call->recorded ? malloc(sizeof *pending) : NULL;
    struct timer *timer = NULL;
    lock_take(&lock);
    if (pending)
        DL_SEARCH_SCALAR(timers, timer, queue, queue);
    size_t count = timer && timer->count < MAX_PENDING ? ++timer->count : 0;
    if (count) {
        *pending = (struct pending){.event = event,
                                    .tid = recorder_thread()->writer.tid,
                                    .seq = call->seq,
                                    .called = call->began,
                                    .returned = call->began + call->duration};
        DL_APPEND(timer->pending, pending);
        in_flight++;
    }
    lock_drop(&lock);
    if (!count) {
        free(pending);
        DRIVER.clReleaseEvent(event);
    } else if (count % COLLECT_EVERY == 0) {
        timing_collect();
    }
}

bool timing_holds(cl_event event)
{
    const struct pending *pending = NULL;
    lock_take(&lock);
    for (const struct timer *timer = timers; timer && !pending; timer = timer->next)
        DL_SEARCH_SCALAR(timer->pending, pending, event, event);
    lock_drop(&lock);
    return pending != NULL;
}

static bool is_later(uint64_t time, uint64_t other)
{
    return (int64_t)(time - other) > 0;
}

// Estimates the offset between the clocks. It changes only as far as it must for this command to
// have been queued during its call, and to have ended by now. So it follows a drifting clock, and
// yet keeps the distances between commands.
static void adjust(struct timer *timer, const struct pending *pending, cl_ulong queued,
                   cl_ulong end)
{
    uint64_t now = budget_now();
    if (is_later(queued + timer->offset, pending->returned))
        timer->offset = pending->returned - queued;
    if (!timer->has_offset || is_later(pending->called, queued + timer->offset))
        timer->offset = pending->called - queued;
    if (is_later(end + timer->offset, now))
        timer->offset = now - end;
    timer->has_offset = true;
}

static void write_times(struct timer *timer, const struct pending *pending)
{
    cl_ulong queued, start, end;
#define QUERY(name, time) \
    DRIVER.clGetEventProfilingInfo(pending->event, name, sizeof(time), &(time), NULL)
    if (QUERY(CL_PROFILING_COMMAND_QUEUED, queued) || QUERY(CL_PROFILING_COMMAND_START, start) ||
        QUERY(CL_PROFILING_COMMAND_END, end) || !queued || !start || end < start)
        return;
#undef QUERY
    queued = queued < start ? queued : start;
    adjust(timer, pending, queued, end);
    EMIT(executed, .call_tid = pending->tid, .call = pending->seq, .queued = queued + timer->offset,
         .start = start + timer->offset, .end = end + timer->offset);
}

static void collect_locked(struct timer *timer, struct pending **ended)
{
    size_t overtaken = 0;
    for (struct pending *pending = timer->pending, *next; pending && overtaken < MAX_OVERTAKEN;
         pending = next) {
        next = pending->next;
        cl_int status = CL_INVALID_EVENT;
        DRIVER.clGetEventInfo(pending->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status,
                              &status, NULL);
        if (status > CL_COMPLETE) {
            overtaken += timer->in_order ? MAX_OVERTAKEN : 1;
            continue;
        }
        if (status == CL_COMPLETE)
            write_times(timer, pending);
        DL_DELETE(timer->pending, pending);
        timer->count--;
        LL_PREPEND(*ended, pending);
    }
}

void timing_collect(void)
{
    if (!atomic_load_explicit(&in_flight, memory_order_relaxed))
        return;
    struct pending *ended = NULL;
    bool was_own = call_is_own;
    call_is_own = true;
    lock_take(&lock);
    for (struct timer *timer = timers; timer; timer = timer->next)
        collect_locked(timer, &ended);
    lock_drop(&lock);
    call_is_own = was_own;
    free_all(ended);
}

// A reader takes a successful clGetEventProfilingInfo to mean that the command is complete. So the
// command's times must be in the trace before that call is.
static void collect_before_query(const struct call *call)
{
    if (call->function == TRACE_FUNCTION_clGetEventProfilingInfo)
        timing_collect();
}

void timing_attach(void)
{
    hooks.wraps_driver = hooks.times_calls = true;
    hooks.take_event = add_command;
    HOOKS_ADD(call_begins, collect_before_query);
    HOOKS_ADD(collect, timing_collect);
    HOOKS_ADD(queue_released, close_timer);
}
