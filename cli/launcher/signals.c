// Passes signals on to the program, and stops and dies as it does.
#include "cli/launcher/signals.h"

#include <poll.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/common/errors.h"
#include "cli/common/installation.h"
#include "cli/common/scratch.h"
#include "cli/launcher/witness/protocol.h"
#include "cli/verbs/verbs.h"

static sigset_t all_signals(void)
{
    sigset_t set;
    sigfillset(&set);
    return set;
}

static sigset_t only(int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

static void drop_pending(const sigset_t *set)
{
    while (sigtimedwait(set, NULL, &(struct timespec){0}) > 0)
        continue;
}

LdcSignals ldc_signals_hold(void)
{
    LdcSignals signals = {0};
    sigset_t all = all_signals();
    sigprocmask(SIG_BLOCK, &all, &signals.mask);
    // While SIGCHLD is ignored, children leave no status to wait for.
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &signals.on_child);
    return signals;
}

// GLib's spawning would unblock the signals.
bool ldc_signals_start_witness(LdcSignals *signals, GError **error)
{
    g_autofree char *path = ldc_layout_find(LDC_PART_WITNESS, error);
    int ends[2];
    if (!path)
        return false;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return ldc_fail_errno(error, "cannot start '%s'", path);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDIN_FILENO + 1);
    int failure = posix_spawn(&signals->witness, path, &actions, NULL,
                              (char *[]){LDC_PART_WITNESS, NULL}, (char *[]){NULL});
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    signals->line = ends[0];
    errno = failure;
    return !failure || ldc_fail_errno(error, "cannot start '%s'", path);
}

static void stop_witness(LdcSignals *signals)
{
    if (!signals->witness)
        return;
    close(signals->line);
    kill(signals->witness, SIGKILL);
    waitpid(signals->witness, NULL, 0);
    signals->witness = 0;
}

static bool ask_witness(const LdcSignals *signals, LdcWitnessRequest request)
{
    return send(signals->line, &request, sizeof request, MSG_NOSIGNAL) == sizeof request;
}

// Linux signals a group's newest member first, so the witness has had its copy by now.
static bool was_sent_to_group(const LdcSignals *signals, int number)
{
    enum { POLL_MILLISECONDS = 20 };
    if (!ask_witness(signals, (LdcWitnessRequest){.signal = number}))
        return false;
    // The group may have been stopped, and only ldchecker continued.
    for (struct pollfd answer = {signals->line, POLLIN, 0};
         poll(&answer, 1, POLL_MILLISECONDS) == 0;) {
        siginfo_t stop = {0};
        if (waitid(P_PID, (id_t)signals->witness, &stop, WSTOPPED | WNOHANG) == 0 && stop.si_pid)
            kill(signals->witness, SIGCONT);
    }
    bool was_pending;
    return recv(signals->line, &was_pending, 1, 0) == 1 && was_pending;
}

// What the kernel tells ldchecker of its own children and writes, and what the program sends to
// its parent, is not for the program.
static bool is_from_outside(const LdcSignals *signals, const siginfo_t *signal, GPid program)
{
    if (signal->si_code > 0)
        return signal->si_signo != SIGCHLD;
    return signal->si_pid != program && signal->si_pid != getpid() &&
           signal->si_pid != signals->witness;
}

static void pass_on(const siginfo_t *signal, GPid program)
{
    if (signal->si_code == SI_QUEUE)
        sigqueue(program, signal->si_signo, signal->si_value);
    else
        kill(program, signal->si_signo);
}

static void act_by_default(int number)
{
    sigset_t set = only(number);
    struct sigaction former;
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, &former);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    sigprocmask(SIG_BLOCK, &set, NULL);
    sigaction(number, &former, NULL);
}

// A shell takes the job for stopped only once ldchecker is.
static void stop_with(const LdcSignals *signals, GPid program, int number)
{
    if (ask_witness(signals, (LdcWitnessRequest){.stopped = program}))
        act_by_default(number);
}

int ldc_signals_wait(LdcSignals *signals, GPid program, sigset_t early)
{
    sigset_t all = all_signals();
    int status = 0, stop = 0;
    for (pid_t changed;
         (changed = waitpid(program, &status, WNOHANG | WUNTRACED | WCONTINUED)) >= 0;) {
        if (changed && (WIFEXITED(status) || WIFSIGNALED(status)))
            break;
        if (changed)
            stop = WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
        // What is pending is passed on first, as it may continue the program.
        siginfo_t signal;
        int number = sigtimedwait(&all, &signal, stop ? &(struct timespec){0} : NULL);
        if (number < 0) {
            if (stop)
                stop_with(signals, program, stop);
            stop = 0;
            continue;
        }
        bool program_has_it = was_sent_to_group(signals, number) && getpgid(program) == getpgrp() &&
                              !sigismember(&early, number);
        sigdelset(&early, number);
        sigaddset(&signals->received, number);
        if (is_from_outside(signals, &signal, program) && !program_has_it)
            pass_on(&signal, program);
    }
    // What has ended the program may have been sent to the group, and not been looked at yet.
    for (int number; (number = sigtimedwait(&all, NULL, &(struct timespec){0})) > 0;)
        sigaddset(&signals->received, number);
    stop_witness(signals);
    return status;
}

// SIGCHLD stays at its default, as checking has children of its own.
void ldc_signals_release(LdcSignals *signals)
{
    stop_witness(signals);
    sigset_t late = all_signals();
    // Ctrl-C must still end a script's loop, unless this is the second copy that `timeout` sends.
    if (!sigismember(&signals->received, SIGINT))
        sigdelset(&late, SIGINT);
    drop_pending(&late);
    sigprocmask(SIG_SETMASK, &signals->mask, NULL);
}

void ldc_die_of(int number)
{
    fflush(NULL);
    ldc_scratch_remove();
    // Unlike a limit of 0, this also holds where dumps go to a program.
    prctl(PR_SET_DUMPABLE, 0);
    act_by_default(number);
    // The first process of a container cannot signal itself.
    _exit(LDC_EXIT_SIGNALLED + number);
}
