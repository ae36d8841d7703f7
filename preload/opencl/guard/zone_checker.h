// What one queue needs to paint guard zones and to check them.
#pragma once

#include "preload/opencl/guard/zones.h"
#include "preload/opencl/sampling/chain.h"

// That of the chain's queue, to be given back with inspector_drop(); or NULL.
struct inspector *inspector_hold(const struct chain *chain);
void inspector_drop(struct inspector *inspector);

// For the queue's last release, after its sampler is closed.
void inspector_close(struct inspector *inspector);

bool inspector_paint(struct inspector *inspector, struct chain *chain, const struct view *view);

// Gives the slot that the result will come to, or NO_SLOT.
slot_t inspector_check(struct inspector *inspector, struct chain *chain, const struct view *view);

// Once the chain has ended: whether a zone was overwritten, and if so its first and last such
// byte, counted from where the view begins.
bool inspector_read(const struct inspector *inspector, slot_t slot, const struct view *view,
                    int64_t *first, int64_t *last);
void inspector_free_slot(struct inspector *inspector, slot_t slot);
