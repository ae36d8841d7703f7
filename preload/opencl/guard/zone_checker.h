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

// Enqueues the filling of both zones. Returns whether the driver took the command.
bool zone_checker_fill(struct zone_checker *checker, struct chain *chain,
                       const struct padded_view *view);

// Enqueues the check of both zones. Returns the slot that will hold the result, or NO_SLOT.
slot_t zone_checker_check(struct zone_checker *checker, struct chain *chain,
                          const struct padded_view *view);

// Once the chain is complete: returns whether a zone was overwritten. If so, gives the first and
// the last overwritten byte, as offsets from the start of the view.
bool zone_checker_read(const struct zone_checker *checker, slot_t slot,
                       const struct padded_view *view, int64_t *first, int64_t *last);
void zone_checker_free_slot(struct zone_checker *checker, slot_t slot);
