// A private lttng-sessiond, with the consumer daemon that it starts.
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "cli/recorder/status.h"

typedef struct {
    char *home;                  // its LTTNG_HOME
    struct trace_status *status; // the page in that home
    GPid group; // its process id, and the process group of both daemons; 0 before it starts
    int log;    // their standard error; in memory, where a full disk cannot silence it
} LdcDaemon;

// Also points liblttng-ctl at the daemon. SIGUSR1 and SIGCHLD must be blocked.
bool ldc_daemon_start(LdcDaemon *daemon, const char *library, const char *directory,
                      GError **error);

char *ldc_daemon_read_log(const LdcDaemon *daemon);
bool ldc_daemon_clear_log(const LdcDaemon *daemon, GError **error);

// A process whose buffers or files could not be made runs unrecorded, and only the log tells.
bool ldc_daemon_had_no_error(const LdcDaemon *daemon, GError **error);

// The paths of the files that the daemons have open under the canonical path `directory`.
GPtrArray *ldc_daemon_open_files(const LdcDaemon *daemon, const char *directory);

// Safe in a signal handler.
void ldc_daemon_kill(const LdcDaemon *daemon);

// Kills the daemons and removes their home. Also undoes a start that failed.
void ldc_daemon_end(LdcDaemon *daemon);
