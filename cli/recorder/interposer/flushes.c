// Runs in LTTng's consumer. LTTng writes an open sub-buffer out only by stopping the session, by
// moving the trace to another folder, or by a timer, which would pad a quiet program's trace with a
// page each time. So a thread here does what that timer does, when the recorder asks.
#include "cli/recorder/interposer/flushes.h"

#include <dlfcn.h>
#include <linux/futex.h>
#include <lttng/ust-ctl.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <sys/syscall.h>

#include "tracepoints/status_page.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *streams;
static _Thread_local bool makes_event_streams;

static int compare(const void *left, const void *right)
{
    return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

static void flush(const void *node, VISIT visit, int depth)
{
    (void)depth;
    __typeof__(lttng_ust_ctl_flush_buffer) *flush_buffer;
    *(void **)&flush_buffer = dlsym(RTLD_NEXT, "lttng_ust_ctl_flush_buffer");
    if (visit == postorder || visit == leaf)
        flush_buffer(*(struct lttng_ust_ctl_consumer_stream *const *)node, 1);
}

static void *serve(void *page)
{
    struct trace_status *status = page;
    for (;;) {
        syscall(SYS_futex, &status->flushes_asked, FUTEX_WAIT, status->flushes_done, NULL);
        uint32_t asked = status->flushes_asked;
        pthread_mutex_lock(&lock);
        twalk(streams, flush);
        pthread_mutex_unlock(&lock);
        status->flushes_done = asked;
    }
    return NULL;
}

// The consumer has blocked its own signals by now, and the thread inherits that.
static void start_serving(void)
{
    struct trace_status *status = trace_status_map(getenv("LTTNG_HOME"));
    pthread_t thread;
    if (status && pthread_create(&thread, NULL, serve, status) == 0)
        pthread_detach(thread);
}

void ldc_flushes_begin_channel(bool has_events)
{
    makes_event_streams = has_events;
}

__attribute__((visibility("default"))) struct lttng_ust_ctl_consumer_stream *
lttng_ust_ctl_create_stream(struct lttng_ust_ctl_consumer_channel *channel, int cpu)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    __typeof__(lttng_ust_ctl_create_stream) *create;
    *(void **)&create = dlsym(RTLD_NEXT, "lttng_ust_ctl_create_stream");
    struct lttng_ust_ctl_consumer_stream *stream = create(channel, cpu);
    if (!stream || !makes_event_streams)
        return stream;
    pthread_once(&once, start_serving);
    pthread_mutex_lock(&lock);
    tsearch(stream, &streams, compare);
    pthread_mutex_unlock(&lock);
    return stream;
}

void ldc_flushes_forget(const void *stream)
{
    pthread_mutex_lock(&lock);
    tdelete(stream, &streams, compare);
    pthread_mutex_unlock(&lock);
}
