// Only x86-64 tells a handler whether a fault was a write, so no other processor has watches.
#include "preload/watch/traps.h"

#include "preload/core/isolation.h"
#include "preload/core/recorder.h"
#include "preload/watch/watchpoints.h"

#include <pthread.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static const int signals[] = {SIGSEGV, WATCHPOINT_SIGNAL};

static lock_t installing;
static struct sigaction formers[LENGTH(signals)];
static _Atomic(struct trap_client *) clients;
static _Atomic uint64_t openings;

void traps_lock(lock_t *lock, sigset_t *former)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, former);
    lock_take(lock);
}

void traps_unlock(lock_t *lock, const sigset_t *former)
{
    lock_drop(lock);
    pthread_sigmask(SIG_SETMASK, former, NULL);
}

bool traps_reach_thread(void)
{
    sigset_t blocked;
    return pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0 && !sigismember(&blocked, SIGSEGV);
}

void traps_note_opening(void)
{
    openings++;
}

#ifdef __x86_64__
enum { HAS_TRAPS = true };

static struct trap describe(const siginfo_t *info, const ucontext_t *context)
{
    enum { WRITE_BIT = 2 };
    const greg_t *registers = context->uc_mcontext.gregs;
    return (struct trap){(uintptr_t)registers[REG_RIP], WORD(info->si_addr),
                         registers[REG_ERR] & WRITE_BIT};
}
#else
enum { HAS_TRAPS = false };

static struct trap describe(const siginfo_t *info, const ucontext_t *context)
{
    (void)context;
    return (struct trap){.address = WORD(info->si_addr)};
}
#endif

static bool take_fault(const struct trap *trap)
{
    static _Thread_local uint64_t openings_seen;
    for (const struct trap_client *client = clients; client; client = client->next) {
        if (client->take_fault(trap))
            return true;
    }
    // The page may have been opened since the fault. If not, the instruction faults again.
    uint64_t before = openings_seen;
    openings_seen = openings;
    return openings_seen != before;
}

static bool take(int signal, const siginfo_t *info, const struct trap *trap)
{
    if (signal == SIGSEGV)
        return info->si_code == SEGV_ACCERR && take_fault(trap);
    if (info->si_code < POLL_IN || info->si_code > POLL_HUP)
        return false;
    for (const struct trap_client *client = clients; client; client = client->next) {
        if (client->take_watchpoint)
            client->take_watchpoint(trap);
    }
    return true;
}

static void step_aside(void (*handler)(int, siginfo_t *, void *))
{
    for (const struct trap_client *client = clients; client; client = client->next)
        client->give_up();
    sigset_t mask;
    traps_lock(&installing, &mask);
    for (size_t i = 0; i < LENGTH(signals); i++) {
        struct sigaction action;
        if (sigaction(signals[i], NULL, &action) == 0 && action.sa_sigaction == handler)
            sigaction(signals[i], &formers[i], NULL);
    }
    traps_unlock(&installing, &mask);
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
    ISOLATED;
    struct trap trap = describe(info, context);
    if (take(signal, info, &trap))
        return;
    step_aside(on_signal);
    // A fault comes again by itself.
    if (signal != SIGSEGV || info->si_code <= 0)
        syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), signal, info);
}

void traps_step_aside(int signal)
{
    if (signal == SIGSEGV || signal == WATCHPOINT_SIGNAL)
        step_aside(on_signal);
}

static void reset_in_child(void)
{
    for (const struct trap_client *client = clients; client; client = client->next)
        client->reset_in_child();
}

static bool install(size_t index)
{
    struct sigaction now;
    if (sigaction(signals[index], NULL, &now) != 0)
        return false;
    if (now.sa_sigaction == on_signal)
        return true;
    formers[index] = now;
    // A program that catches the overflow of its stack needs any handler on the other stack.
    struct sigaction action = {.sa_sigaction = on_signal,
                               .sa_flags = SA_SIGINFO | SA_RESTART | (now.sa_flags & SA_ONSTACK)};
    sigfillset(&action.sa_mask);
    return sigaction(signals[index], &action, NULL) == 0;
}

bool traps_prepare(struct trap_client *client)
{
    // ThreadSanitizer puts signals off, and would see the handler's work as the program's.
    if (!HAS_TRAPS || isolation_is_always_needed())
        return false;
    sigset_t mask;
    traps_lock(&installing, &mask);
    const struct trap_client *known = clients;
    bool is_first = !known;
    while (known && known != client)
        known = known->next;
    if (!known) {
        client->next = clients;
        clients = client;
    }
    bool is_ready = install(0) && install(1);
    traps_unlock(&installing, &mask);
    if (is_first)
        pthread_atfork(NULL, NULL, reset_in_child);
    return is_ready;
}
