// The two files in /dev/shm on which every LTTng-UST process waits for a daemon to appear.
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { LDC_WAKEUP_FILES = 2 };

typedef struct {
    int descriptors[LDC_WAKEUP_FILES];
} LdcWakeupFiles;

// Creates those that are missing, and keeps other recordings from removing them.
LdcWakeupFiles ldc_wakeup_files_hold(void);

// Fails where LTTng-UST would refuse the user's file, and record nothing without a word.
bool ldc_wakeup_files_check(const LdcWakeupFiles *files, GError **error);

// Removes those that no process uses any more. SIGIO must be blocked.
void ldc_wakeup_files_release(const LdcWakeupFiles *files);
