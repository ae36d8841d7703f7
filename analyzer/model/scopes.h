// The test, range and mark in which the program says that a call is made.
#pragma once

#include "analyzer/intake/records.h"

#include <glib.h>

typedef struct LdcProcess LdcProcess;

// Each name is 0 where there is none.
typedef struct {
    GQuark test;
    GQuark range;   // the names of nested ones are joined, as in "step / forward"
    GQuark mark;    // the latest of the process
    bool is_paused; // the program wants the call left unchecked
} LdcScope;

// The handler of `scope` records and of marks.
void ldc_scopes_take(LdcProcess *process, const LdcRecord *record);

// That of the thread of the current record.
LdcScope ldc_scopes_current(LdcProcess *process);
