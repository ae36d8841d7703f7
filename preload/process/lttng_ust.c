// All that the shim knows of LTTng-UST's insides: its registration, its waits, its descriptors and
// its destructors. docs/architecture.md lists the versions that this is known to hold for.
#include "preload/process/lttng_ust.h"

#include "preload/core/budget.h"
#include "preload/core/isolation.h"
#include "preload/core/libraries.h"
#include "preload/core/recorder.h"
#include "preload/core/status.h"
#include "preload/process/descriptors.h"
#include "preload/process/imports.h"
#include "preload/process/last_thread.h"
#include "preload/process/ring_fences.h"
#include "tracepoints/tracker.h"

#include <dlfcn.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <time.h>

#define LIBRARY "liblttng-ust.so"

enum { THREAD_NAME_BYTES = 16, NANOSECONDS_IN_A_MILLISECOND = 1000000 };

// LTTng makes the next three calls while it writes an event, and each is a cancellation point.

static ssize_t write_isolated(int descriptor, const void *bytes, size_t size)
{
    bool was_isolated = isolation_set(true);
    ssize_t written = write(descriptors_actual_number(descriptor), bytes, size);
    isolation_set(was_isolated);
    return written;
}

static int sigtimedwait_isolated(const sigset_t *set, siginfo_t *info, const struct timespec *time)
{
    bool was_isolated = isolation_set(true);
    int number = sigtimedwait(set, info, time);
    isolation_set(was_isolated);
    return number;
}

// LTTng calls poll() only to sleep until a ring buffer has room. It counts an interrupted sleep as
// a whole one, so this sleeps through signals. Once one event has waited the full time in vain,
// recording is halted and no later event waits.
static int sleep_for_room(struct pollfd *none, nfds_t zero, int milliseconds)
{
    (void)none, (void)zero;
    ISOLATED;
    struct thread *thread = status_page() ? recorder_self : NULL;
    if (thread && status_is_halted())
        return 0;
    uint64_t end = budget_now() + (uint64_t)milliseconds * NANOSECONDS_IN_A_MILLISECOND;
    struct timespec until = {(time_t)(end / 1000000000), (long)(end % 1000000000)};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR) {
    }
    if (!thread)
        return 0;
    if (thread->waiting_event != thread->events)
        thread->waited_milliseconds = 0;
    thread->waiting_event = thread->events;
    thread->waited_milliseconds += milliseconds;
    if (thread->waited_milliseconds >= TRACE_BLOCKING_MILLISECONDS)
        trace_status_halt(status_page(), TRACE_HALT_STALLED);
    return 0;
}

static ssize_t sendmsg_moved(int descriptor, const struct msghdr *message, int flags)
{
    return sendmsg(descriptors_actual_number(descriptor), message, flags);
}

static ssize_t recvmsg_moved(int descriptor, struct msghdr *message, int flags)
{
    return recvmsg(descriptors_actual_number(descriptor), message, flags);
}

static int shutdown_moved(int descriptor, int how)
{
    return shutdown(descriptors_actual_number(descriptor), how);
}

// LTTng cannot be given a descriptor's new number, so its calls are translated from the first move
// on. It makes only these on a descriptor that is set up, and write(), which adapt() has
// redirected.
static bool translate_calls(void)
{
    static const struct import imports[] = {
        {"sendmsg", sendmsg_moved},
        {"recvmsg", recvmsg_moved},
        {"shutdown", shutdown_moved},
        {"close", descriptors_close_for_lttng},
    };
    static bool translated;
    if (!translated)
        translated = imports_redirect(LIBRARY, imports, LENGTH(imports));
    return translated;
}

static void *map_ring(void *address, size_t size, int protection, int flags, int descriptor,
                      off_t offset)
{
    if (status_page() && trace_status_has_lazy_rings(status_page()))
        flags &= ~MAP_POPULATE;
    return mmap(address, size, protection, flags, descriptor, offset);
}

static void redirect_mapping(void)
{
    static atomic_bool is_redirected;
    if (!atomic_exchange(&is_redirected, true))
        imports_redirect(LIBRARY, &(struct import){"mmap", map_ring}, 1);
}

