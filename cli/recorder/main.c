// ldchecker-recorder: owns the LTTng daemons of one recording. See protocol.h.
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cli/common/errors.h"
#include "cli/folder/traces.h"
#include "cli/recorder/closing.h"
#include "cli/recorder/protocol.h"
#include "cli/recorder/pruning.h"
#include "cli/recorder/requests.h"
#include "cli/recorder/ring.h"
#include "cli/recorder/session.h"
#include "cli/recorder/wakeup.h"
#include "cli/recorder/watchdog.h"
#include "tracepoints/ring.h"

#define RELAY_PATIENCE_MILLISECONDS "20000"

enum { PATIENCE_SECONDS = 60 };

static LdcDaemon private_daemon;
static int requests = -1, folder_lock = -1; // for snapshots; see LdcAccount
static volatile sig_atomic_t out_of_patience;

// liblttng-ctl has no time limits, but each of its calls fails once the daemon is gone.
static void give_up(int signal_number)
{
    (void)signal_number;
    out_of_patience = 1;
    ldc_daemon_kill(&private_daemon);
}

// What is aimed at the program's job or terminal must not cut the recording short.
static void detach(void)
{
    setsid();
    sigset_t blocked;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGALRM);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = give_up, .sa_flags = SA_RESTART}, NULL);
}

// NULL without a ring.
static const char *ring_size(void)
{
    const char *size = g_getenv(TRACE_RING_VARIABLE);
    return size && size[0] ? size : NULL;
}

static bool start_ring(const char *directory, const char *size, GError **error)
{
    LdcRing ring = ldc_overwriting_ring(strtoull(size, NULL, 10), ldc_ring_buffer_count());
    return ldc_ring_start(ring, directory, private_daemon.status, error);
}

static bool take_requests(const char *directory, GError **error)
{
    folder_lock = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    flock(folder_lock, LOCK_EX | LOCK_NB);
    requests = ldc_requests_open(directory, private_daemon.home, error);
    return requests >= 0;
}

static void refuse_requests(const char *directory)
{
    if (folder_lock >= 0)
        close(folder_lock);
    if (requests >= 0)
        ldc_requests_close(requests, directory);
    requests = folder_lock = -1;
}

static void serve_request(const char *directory)
{
    int client = accept4(requests, NULL, NULL, SOCK_CLOEXEC);
    if (client < 0)
        return;
    g_autoptr(GError) error = NULL;
    alarm(PATIENCE_SECONDS);
    // A full disk is this request's failure alone: the ring is still whole.
    if (!ring_size())
        ldc_session_flush(private_daemon.status);
    else if (!ldc_ring_save(directory, &error))
        ldc_daemon_clear_log(&private_daemon, NULL);
    alarm(0);
    ldc_requests_answer(client, error);
}

static bool is_disk_full(void)
{
    return private_daemon.status->halt == TRACE_HALT_DISK;
}

// Returns once standard input ends, or the disk is nearly full.
static bool keep_watch(LdcWatchdog *watchdog, const char *directory, GError **error)
{
    struct pollfd inputs[] = {{.fd = STDIN_FILENO, .events = POLLIN},
                              {.fd = requests, .events = POLLIN}};
    const struct trace_status *status = private_daemon.status;
    int pause = status->keep_bytes ? LDC_PRUNING_MILLISECONDS : LDC_WATCHDOG_MILLISECONDS;
    while (ldc_watchdog_finds_all_well(watchdog, error)) {
        if (inputs[0].revents || is_disk_full())
            return true;
        if (status->keep_bytes || status->is_followed)
            ldc_close_ended_traces(directory, watchdog);
        ldc_prune_if_due(directory);
        if (poll(inputs, G_N_ELEMENTS(inputs), pause) > 0 && inputs[1].revents)
            serve_request(directory);
    }
    return false;
}

