// Follows LTTng's sessions: loads the provider at the first traced call, describes the process to
// each new session, and writes the end marker.
#pragma once

#include "preload/core/recorder.h"

// Points to the provider's `sessions`, whose value changes whenever a session starts or stops.
extern _Atomic(const int *) session_state;

// Turns the recorder on or off to match the sessions. The first call also reads the settings.
void session_update(void);

static inline bool session_has_changed(void)
{
    return __atomic_load_n(session_state, __ATOMIC_RELAXED) !=
           atomic_load_explicit(&recorder.known_sessions, memory_order_acquire);
}

// Comes before an event that is no part of a call.
static inline void session_follow(void)
{
    if (__builtin_expect(session_has_changed(), 0))
        session_update();
}

// The first step of every traced call, of any interface.
static inline void session_count_call(void)
{
    session_follow();
    struct thread *thread = recorder_thread();
    RECORDER_STEP(thread->calls);
}

// Writes the end marker, if this process has written anything. It first lets other threads finish
// the event that they are writing, since LTTng would lose the events around a half-written one.
// Those threads are then held at their next traced call.
void session_end(enum trace_ending_kind how);

// Lets the held threads go on, where the process has not ended after all. Keeps errno.
void session_resume(void);

// Has `function` run once, at the process's first traced call, after the settings are read. A
// constructor would be too late: another library's constructor may make that call before ours run.
#define AT_FIRST_CALL(function)                                                                   \
    __attribute__((used, section("ldchecker_first_call"))) static void (*const function##_entry)( \
        void) = function
