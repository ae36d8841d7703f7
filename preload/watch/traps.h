// The shim's handler of the signals that protected pages and watchpoints raise.
//
// It never calls a handler of the program's. At a signal that is not its own, and before the
// program asks about or sets a handler, it ends all watches and steps aside. The program's handlers
// then run as they would have, with their own flags, masks and stacks.
#pragma once

#include "preload/core/lock.h"

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

struct trap {
    uintptr_t instruction; // that faulted, or the one after a watchpoint's access
    uintptr_t address;     // of a fault
    bool is_write;
};

struct trap_client {
    // Returns whether the page was the client's, which has then opened it.
    bool (*take_fault)(const struct trap *trap);
    void (*take_watchpoint)(const struct trap *trap); // may be NULL
    void (*give_up)(void);                            // opens all its pages
    void (*reset_in_child)(void);                     // the same, after a fork
    struct trap_client *next;
};

// Installs the handler, unless it is in place. Returns false where the process cannot have it.
bool traps_prepare(struct trap_client *client);

// Whether this thread would survive a fault, which it does not while it blocks SIGSEGV.
bool traps_reach_thread(void);

// Tells that pages were opened. A thread may have faulted on them just before.
void traps_note_opening(void);

// Ends all watches and puts the program's handlers back, if the shim handles this signal.
void traps_step_aside(int signal);

// A lock that signal handlers take too, so its holder blocks all signals.
void traps_lock(lock_t *lock, sigset_t *former);
void traps_unlock(lock_t *lock, const sigset_t *former);
