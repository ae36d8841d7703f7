// Looks at the status page's counts of waits once a second.
#include "cli/launcher/stalls.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "cli/common/messages.h"
#include "cli/reader/reading.h"
#include "cli/recorder/requests.h"

enum { PATIENCE_SECONDS = 20, NICENESS = 10 };

bool ldc_stalls_show(const char *directory, const char *output, GError **error)
{
    const LdcParameterValue parameters[] = {
        {"last", .number = &(unsigned){1}}, {"output", .text = output}, {0}};
    LdcOutcome outcome;
    return ldc_read_trace(directory, "show", parameters, &outcome, error);
}

static void await_stall(const struct trace_status *status)
{
    uint32_t ended = 0;
    for (int seconds = 0; seconds <= PATIENCE_SECONDS; ended = status->waits_ended) {
        sleep(1);
        seconds = status->waits_ended == ended && status->waits_begun != ended ? seconds + 1 : 0;
    }
}

GPid ldc_stalls_watch(const LdcRecorder *recorder, const char *directory)
{
    pid_t parent = getpid(), watcher = fork();
    if (watcher != 0)
        return watcher;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close(recorder->lifeline);
    if (getppid() != parent)
        _exit(0);
    await_stall(recorder->status);
    unsetenv("LD_KERNEL_FILTER");
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
    if (ldc_request_snapshot(directory, NULL)) {
        ldc_say("the program has been in one wait for %d s, and runs on", PATIENCE_SECONDS);
        ldc_stalls_show(directory, "stderr", NULL);
    }
    _exit(0);
}

void ldc_stalls_stop(GPid watcher)
{
    if (watcher > 0) {
        kill(watcher, SIGKILL);
        waitpid(watcher, NULL, 0);
    }
}
