// The processor's debug registers, through Linux's perf events. A thread has four.
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The thread gets this signal after an access. It is ignored by default, so it does no harm where
// the program has replaced the shim's handler.
#define WATCHPOINT_SIGNAL SIGURG

enum { WATCHPOINTS = 4, WATCHPOINT_BYTES = 8 };

enum watchpoint_mode { WATCHPOINT_ANY, WATCHPOINT_WRITES, WATCHPOINT_COUNTS_WRITES };

struct watchpoint {
    const struct perf_event_mmap_page *page; // NULL while it is not set
    uintptr_t address;
    size_t size;
    uint64_t seen;
};

// Sets it for the calling thread. `size` is 1, 2, 4 or 8, and divides `address`. On failure errno
// is ENOSPC if the thread has no register left.
bool watchpoint_set(struct watchpoint *point, uintptr_t address, size_t size,
                    enum watchpoint_mode mode);

// Any thread may clear it.
void watchpoint_clear(struct watchpoint *point);

// The address of the instruction after the latest access since the last call; or 0.
uintptr_t watchpoint_take_hit(struct watchpoint *point);
