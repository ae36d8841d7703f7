// Forks a follower, and waits for it.
#include "cli/follower/follower.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>

#include "cli/common/errors.h"
#include "cli/common/messages.h"

// The follower's descriptors. It has no use for the program's input and output.
enum { LINE = STDIN_FILENO, RECORDER = STDOUT_FILENO };

// What is aimed at the program's job is not for the follower. It stays in the session, as Linux
// may give a new one its own share of the processors, whatever its priority.
static void detach(pid_t parent, bool outlives_parent)
{
    setpgid(0, 0);
    if (!outlives_parent)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(0);
    // The helper that compiles kernels inherits the mask, and these two are its limits.
    sigset_t blocked;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGALRM);
    sigdelset(&blocked, SIGXCPU);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
}

static G_NORETURN void become_follower(LdcFollowing *following, const LdcRecorder *recorder)
{
    int line = fcntl(following->line, F_DUPFD, STDERR_FILENO + 1);
    int messages = fcntl(recorder->messages, F_DUPFD, STDERR_FILENO + 1);
    // Either has the number of standard error if ldchecker was started without one.
    close(recorder->lifeline);
    close(following->line);
    if (dup2(line, LINE) < 0 || dup2(messages, RECORDER) < 0)
        _exit(1);
    closefrom(STDERR_FILENO + 1);
    following->line = LINE;
    following->recorder = RECORDER;
    following->status = recorder->status;
    // A process that maps the page counts as one of the program's.
    madvise(recorder->status, sizeof *recorder->status, MADV_DONTFORK);
    ldc_follow(following);
    _exit(0);
}

bool ldc_follower_start(LdcFollower *follower, LdcFollowing wanted, const LdcRecorder *recorder,
                        GError **error)
{
    static const char failure[] = "cannot start reading the trace";
    int ends[2];
    wanted.page =
        mmap(NULL, sizeof *wanted.page, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (wanted.page == MAP_FAILED || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return ldc_fail_errno(error, "%s", failure);
    wanted.line = ends[1];
    pid_t parent = getpid(), child = fork();
    if (child == 0) {
        close(ends[0]);
        // Only the check under --keep has anything to lose: the findings of what is deleted.
        detach(parent, wanted.job == LDC_FOLLOW_CHECK && wanted.keeps);
        become_follower(&wanted, recorder);
    }
    if (child < 0) {
        ldc_fail_errno(error, "%s", failure);
        close(ends[0]);
    } else {
        setpgid(child, child);
        *follower = (LdcFollower){child, ends[0], wanted.keeps, wanted.page};
    }
    close(ends[1]);
    return child > 0;
}

static void tell_of_end(const LdcFollower *follower)
{
    send(follower->line, "", 1, MSG_NOSIGNAL);
}

static void forget(LdcFollower *follower)
{
    close(follower->line);
    follower->process = 0;
}

void ldc_follower_finish_showing(LdcFollower *follower)
{
    if (!follower->process)
        return;
    tell_of_end(follower);
    static const int awaited[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < G_N_ELEMENTS(awaited); i++)
        sigaddset(&set, awaited[i]);
    int status = 0;
    while (waitpid(follower->process, &status, WNOHANG) == 0) {
        int number = sigwaitinfo(&set, NULL);
        if (number > 0 && number != SIGCHLD)
            kill(-follower->process, SIGKILL);
    }
    if (WIFSIGNALED(status))
        ldc_say("live output was cut short by signal %d", WTERMSIG(status));
    forget(follower);
}

bool ldc_follower_has_told(const LdcFollower *follower)
{
    if (!follower->page)
        return false;
    follower->page->followed.is_hushed = true;
    return follower->page->followed.has_told;
}

unsigned ldc_follower_failures_so_far(const LdcFollower *follower)
{
    if (!follower->page)
        return 0;
    const LdcFollowed *followed = &follower->page->followed;
    return (followed->has_error ? LDC_HAS_ERROR : 0) |
           (followed->has_warning ? LDC_HAS_WARNING : 0);
}

static int64_t milliseconds_used(const LdcFollower *follower)
{
    clockid_t clock;
    struct timespec used;
    return clock_getcpuclockid(follower->process, &clock) == 0 && clock_gettime(clock, &used) == 0
               ? used.tv_sec * 1000 + used.tv_nsec / 1000000
               : 0;
}

// On a busy machine, its threads of low priority may take longer to hand over than all their work
// would take again. Then this returns false.
static bool await_handover(const LdcFollower *follower)
{
    enum { LITTLE = 250, GRACE = 1000, NAP = 20 };
    if (milliseconds_used(follower) < LITTLE)
        return false;
    tell_of_end(follower);
    for (int64_t waited = 0; !follower->page->followed.has_new_thread; waited += NAP)
        if (waited > milliseconds_used(follower) + GRACE ||
            poll(&(struct pollfd){.fd = follower->line, .events = POLLIN}, 1, NAP) > 0)
            return follower->page->followed.has_new_thread;
    return true;
}

static void stop(const LdcFollower *follower)
{
    kill(-follower->process, SIGKILL);
}

bool ldc_follower_finish_checking(LdcFollower *follower, uint64_t *failures)
{
    if (!follower->process)
        return false;
    if (follower->keeps) {
        tell_of_end(follower);
    } else if (follower->page->is_inexact || !await_handover(follower)) {
        stop(follower);
        return false;
    }
    TEMP_FAILURE_RETRY(waitpid(follower->process, NULL, 0));
    forget(follower);
    *failures = follower->page->outcome.failures;
    return follower->page->has_verdict;
}

void ldc_follower_clear(LdcFollower *follower)
{
    if (!follower->process)
        return;
    stop(follower);
    TEMP_FAILURE_RETRY(waitpid(follower->process, NULL, 0));
    forget(follower);
}
