// When a device was at work: the union of intervals that come roughly in order.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

// An interval that arrives late is still merged, unless this many later ones have arrived before
// it.
enum { LDC_ACTIVITY_WINDOW = 1 << 17 };

// All zeros is empty.
typedef struct {
    GArray *intervals; // those that are not in `busy` yet
    bool is_unsorted, has_horizon;
    int64_t horizon; // the time before it is counted in `busy` and `idle`
    uint64_t busy, idle;
    bool is_coarse; // an interval came too late, so that some of `idle` may have been busy
} LdcActivity;

void ldc_activity_add(LdcActivity *activity, int64_t start, int64_t end);

// Completes `busy` and `idle`, which together reach from the first start to the last end, and frees
// the rest.
void ldc_activity_finish(LdcActivity *activity);
