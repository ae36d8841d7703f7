// Writes events: loads the provider, follows LTTng sessions, and numbers each thread's events.
#pragma once

#include "preload/core/ring.h"
#include "tracepoints/provider.h"

#include <stdatomic.h>
#include <stddef.h>

#define EXPORT __attribute__((visibility("default")))
#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define WORD(value) ((uint64_t)(uintptr_t)(value))

// One thread's counters. It outlives the thread, and then serves another.
struct thread {
    _Alignas(64) struct trace_writer writer;
    uint64_t calls, events;
    uint64_t written;       // what `events` was when the last event had been written
    uint64_t bytes;         // that the ring has not been told of
    struct memo *memos;     // of preload/core/lookup_cache.h
    uint64_t waiting_event; // the count of `events` when one last found its ring buffer full
    int waited_milliseconds;
    atomic_bool in_use;
    struct thread *next;
};

struct recorder {
    struct trace_provider *provider;
    const int *sessions;       // the provider's, once it is loaded
    atomic_int known_sessions; // what `sessions` held when the process was last described
    atomic_bool on;
    unsigned restatements;
};

extern struct recorder recorder;
extern _Thread_local struct thread *recorder_self;

struct thread *recorder_adopt_thread(void);
void recorder_follow_sessions(void);
void recorder_tell_ring(struct thread *thread);

// Describes the process and its live objects again, for a reader that missed their making.
void recorder_restate(void);

// Writes the end marker, if this process has written anything. Other threads finish the event that
// they are writing, as LTTng would lose its neighbours with it, and are held at their next call.
void recorder_end(enum trace_ending_kind how);

// Lets them go on, where the process has not ended after all. Keeps errno.
void recorder_resume(void);

// The shim's own file, as the dynamic linker knows it.
const char *recorder_path(void);

// Where that file really lies, with the other parts beside it.
const char *recorder_directory(void);

static inline struct thread *recorder_thread(void)
{
    return recorder_self ? recorder_self : recorder_adopt_thread();
}

static inline bool recorder_is_on(void)
{
    return atomic_load_explicit(&recorder.on, memory_order_relaxed);
}

// If so, whoever turns recording on will see what this thread has stored so far, with no lock.
static inline bool recorder_is_still_off(void)
{
    atomic_signal_fence(memory_order_seq_cst);
    return !recorder_is_on();
}

// The first step of every traced call.
static inline void recorder_count_call(void)
{
    if (__builtin_expect(__atomic_load_n(recorder.sessions, __ATOMIC_RELAXED) !=
                             atomic_load_explicit(&recorder.known_sessions, memory_order_acquire),
                         0))
        recorder_follow_sessions();
    recorder_thread()->calls++;
}

static inline struct trace_writer recorder_next_event(void)
{
    struct thread *thread = recorder_thread();
    struct trace_writer writer = thread->writer;
    thread->writer.seq++;
    thread->events++;
    return writer;
}

static inline void recorder_count_bytes(size_t bytes)
{
    struct thread *thread = recorder_thread();
    __atomic_store_n(&thread->written, thread->events, __ATOMIC_RELAXED);
    thread->bytes += bytes;
    if (thread->bytes >= RING_STEP_BYTES)
        recorder_tell_ring(thread);
}

// EMIT(lent, .handle = 1) writes one event. The fields are evaluated only while tracing is on.
#define EMIT(name, ...)                                                                         \
    do {                                                                                        \
        if (recorder_is_on()) {                                                                 \
            const struct trace_##name emitted_fields = {__VA_ARGS__};                           \
            const struct trace_writer emitted_by = recorder_next_event();                       \
            recorder_count_bytes(recorder.provider->emit_##name(&emitted_by, &emitted_fields)); \
        }                                                                                       \
    } while (0)
