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
