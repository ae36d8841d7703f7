// Runs in LTTng's consumer. LTTng writes an open sub-buffer out only by stopping the session, by
// moving the trace to another folder, or by a timer, which would pad a quiet program's trace with a
// page each time. So a thread here does what that timer does, when it is asked, and tells once
// the sub-buffers are in the files.
#include "cli/recorder/interposer/flushes.h"

#include <dlfcn.h>
#include <lttng/ust-ctl.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "cli/recorder/interposer/ring_layout.h"
#include "tracepoints/status_page.h"

enum { FIRST_PAUSE_NS = 1000000, LONGEST_PAUSE_NS = 64000000 };

typedef struct Watched {
    struct lttng_ust_ctl_consumer_stream *stream;
    uint64_t goal; // the position in its ring up to which the latest flush wants it written
    struct Watched *next;
} Watched;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Watched *streams;
static _Thread_local bool makes_event_streams;

// A new ring holds a packet's header already, which is no reason to write it.
static uint64_t end_of_open_sub_buffer(const Ring *ring)
{
    uint64_t produced = word_at(ring, ring->offset.produced), size = ring->sub_buffer_size;
    return produced <= sizeof(LdcPacketHeader) ? 0 : (produced + size - 1) / size * size;
}

static void flush_all(void)
{
    __typeof__(lttng_ust_ctl_flush_buffer) *flush_buffer;
    *(void **)&flush_buffer = dlsym(RTLD_NEXT, "lttng_ust_ctl_flush_buffer");
    pthread_mutex_lock(&lock);
    for (Watched *watched = streams; watched; watched = watched->next) {
        const Ring *ring = ring_of(watched->stream);
        watched->goal = ring ? end_of_open_sub_buffer(ring) : UINT64_MAX;
        if (watched->goal)
            flush_buffer(watched->stream, 1);
    }
    pthread_mutex_unlock(&lock);
}

// The consumer gives a sub-buffer back to its ring only after it has written it.
static bool is_all_written(void)
{
    bool is_written = true;
    pthread_mutex_lock(&lock);
    for (const Watched *watched = streams; is_written && watched; watched = watched->next) {
        const Ring *ring = ring_of(watched->stream);
        is_written = ring && word_at(ring, ring->offset.consumed) >= watched->goal;
    }
    pthread_mutex_unlock(&lock);
    return is_written;
}

// A thread that is stopped in the middle of an event holds its sub-buffer back for as long.
static bool await_writing(const struct trace_status *status)
{
    for (long pause = FIRST_PAUSE_NS; !is_all_written();) {
        if (status->flushes_asked != status->flushes_done)
            return false;
        nanosleep(&(struct timespec){.tv_nsec = pause}, NULL);
        pause *= pause < LONGEST_PAUSE_NS ? 2 : 1;
    }
    return true;
}

static void *serve(void *page)
{
    struct trace_status *status = page;
    for (;;) {
        syscall(SYS_futex, &status->flushes_asked, FUTEX_WAIT, status->flushes_done, NULL);
        uint32_t asked = status->flushes_asked;
        struct timespec now;
        clock_gettime(CLOCK_MONOTONIC, &now);
        flush_all();
        status->flushes_done = asked;
        if (await_writing(status))
            status->written_until = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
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
    Watched *watched = malloc(sizeof *watched);
    // A stream that is not flushed would make `written_until` untrue.
    if (!watched)
        abort();
    pthread_mutex_lock(&lock);
    *watched = (Watched){.stream = stream, .next = streams};
    streams = watched;
    pthread_mutex_unlock(&lock);
    return stream;
}

void ldc_flushes_forget(const void *stream)
{
    pthread_mutex_lock(&lock);
    Watched **link = &streams;
    while (*link && (*link)->stream != stream)
        link = &(*link)->next;
    Watched *watched = *link;
    if (watched)
        *link = watched->next;
    free(watched);
    pthread_mutex_unlock(&lock);
}
