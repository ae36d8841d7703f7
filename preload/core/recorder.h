// Writes events through the provider, and numbers each thread's events so that a reader sees a gap.
// process/session.h turns the recorder on and off.
#pragma once

#include "preload/core/ring.h"
#include "tracepoints/provider.h"

#include <stdatomic.h>
#include <stddef.h>

#define EXPORT __attribute__((visibility("default")))
#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define WORD(value) ((uint64_t)(uintptr_t)(value))

// One thread's counters. They are never freed: when the thread ends, a later one takes them over.
struct thread {
    _Alignas(64) struct trace_writer writer;
    uint64_t calls, events;
    uint64_t written;              // equals `events`, except while an event is being written
    uint64_t bytes;                // written since the last ring_advance()
    struct cached_lookup *lookups; // see lookup_cache.h
    uint64_t waiting_event;        // the value of `events` when a ring buffer was last found full
    int waited_milliseconds;       // how long that event has waited for room
    atomic_bool in_use;
    struct thread *next;
};

// A value of `known_sessions` that sends the next traced call through session_update().
enum { RECORDER_LOOK_AGAIN = -1 };

struct recorder {
    struct trace_provider *provider; // set once, before `on` first is
    atomic_int known_sessions; // the provider's `*sessions` when the process was last described
    atomic_bool on;
    unsigned restatements; // how often the live objects have been described again
};

extern struct recorder recorder;
extern _Thread_local struct thread *recorder_self; // NULL until the thread first needs it

// Called once, before any thread gets its counters.
void recorder_prepare(void);

// In a forked child: forgets the parent's threads, and turns recording off until the next call.
void recorder_reset_in_child(void);

// The slow paths of recorder_thread() and of recorder_count_bytes().
struct thread *recorder_adopt_thread(void);
void recorder_report_bytes(struct thread *thread);

// Whether no other live thread has made a traced call.
bool recorder_is_only_thread(void);

// Whether another thread is in the middle of writing an event.
bool recorder_is_another_writing(void);

struct recorder_totals {
    uint64_t calls, events;
};

struct recorder_totals recorder_sum_threads(void);

static inline struct thread *recorder_thread(void)
{
    return recorder_self ? recorder_self : recorder_adopt_thread();
}

static inline bool recorder_is_on(void)
{
    return atomic_load_explicit(&recorder.on, memory_order_relaxed);
}

// For a thread that has changed an object without its lock, while recording was off. If this
// returns true, the thread that later turns recording on is sure to see the change.
static inline bool recorder_is_still_off(void)
{
    atomic_signal_fence(memory_order_seq_cst);
    return !recorder_is_on();
}

// Steps a counter that only this thread writes, and that another may read when it ends the process.
#define RECORDER_STEP(counter) __atomic_store_n(&(counter), (counter) + 1, __ATOMIC_RELAXED)

static inline struct trace_writer recorder_next_event(void)
{
    struct thread *thread = recorder_thread();
    struct trace_writer writer = thread->writer;
    thread->writer.seq++;
    RECORDER_STEP(thread->events);
    return writer;
}

static inline void recorder_count_bytes(size_t bytes)
{
    struct thread *thread = recorder_thread();
    __atomic_store_n(&thread->written, thread->events, __ATOMIC_RELAXED);
    thread->bytes += bytes;
    if (thread->bytes >= RING_STEP_BYTES)
        recorder_report_bytes(thread);
}

// Writes one event, from a struct of its fields. That is evaluated only while tracing is on.
#define EMIT_FIELDS(name, fields)                                                              \
    do {                                                                                       \
        if (recorder_is_on()) {                                                                \
            const struct trace_##name *emitted_fields = &(fields);                             \
            const struct trace_writer emitted_by = recorder_next_event();                      \
            recorder_count_bytes(recorder.provider->emit_##name(&emitted_by, emitted_fields)); \
        }                                                                                      \
    } while (0)

// The same from the fields themselves, as in EMIT(lent, .handle = 1).
#define EMIT(name, ...) EMIT_FIELDS(name, ((const struct trace_##name){__VA_ARGS__}))
