// Starts the program and waits for it. GLib's spawning would reset its dispositions.
#include "cli/launcher/program.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/common/errors.h"
#include "cli/verbs/verbs.h"

static G_NORETURN void become_program(char **command, char **environment,
                                      const LdcSignals *inherited, int failure_pipe)
{
    sigaction(SIGCHLD, &inherited->on_child, NULL);
    sigprocmask(SIG_SETMASK, &inherited->mask, NULL);
    execvpe(command[0], command, environment);
    int number = errno;
    _exit(write(failure_pipe, &number, sizeof number) < 0 ? LDC_EXIT_NOT_EXECUTABLE : 0);
}

// Returns the process, or -1 and errno. If it is the program that is at fault, sets `status`.
static pid_t start(char **command, char **environment, const LdcSignals *inherited, int *status)
{
    int failure_pipe[2];
    if (pipe2(failure_pipe, O_CLOEXEC) != 0)
        return -1;
    pid_t program = fork();
    if (program == 0)
        become_program(command, environment, inherited, failure_pipe[1]);
    int number = errno;
    close(failure_pipe[1]);
    if (program > 0 && read(failure_pipe[0], &number, sizeof number) > 0) {
        waitpid(program, NULL, 0);
        program = -1;
        *status = number == ENOENT ? LDC_EXIT_NOT_FOUND : LDC_EXIT_NOT_EXECUTABLE;
    }
    close(failure_pipe[0]);
    errno = number;
    return program;
}

bool ldc_program_fail(const char *name, GError **error)
{
    int number = errno;
    if (number == ENOENT && !strchr(name, '/') && g_file_test(name, G_FILE_TEST_IS_REGULAR))
        return ldc_fail(error, "cannot run '%s': it is not on the PATH; %s", name,
                        g_file_test(name, G_FILE_TEST_IS_EXECUTABLE)
                            ? "put ./ before it"
                            : "for a script, name its interpreter first");
    errno = number;
    return ldc_fail_errno(error, "cannot run '%s'", name);
}

bool ldc_program_run(char **command, char **environment, LdcSignals *signals, LdcProgramEnd *end,
                     int *status, GError **error)
{
    if (!ldc_signals_start_witness(signals, error))
        return false;
    sigset_t early;
    sigpending(&early);
    pid_t program = start(command, environment, signals, status);
    if (program < 0)
        return ldc_program_fail(command[0], error);
    int wait_status = ldc_signals_wait(signals, program, early);
    *end = (LdcProgramEnd){.known = true,
                           .signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0,
                           .exit_code = WEXITSTATUS(wait_status)};
    end->was_interrupted = end->signal && sigismember(&signals->received, end->signal);
    *status = end->signal ? LDC_EXIT_SIGNALLED + end->signal : end->exit_code;
    return true;
}
