// Running the traced program as if nothing stood between it and the caller.
#pragma once

#include "cli/launcher/signals.h"

typedef struct {
    bool known;
    int signal;           // that killed the program, or 0
    int exit_code;        // if it was not killed
    bool was_interrupted; // ldchecker was sent that signal too
} LdcProgramEnd;

// Returns when the program has ended, or false if it could not start. `status` is a shell's for it.
bool ldc_program_run(char **command, char **environment, LdcSignals *signals, LdcProgramEnd *end,
                     int *status, GError **error);

// Sets `error` for a program that could not start, by errno. Returns false.
bool ldc_program_fail(const char *name, GError **error);
