// Interposes system() and popen(). libc starts their shell internally, with the program's own
// environment. Where that lacks the recording's variables, the shim must supply them.
#include "preload/core/isolation.h"
#include "preload/core/lock.h"
#include "preload/core/recorder.h"
#include "preload/core/status.h"
#include "preload/process/children.h"
#include "preload/process/environment.h"

#include <dlfcn.h>
#include <paths.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SHELL_NOT_RUN = 127 << 8 };

static const int interrupts[] = {SIGINT, SIGQUIT};

// While any thread is in system(), the process ignores those two signals.
static struct {
    lock_t lock;
    unsigned callers;
    struct sigaction former[LENGTH(interrupts)];
} ignoring;

struct shell {
    pid_t process; // 0 once it has been waited for
    sigset_t mask;
};

// Gives the signals that the shell must not ignore.
static sigset_t begin_ignoring(void)
{
    ISOLATED;
    sigset_t restored;
    sigemptyset(&restored);
    lock_take(&ignoring.lock);
    for (size_t i = 0; i < LENGTH(interrupts); i++) {
        if (ignoring.callers == 0)
            sigaction(interrupts[i], &(struct sigaction){.sa_handler = SIG_IGN},
                      &ignoring.former[i]);
        if (ignoring.former[i].sa_handler != SIG_IGN)
            sigaddset(&restored, interrupts[i]);
    }
    ignoring.callers++;
    lock_drop(&ignoring.lock);
    return restored;
}

// Also for a thread that is cancelled while it waits.
static void end_shell(const struct shell *shell)
{
    ISOLATED;
    if (shell->process && kill(shell->process, SIGKILL) == 0)
        TEMP_FAILURE_RETRY(waitpid(shell->process, NULL, 0));
    lock_take(&ignoring.lock);
    ignoring.callers--;
    for (size_t i = 0; ignoring.callers == 0 && i < LENGTH(interrupts); i++)
        sigaction(interrupts[i], &ignoring.former[i], NULL);
    lock_drop(&ignoring.lock);
    pthread_sigmask(SIG_SETMASK, &shell->mask, NULL);
}

// Implements system() as POSIX specifies it, with the shim's own posix_spawn().
static int run_shell(const char *command)
{
    __attribute__((cleanup(end_shell))) struct shell shell = {0};
    sigset_t restored = begin_ignoring(), children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    pthread_sigmask(SIG_BLOCK, &children, &shell.mask);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &shell.mask);
    posix_spawnattr_setsigdefault(&attributes, &restored);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    int status = SHELL_NOT_RUN;
    if (posix_spawn(&shell.process, _PATH_BSHELL, NULL, &attributes,
                    (char *[]){"sh", "-c", (char *)command, NULL}, environ) == 0 &&
        TEMP_FAILURE_RETRY(waitpid(shell.process, &status, 0)) < 0)
        status = -1;
    shell.process = 0;
    posix_spawnattr_destroy(&attributes);
    return status;
}

EXPORT int system(const char *command)
{
    if (command && children_begin(AT_FDCWD, _PATH_BSHELL, false, environ).room)
        return run_shell(command);
    return ((__typeof__(system) *)dlsym(RTLD_NEXT, "system"))(command);
}

// This returns as soon as the shell has started, so the environment is changed only for a moment.
EXPORT FILE *popen(const char *command, const char *modes)
{
    static lock_t lock;
    __typeof__(popen) *next = dlsym(RTLD_NEXT, "popen");
    bool was_isolated = isolation_set(true);
    lock_take(&lock);
    char **own = environ;
    size_t room = children_begin(AT_FDCWD, _PATH_BSHELL, false, own).room;
    // Never freed, as another thread's getenv() may be reading it. Each call uses it again.
    static char memory[1 << 16] __attribute__((aligned(sizeof(char *))));
    bool extends = room && room <= sizeof memory;
    if (extends)
        environ = environment_extend(own, memory);
    else if (room)
        status_page()->escaped++;
    FILE *stream = next(command, modes);
    if (extends)
        environ = own;
    lock_drop(&lock);
    isolation_set(was_isolated);
    return stream;
}
