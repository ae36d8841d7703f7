// Signals while a program is recorded: it gets each one once, as if ldchecker were not there.
#pragma once

#include <glib.h>
#include <signal.h>
#include <stdbool.h>

typedef struct {
    // What ldchecker inherited and has changed, for the program to inherit in turn.
    sigset_t mask;
    struct sigaction on_child;

    sigset_t received; // by ldchecker, while the program ran
    GPid witness;      // see witness/main.c; 0 while none runs
    int line;          // a socket to it
} LdcSignals;

// From now on, every signal that can be caught waits to be passed to the program.
LdcSignals ldc_signals_hold(void);

// Comes just before the program is started.
bool ldc_signals_start_witness(LdcSignals *signals, GError **error);

// Passes signals on until the program has ended, and returns its wait status. `early` are those
// that were pending before it was started.
int ldc_signals_wait(LdcSignals *signals, GPid program, sigset_t early);

// Lets signals act again. Of those that came too late for the program, only SIGINT is kept.
void ldc_signals_release(LdcSignals *signals);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LdcSignals, ldc_signals_release)

// Ends ldchecker by this signal, without a core dump of its own.
G_NORETURN void ldc_die_of(int number);
