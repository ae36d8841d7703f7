// The slow paths of writing events: the first call, a new thread, a new session, fork and exit.
#include "preload/core/recorder.h"

#include "preload/core/debug.h"
#include "preload/core/isolation.h"
#include "preload/core/lock.h"
#include "preload/core/rank.h"
#include "preload/core/registry.h"
#include "preload/core/settings.h"
#include "preload/core/sites.h"
#include "preload/core/stacks.h"
#include "preload/core/status.h"
#include "preload/process/descriptors.h"
#include "preload/process/lttng_ust.h"
#include "preload/process/python.h"

#include <dlfcn.h>
#include <limits.h>
#include <linux/membarrier.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

// `sessions` never holds this, so the next call takes the slow path.
enum { LOOK_AGAIN = -1 };

// At the end, a thread may have left an event by a long jump, and an exit handler may wait for one
// that is held. So neither wait is endless.
enum { WRITER_PATIENCE_MILLISECONDS = 500, HOLD_MILLISECONDS = 2000 };

static const int no_sessions = 0;

struct recorder recorder = {.sessions = &no_sessions, .known_sessions = LOOK_AGAIN};
_Thread_local struct thread *recorder_self;

static lock_t lock;
static _Atomic(struct thread *) threads;
static pthread_key_t thread_key;
static pthread_once_t prepared = PTHREAD_ONCE_INIT;
static pid_t described_pid;
static bool missed_calls; // the trace lacks calls that this process or its parent made
static bool forked;
static _Atomic(struct thread *) ending_thread;
static int sessions_before_end;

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
        // Shared numbers read as lost events, which is near the truth with no memory left.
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

static void start_over_in_child(void)
{
    lock_generation++;
    recorder_self = NULL;
    pthread_setspecific(thread_key, NULL);
    for (struct thread *thread = atomic_load(&threads); thread; thread = thread->next)
        *thread = (struct thread){.next = thread->next};
    atomic_store(&recorder.on, false);
    atomic_store(&recorder.known_sessions, LOOK_AGAIN);
    ending_thread = NULL;
    forked = missed_calls = true;
}

static void prepare(void)
{
    settings_read();
    descriptors_prepare();
    pthread_key_create(&thread_key, retire_thread);
    pthread_atfork(NULL, NULL, start_over_in_child);
}

const char *recorder_path(void)
{
    Dl_info self;
    return dladdr(&recorder, &self) ? self.dli_fname : "";
}

static char own_directory[PATH_MAX];

// A relative path means something only until the program changes its directory.
__attribute__((constructor)) static void find_own_directory(void)
{
    ISOLATED;
    if (!*own_directory && realpath(recorder_path(), own_directory))
        *strrchr(own_directory, '/') = '\0';
}

const char *recorder_directory(void)
{
    find_own_directory();
    return own_directory;
}

static void end_at_exit(int status, void *unused)
{
    (void)status, (void)unused;
    recorder_end(TRACE_ending_exit);
}

// Other libraries' destructors come after this one, and may make calls. An exit handler that is
// added now runs after them all.
__attribute__((destructor)) static void await_destructors(void)
{
    on_exit(end_at_exit, NULL);
}

// The count lets a reader tell that a process is missing from the trace.
static struct trace_provider *join_recording(void)
{
    static _Atomic pid_t counted_pid;
    if (!recorder.provider && rank_is_left_out())
        return NULL;
    struct trace_status *status = status_page();
    if (status && atomic_exchange(&counted_pid, getpid()) != getpid())
        status->processes++;
    if (status_is_halted())
        return NULL;
    return recorder.provider ? recorder.provider : lttng_ust_load();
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
}

void recorder_restate(void)
{
    recorder.restatements++;
    describe_process(true);
    sites_restate();
    stacks_restate();
    python_restate();
    registry_restate();
}

void recorder_tell_ring(struct thread *thread)
{
    // Locks may be held here, so restating or stopping is left to the next call.
    if (ring_advance(thread->bytes) || status_is_halted())
        atomic_store(&recorder.known_sessions, LOOK_AGAIN);
    thread->bytes = 0;
}

static bool is_only_thread(void)
{
    for (const struct thread *thread = atomic_load(&threads); thread; thread = thread->next) {
        if (thread != recorder_self && thread->in_use)
            return false;
    }
    return true;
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
    // The other half of recorder_is_still_off().
    if (turns_on && missed_calls && !is_only_thread())
        syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL, 0, 0);
    ring_begin_description();
    if (on && missed_calls)
        recorder_restate();
    else if (on)
        describe_process(false);
    ring_end_description();
    missed_calls = true;
    atomic_store(&recorder.known_sessions, sessions && !on ? LOOK_AGAIN : sessions);
}

static void sleep_a_millisecond(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

void recorder_follow_sessions(void)
{
    ISOLATED;
    if (ending_thread && ending_thread == recorder_self)
        return;
    for (int waited = 0; ending_thread && waited < HOLD_MILLISECONDS; waited++)
        sleep_a_millisecond();
    recorder_resume();
    pthread_once(&prepared, prepare);
    struct trace_provider *provider = join_recording();

    lock_take(&lock);
    if (provider && forked)
        lttng_ust_rejoin(provider);
    forked = false;
    recorder.provider = provider ? provider : recorder.provider;
    recorder.sessions = provider ? provider->sessions : &no_sessions;
    if (__atomic_load_n(recorder.sessions, __ATOMIC_ACQUIRE) !=
        atomic_load(&recorder.known_sessions))
        join_sessions(provider);
    lock_drop(&lock);
}

static bool is_another_writing(void)
{
    for (const struct thread *thread = atomic_load(&threads); thread; thread = thread->next) {
        if (thread != recorder_self && __atomic_load_n(&thread->written, __ATOMIC_RELAXED) !=
                                           __atomic_load_n(&thread->events, __ATOMIC_RELAXED))
            return true;
    }
    return false;
}

static void hold_other_threads(void)
{
    if (is_only_thread() || atomic_exchange(&ending_thread, recorder_thread()))
        return;
    sessions_before_end = atomic_exchange(&recorder.known_sessions, LOOK_AGAIN);
    for (int waited = 0; waited < WRITER_PATIENCE_MILLISECONDS && is_another_writing(); waited++)
        sleep_a_millisecond();
}

void recorder_resume(void)
{
    if (described_pid == getpid() && atomic_exchange(&ending_thread, NULL))
        atomic_store(&recorder.known_sessions, sessions_before_end);
}

void recorder_end(enum trace_ending_kind how)
{
    // The child of a vfork shares this memory, and is another process.
    if (!recorder_is_on() || described_pid != getpid())
        return;
    ISOLATED;
    hold_other_threads();
    uint64_t calls = 0, events = 0;
    for (const struct thread *thread = atomic_load(&threads); thread; thread = thread->next) {
        calls += __atomic_load_n(&thread->calls, __ATOMIC_RELAXED);
        events += __atomic_load_n(&thread->events, __ATOMIC_RELAXED);
    }
    EMIT(end, .how = how, .calls = calls, .events = events);
}
