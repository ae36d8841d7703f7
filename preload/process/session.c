// The life of a recording in one process: the first call, a new LTTng session, fork and exit.
#include "preload/process/session.h"

#include "preload/core/debug.h"
#include "preload/core/isolation.h"
#include "preload/core/lock.h"
#include "preload/core/rank.h"
#include "preload/core/registry.h"
#include "preload/core/settings.h"
#include "preload/core/sites.h"
#include "preload/core/stacks.h"
#include "preload/core/status.h"
#include "preload/process/lttng_ust.h"
#include "preload/process/python.h"
#include "preload/process/python_frames.h"
#include "preload/process/scopes.h"

#include <linux/membarrier.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

// Both waits at the end of a process are limited. A thread may have left an event half written by
// longjmp(), and an exit handler may be waiting for a thread that the shim holds back.
enum { WRITER_TIMEOUT_MILLISECONDS = 500, HOLD_MILLISECONDS = 2000 };

// The linker gathers the functions of AT_FIRST_CALL between these two.
#define HIDDEN __attribute__((visibility("hidden")))
extern void (*const __start_ldchecker_first_call[])(void) HIDDEN;
extern void (*const __stop_ldchecker_first_call[])(void) HIDDEN;

static const int no_sessions = 0;
_Atomic(const int *) session_state = &no_sessions;

static lock_t lock;
static pthread_once_t prepared = PTHREAD_ONCE_INIT;
static pid_t described_pid;
static bool missed_calls; // the trace lacks calls that this process or its parent made
static bool forked;
static _Atomic(struct thread *) ending_thread;
static int sessions_before_end;

static void start_over_in_child(void)
{
    lock_generation++;
    recorder_reset_in_child();
    ending_thread = NULL;
    forked = missed_calls = true;
}

static void prepare(void)
{
    settings_read();
    lttng_ust_prepare();
    recorder_prepare();
    python_attach();
    pthread_atfork(NULL, NULL, start_over_in_child);
    for (void (*const *function)(void) = __start_ldchecker_first_call;
         function != __stop_ldchecker_first_call; function++)
        (*function)();
}

static void end_at_exit(int status, void *unused)
{
    (void)status, (void)unused;
    session_end(TRACE_ending_exit);
}

// Other libraries' destructors come after this one, and may make calls. An exit handler that is
// added now runs after them all.
__attribute__((destructor)) static void await_destructors(void)
{
    on_exit(end_at_exit, NULL);
}

// Returns the provider, or NULL where this process is not to record. The status page counts the
// process, which lets a reader tell that a process is missing from the trace.
static struct trace_provider *join_recording(void)
{
    static _Atomic pid_t counted_pid;
    struct trace_provider *loaded = __atomic_load_n(&recorder.provider, __ATOMIC_ACQUIRE);
    if (!loaded && rank_is_left_out())
        return NULL;
    struct trace_status *status = status_page();
    if (status && atomic_exchange(&counted_pid, getpid()) != getpid())
        status->processes++;
    if (status_is_halted())
        return NULL;
    return loaded ? loaded : lttng_ust_load();
}

static void describe_process(bool is_late)
{
    enum trace_restated restated = described_pid == getpid() ? TRACE_RESTATED_AGAIN
                                   : is_late                 ? TRACE_RESTATED_LATE
                                                             : TRACE_RESTATED_NOT;
    described_pid = getpid();
    EMIT(process, .version = TRACE_FORMAT_VERSION, .restated = (uint8_t)restated,
         .parent = (uint32_t)getppid(), .program = program_invocation_name,
         .sample = settings.sample_name);
    rank_describe();
    scopes_describe();
}

// Describes the process and its live objects again, for a reader that missed their creation.
static void restate(void)
{
    recorder.restatements++;
    describe_process(true);
    sites_restate();
    python_frames_restate();
    stacks_restate();
    registry_restate();
}

static void join_sessions(const struct trace_provider *provider)
{
    int sessions = provider ? provider->mark_sessions() : 0;
    bool on = sessions && provider->is_active();
    if (on && !recorder_is_on())
        debug_say(DEBUG_LOG, "recording %s", program_invocation_name);
    else if (!sessions)
        debug_say(DEBUG_WARNINGS, "not recording: no LTTng session wants ldchecker's events");
    // A session that was stopped for a while has missed calls, and a gap in the numbers says so.
    bool turns_on = !atomic_exchange(&recorder.on, on) && on;
    if (turns_on && described_pid == getpid())
        recorder_thread()->writer.seq++;
    // Makes the stores of other threads visible here, as recorder_is_still_off() promises them.
    if (turns_on && missed_calls && !recorder_is_only_thread())
        syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL, 0, 0);
    ring_begin_description();
    if (on && missed_calls)
        restate();
    else if (on)
        describe_process(false);
    ring_end_description();
    missed_calls = true;
    atomic_store(&recorder.known_sessions, sessions && !on ? RECORDER_LOOK_AGAIN : sessions);
}

static void sleep_a_millisecond(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

void session_update(void)
{
    ISOLATED;
    if (ending_thread && ending_thread == recorder_self)
        return;
    for (int waited = 0; ending_thread && waited < HOLD_MILLISECONDS; waited++)
        sleep_a_millisecond();
    session_resume();
    pthread_once(&prepared, prepare);
    struct trace_provider *provider = join_recording();

    lock_take(&lock);
    if (provider && forked)
        lttng_ust_rejoin(provider);
    forked = false;
    if (provider && !recorder.provider)
        __atomic_store_n(&recorder.provider, provider, __ATOMIC_RELEASE);
    session_state = provider ? provider->sessions : &no_sessions;
    if (__atomic_load_n(session_state, __ATOMIC_ACQUIRE) != atomic_load(&recorder.known_sessions))
        join_sessions(provider);
    lock_drop(&lock);
}

static void hold_other_threads(void)
{
    if (recorder_is_only_thread() || atomic_exchange(&ending_thread, recorder_thread()))
        return;
    sessions_before_end = atomic_exchange(&recorder.known_sessions, RECORDER_LOOK_AGAIN);
    for (int waited = 0; waited < WRITER_TIMEOUT_MILLISECONDS && recorder_is_another_writing();
         waited++)
        sleep_a_millisecond();
}

void session_resume(void)
{
    if (described_pid == getpid() && atomic_exchange(&ending_thread, NULL))
        atomic_store(&recorder.known_sessions, sessions_before_end);
}

void session_end(enum trace_ending_kind how)
{
    // The child of a vfork shares this memory, and is another process.
    if (!recorder_is_on() || described_pid != getpid())
        return;
    ISOLATED;
    hold_other_threads();
    struct recorder_totals totals = recorder_sum_threads();
    EMIT(end, .how = how, .calls = totals.calls, .events = totals.events);
}
