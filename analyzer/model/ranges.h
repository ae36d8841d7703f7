// Sets of bytes: a range, a box of equal rows, and a growing union of those.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

// Bytes [begin, end).
typedef struct {
    uint64_t begin, end;
} LdcRange;

static inline LdcRange ldc_range_intersect(LdcRange a, LdcRange b)
{
    return (LdcRange){MAX(a.begin, b.begin), MIN(a.end, b.end)};
}

static inline bool ldc_range_is_empty(LdcRange range)
{
    return range.begin >= range.end;
}

static inline bool ldc_ranges_overlap(LdcRange a, LdcRange b)
{
    return !ldc_range_is_empty(ldc_range_intersect(a, b));
}

static inline bool ldc_range_contains(LdcRange outer, LdcRange inner)
{
    return outer.begin <= inner.begin && inner.end <= outer.end;
}

// Rows of equal length, in slices. With `row_size` 0 it is all of `bounds`.
typedef struct {
    LdcRange bounds;
    uint64_t row_size, row_pitch, slice_pitch, rows;
} LdcRegion;

// Rows beyond this many are not compared one by one.
enum { LDC_MAX_ROWS = 1 << 16 };

// `size` is bytes, rows and slices. Returns false where the region is empty, passes 2^64, or has
// rows that overlap.
bool ldc_region_init(LdcRegion *region, uint64_t begin, const uint64_t size[3], uint64_t row_pitch,
                     uint64_t slice_pitch);

// The first run of the region's bytes within `range`; empty if there is none.
LdcRange ldc_region_first_run(const LdcRegion *region, LdcRange range);

// The first run of bytes that are in both; empty if none was found.
LdcRange ldc_region_intersect(const LdcRegion *a, const LdcRegion *b);

uint64_t ldc_region_size(const LdcRegion *region);

// Past this many ranges, a set fills its gaps: it may hold too much, and never too little.
enum { LDC_MAX_RANGES = 4096 };

// All zeros is the empty set.
typedef struct {
    LdcRange bounds;
    GArray *ranges; // sorted and apart; NULL while the set is all of `bounds`
} LdcRangeSet;

void ldc_range_set_clear(LdcRangeSet *set);
void ldc_range_set_add(LdcRangeSet *set, LdcRange range);
void ldc_range_set_remove(LdcRangeSet *set, LdcRange range);
void ldc_range_set_add_region(LdcRangeSet *set, const LdcRegion *region);

// The first run within `range` that is not in the set; empty if there is none.
LdcRange ldc_range_set_first_gap(const LdcRangeSet *set, LdcRange range);

// The same for the bytes of a region.
LdcRange ldc_range_set_first_gap_in(const LdcRangeSet *set, const LdcRegion *region);

bool ldc_range_set_touches(const LdcRangeSet *set, LdcRange range);
