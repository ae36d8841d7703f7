// Who made an access to watched memory, and its event.
#pragma once

#include "preload/watch/watch.h"

struct access_stack {
    void *frames[TRACE_MAX_FRAMES]; // return addresses, from the access outwards
    uint32_t count;
};

// Unwinds from a signal handler or a wrapper, and keeps the frames from `address` on. `is_fault`
// says that it is the accessing instruction's own address, and not that of the next one.
void access_unwind(struct access_stack *stack, uintptr_t address, bool is_fault);

// Whether the program's own code on the host made it, and neither the shim nor a driver below it.
// A thread other than the one that made the call at `site` may be a driver's.
bool access_is_hosts(const struct access_stack *stack, bool is_callers_thread, const void *site);

// Whether a target region's own code made it, and not a library that the region called.
bool access_is_regions(const struct access_stack *stack);

// `stack` is NULL for a change that a snapshot has shown.
void access_record(const struct watch *watch, enum trace_access_kind how, uintptr_t address,
                   const struct access_stack *stack);
