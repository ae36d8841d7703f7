// Notices that the daemons no longer write the trace.
#pragma once

#include "cli/recorder/daemon.h"

enum { LDC_WATCHDOG_MILLISECONDS = 200 }; // between two looks

typedef struct {
    const LdcDaemon *daemon;
    GPid consumer;
    off_t log_read;
} LdcWatchdog;

// The session must have started, and with it the consumer.
LdcWatchdog ldc_watchdog_new(const LdcDaemon *daemon);

bool ldc_watchdog_finds_all_well(LdcWatchdog *watchdog, GError **error);

// Keeps watch on a thread of its own while the caller is in liblttng-ctl, whose calls return only
// when the daemons answer or are gone. At the first trouble it kills them.
typedef struct LdcBackgroundWatch LdcBackgroundWatch;
LdcBackgroundWatch *ldc_watchdog_start(LdcWatchdog *watchdog);

// Frees the watch. Its trouble replaces an earlier `error`, which that may have caused.
bool ldc_watchdog_finish(LdcBackgroundWatch *watch, GError **error);