// LTTng makes the folder when a first process registers.
static bool has_had_a_process(const LdcDestination *destination)
{
    if (private_daemon.status->processes || destination->relay)
        return true;
    g_autofree char *folder = g_build_filename(destination->directory, LDC_PROCESSES_FOLDER, NULL);
    return g_file_test(folder, G_FILE_TEST_EXISTS);
}

static bool write_rest(LdcWatchdog *watchdog, const LdcDestination *destination, GError **error)
{
    if (!has_had_a_process(destination))
        return ldc_daemon_had_no_error(&private_daemon, error);
    alarm(PATIENCE_SECONDS);
    bool is_written = ring_size() ? ldc_ring_save(destination->directory, error)
                                  : ldc_session_stop(watchdog, destination, error);
    alarm(0);
    return is_written && ldc_daemon_had_no_error(&private_daemon, error);
}

static bool start_session(const LdcDestination *destination, GError **error)
{
    const char *size = ring_size();
    if (size && destination->relay)
        return ldc_fail(error, "--ring does not go with --relay");
    if (size)
        return start_ring(destination->directory, size, error);
    if (destination->keep_bytes)
        ldc_pruning_start(private_daemon.status, destination->keep_bytes);
    return ldc_session_start(destination, error);
}

static bool record(const LdcDestination *destination, const char *library, GError **error)
{
    alarm(PATIENCE_SECONDS);
    if (!ldc_daemon_start(&private_daemon, library, destination->directory, error) ||
        !start_session(destination, error) || !take_requests(destination->directory, error))
        return false;
    alarm(0);
    LdcWatchdog watchdog = ldc_watchdog_new(&private_daemon);

    fputs(private_daemon.home, stdout);
    if (!freopen("/dev/null", "w", stdout))
        return ldc_fail_errno(error, "cannot open /dev/null");
    bool is_whole = keep_watch(&watchdog, destination->directory, error) &&
                    write_rest(&watchdog, destination, error);
    if (is_disk_full()) {
        g_clear_error(error);
        is_whole = ldc_fail(error, "the disk is nearly full, so recording was stopped");
    }
    // The program may run on, and still need the home.
    ldc_daemon_kill(&private_daemon);
    refuse_requests(destination->directory);
    while (getchar() != EOF)
        continue;
    return is_whole;
}

int main(int argc, char **argv)
{
    if (argc != 4 && argc != 5) {
        fputs("ldchecker-recorder is started by 'ldchecker record'\n", stderr);
        return EXIT_FAILURE;
    }
    detach();
    g_autoptr(GError) error = NULL;
    g_setenv(LDC_FOLDER_VARIABLE, argv[1], true);
    LdcWakeupFiles wakeup_files = ldc_wakeup_files_hold();
    LdcDestination destination = {argv[1], argv[4], strtoull(argv[3], NULL, 10)};
    // Else a relay that has stopped answering holds up the consumer, and so the program, for good.
    if (destination.relay)
        g_setenv("LTTNG_NETWORK_SOCKET_TIMEOUT", RELAY_PATIENCE_MILLISECONDS, false);
    // A snapshot brings the metadata with the events.
    if (!ring_size())
        g_setenv(LDC_EARLY_METADATA_VARIABLE, "1", true);
    bool recorded =
        ldc_wakeup_files_check(&wakeup_files, &error) && record(&destination, argv[2], &error);
    alarm(0);
    refuse_requests(argv[1]);
    ldc_daemon_end(&private_daemon);
    ldc_prune(destination.directory);
    ldc_wakeup_files_release(&wakeup_files);
    recorded &= ldc_close_traces(argv[1], recorded ? &error : NULL);
    if (recorded)
        return EXIT_SUCCESS;
    if (out_of_patience)
        fprintf(stderr, "LTTng did not finish within %d seconds\n", PATIENCE_SECONDS);
    else
        fprintf(stderr, "%s\n", error->message);
    return EXIT_FAILURE;
}
