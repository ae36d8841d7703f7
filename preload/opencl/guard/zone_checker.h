// Fills guard zones with their pattern, and checks them, with a kernel on the launch's own queue.
#pragma once

#include "preload/opencl/guard/zones.h"
#include "preload/opencl/sampling/chain.h"

// Has each queue's checker closed at the queue's release.
void zone_checker_attach(void);

// Returns a new reference to the checker of the chain's queue, which is made on first use. May give
// NULL, which zone_checker_unref() takes too.
struct zone_checker *zone_checker_ref(const struct chain *chain);
void zone_checker_unref(struct zone_checker *checker);

// One command takes the zones of up to this many buffers.
enum { ZONE_BATCH = 8 };

// Enqueues the filling of each buffer's zones. Returns whether the driver took the command.
bool zone_checker_fill(struct zone_checker *checker, struct chain *chain,
                       const struct padded_view *views, size_t count);

// Enqueues their check. Returns the slot that will hold the results, or NO_SLOT. `needs_event` is
// as for chain_prepare().
slot_t zone_checker_check(struct zone_checker *checker, struct chain *chain,
                          const struct padded_view *views, size_t count, bool needs_event);

// Once the chain is complete: returns whether a zone of `views[index]` was overwritten. If so,
// gives the first and the last overwritten byte, as offsets from the start of that view.
bool zone_checker_read(const struct zone_checker *checker, slot_t slot,
                       const struct padded_view *views, size_t index, int64_t *first,
                       int64_t *last);
void zone_checker_free_slot(struct zone_checker *checker, slot_t slot);
