// Writes the events of the OMPT tool.
#include "preload/openmp/events.h"

#include "preload/core/budget.h"
#include "preload/core/settings.h"
#include "preload/core/sites.h"
#include "preload/process/session.h"

#include <errno.h>
#include <pthread.h>

// libomp restarts in a forked child, and calls the tool, before the recorder has learned of the
// fork. Those callbacks are not recorded.
static _Thread_local bool is_forking;

static void begin_fork(void)
{
    is_forking = true;
}

static void end_fork(void)
{
    is_forking = false;
}

void openmp_watch_forks(void)
{
    pthread_atfork(begin_fork, end_fork, end_fork);
}

bool openmp_enter(const void *site)
{
    if (is_forking)
        return false;
    session_count_call();
    if (recorder_is_on() && site)
        sites_find(site);
    return recorder_is_on();
}

void openmp_write(enum trace_function function, const void *site, struct trace_list arguments)
{
    int saved_errno = errno;
    if (openmp_enter(site))
        EMIT(call, .function = function, .site = WORD(site), .arguments = arguments);
    errno = saved_errno;
}

void operation_begin(struct operation *operation, enum trace_function function, const void *site)
{
    openmp_enter(site);
    *operation = (struct operation){
        .function = function, .site = site, .began = settings.timing ? budget_now() : 0};
}

void operation_write_times(const struct operation *operation)
{
    if (!settings.timing)
        return;
    uint64_t now = budget_now();
    EMIT(timed, .call = operation->seq, .begin = operation->began,
         .duration = now - operation->began);
    EMIT(executed, .call_tid = recorder_thread()->writer.tid, .call = operation->seq,
         .queued = operation->began, .start = operation->began, .end = now);
}
