// Tells where a program stands that is still being recorded.
#pragma once

#include "cli/launcher/recorder.h"

// Prints the latest launch that may have begun, and each thread's last call, to "stdout" or
// "stderr".
bool ldc_stalls_show(const char *directory, const char *output, GError **error);

// Starts a process that does so once, if the program sits in one wait for long. Signals must be
// held. Returns its id, or a negative number.
GPid ldc_stalls_watch(const LdcRecorder *recorder, const char *directory);
void ldc_stalls_stop(GPid watcher);