// LTTng maps its rings before dlopen() returns, but not before it has opened a socket.
EXPORT void ldchecker_note_opening(void)
{
    if (status_page() && trace_status_has_lazy_rings(status_page()))
        redirect_mapping();
}

void lttng_ust_prepare(void)
{
    enum { FOR_EACH_RING_BUFFER = 5, FOR_THE_PROCESS = 16 };
    long buffers = status_page() ? status_page()->ring_buffers : sysconf(_SC_NPROCESSORS_CONF);
    descriptors_prepare(FOR_EACH_RING_BUFFER * buffers + FOR_THE_PROCESS, translate_calls);
}

static unsigned ring_buffers;

static int ring_buffer_of_processor(void)
{
    return (int)((unsigned)sched_getcpu() % ring_buffers);
}

static void adapt(void *library)
{
    static const struct import imports[] = {{"write", write_isolated},
                                            {"sigtimedwait", sigtimedwait_isolated},
                                            {"poll", sleep_for_room}};
    imports_redirect(LIBRARY, imports, LENGTH(imports));
    redirect_mapping(); // for forked children
    // LTTng's destructors take 20 ms, during which the program's other threads would run on among
    // destroyed globals. All that they would free, the kernel frees at exit.
    imports_drop_destructors(LIBRARY);
    imports_drop_destructors(TRACE_PROVIDER_FILE);
    int (*override)(int (*)(void)) = dlsym(library, "lttng_ust_getcpu_override");
    ring_buffers = status_page() ? status_page()->ring_buffers : 0;
    if (ring_buffers && override)
        override(ring_buffer_of_processor);
}

struct registration {
    char name[THREAD_NAME_BYTES];
    sigset_t mask;
    uint64_t began;
};

// LTTng names a process's folder by its thread name, its pid and the second. So the name must be
// fit for a folder, and holds the time, or a program that execs itself would overwrite its trace.
// Signals with a handler wait, since LTTng gives up at a system call that one of them interrupts.
static void begin_registration(struct registration *registration)
{
    sigset_t handled;
    sigemptyset(&handled);
    struct sigaction action;
    for (int number = 1; number < NSIG; number++) {
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_DFL)
            sigaddset(&handled, number);
    }
    pthread_sigmask(SIG_BLOCK, &handled, &registration->mask);
    registration->began = budget_now();
    prctl(PR_GET_NAME, registration->name);
    char unique[THREAD_NAME_BYTES];
    snprintf(unique, sizeof unique, "%.11s.%03x", registration->name,
             (unsigned)(registration->began / NANOSECONDS_IN_A_MILLISECOND) & 0xfff);
    for (char *letter = unique; *letter; letter++) {
        bool is_fit = *letter == '.' ? letter > unique : *letter > ' ' && *letter <= '~';
        if (!is_fit || *letter == '/')
            *letter = '_';
    }
    prctl(PR_SET_NAME, unique);
}

static void end_registration(const struct registration *registration,
                             const struct trace_provider *provider)
{
    prctl(PR_SET_NAME, registration->name);
    pthread_sigmask(SIG_SETMASK, &registration->mask, NULL);
    if (provider) {
        last_thread_watch("-ust"); // LTTng ends the names of its threads so
        ring_fences_raise();
    }
    uint64_t waited = (budget_now() - registration->began) / NANOSECONDS_IN_A_MILLISECOND;
    if (status_page() && provider && !*provider->sessions && waited >= TRACE_BLOCKING_MILLISECONDS)
        trace_status_halt(status_page(), TRACE_HALT_STALLED);
}

struct trace_provider *lttng_ust_load(void)
{
    char path[PATH_MAX + sizeof "/" TRACE_PROVIDER_FILE];
    snprintf(path, sizeof path, "%s/" TRACE_PROVIDER_FILE, libraries_shim_directory());
    struct registration registration;
    begin_registration(&registration);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    struct trace_provider *provider = library ? dlsym(library, TRACE_PROVIDER_SYMBOL) : NULL;
    end_registration(&registration, provider);
    if (provider)
        adapt(library);
    else
        fprintf(stderr, "ldchecker: not recording: %s\n", dlerror());
    return provider;
}

void lttng_ust_rejoin(const struct trace_provider *provider)
{
    struct registration registration;
    begin_registration(&registration);
    provider->rejoin();
    end_registration(&registration, provider);
}
