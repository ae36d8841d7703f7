// Keeps each thread's counters of calls and events.
#include "preload/core/recorder.h"

#include "preload/core/status.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

struct recorder recorder = {.known_sessions = RECORDER_LOOK_AGAIN};
_Thread_local struct thread *recorder_self;

static _Atomic(struct thread *) threads;
static pthread_key_t thread_key;

static void retire_thread(void *thread)
{
    recorder_self = NULL;
    atomic_store(&((struct thread *)thread)->in_use, false);
}

static struct thread *claim_thread(void)
{
    for (struct thread *thread = atomic_load(&threads); thread; thread = thread->next) {
        if (!atomic_exchange(&thread->in_use, true))
            return thread;
    }
    struct thread *thread = aligned_alloc(_Alignof(struct thread), sizeof *thread);
    if (!thread) {
        // Threads that share this one garble its sequence numbers. A reader then reports lost
        // events, which is fair where memory has run out.
        static struct thread spare;
        return &spare;
    }
    *thread = (struct thread){.in_use = true, .next = atomic_load(&threads)};
    while (!atomic_compare_exchange_weak(&threads, &thread->next, thread)) {
    }
    return thread;
}

struct thread *recorder_adopt_thread(void)
{
    struct thread *thread = claim_thread();
    thread->writer = (struct trace_writer){.pid = (uint32_t)getpid(), .tid = (uint32_t)gettid()};
    pthread_setspecific(thread_key, thread);
    return recorder_self = thread;
}

void recorder_prepare(void)
{
    pthread_key_create(&thread_key, retire_thread);
}

void recorder_reset_in_child(void)
{
    recorder_self = NULL;
    pthread_setspecific(thread_key, NULL);
    for (struct thread *thread = atomic_load(&threads); thread; thread = thread->next)
        *thread = (struct thread){.next = thread->next};
    atomic_store(&recorder.on, false);
    atomic_store(&recorder.known_sessions, RECORDER_LOOK_AGAIN);
}

void recorder_report_bytes(struct thread *thread)
{
    // Locks may be held here, so restating or stopping is left to the next call.
    if (ring_advance(thread->bytes) || status_is_halted())
        atomic_store(&recorder.known_sessions, RECORDER_LOOK_AGAIN);
    thread->bytes = 0;
}

bool recorder_is_only_thread(void)
{
    for (const struct thread *thread = atomic_load(&threads); thread; thread = thread->next) {
        if (thread != recorder_self && thread->in_use)
            return false;
    }
    return true;
}

bool recorder_is_another_writing(void)
{
    for (const struct thread *thread = atomic_load(&threads); thread; thread = thread->next) {
        if (thread != recorder_self && __atomic_load_n(&thread->written, __ATOMIC_RELAXED) !=
                                           __atomic_load_n(&thread->events, __ATOMIC_RELAXED))
            return true;
    }
    return false;
}

struct recorder_totals recorder_sum_threads(void)
{
    uint64_t calls = 0, events = 0;
    for (const struct thread *thread = atomic_load(&threads); thread; thread = thread->next) {
        calls += __atomic_load_n(&thread->calls, __ATOMIC_RELAXED);
        events += __atomic_load_n(&thread->events, __ATOMIC_RELAXED);
    }
    return (struct recorder_totals){calls, events};
}
