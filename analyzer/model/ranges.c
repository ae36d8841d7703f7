// Arithmetic on regions and range sets.
#include "analyzer/model/ranges.h"

#define NO_RANGE ((LdcRange){0, 0})

// count * pitch + rest, unless that overflows.
static bool span(uint64_t count, uint64_t pitch, uint64_t rest, uint64_t *result)
{
    return !__builtin_mul_overflow(count, pitch, result) &&
           !__builtin_add_overflow(*result, rest, result);
}

bool ldc_region_init(LdcRegion *region, uint64_t begin, const uint64_t size[3], uint64_t row_pitch,
                     uint64_t slice_pitch)
{
    *region = (LdcRegion){.bounds = {begin, begin}};
    uint64_t slice_size, whole_size, end;
    if (!size[0] || !size[1] || !size[2] || !span(size[1] - 1, row_pitch, size[0], &slice_size) ||
        !span(size[2] - 1, slice_pitch, slice_size, &whole_size) ||
        !span(1, whole_size, begin, &end))
        return false;
    if ((size[1] > 1 && row_pitch < size[0]) || (size[2] > 1 && slice_pitch < slice_size))
        return false;
    region->bounds.end = end;
    if (size[0] * size[1] * size[2] != whole_size) {
        region->row_size = size[0];
        region->rows = size[1];
        region->row_pitch = size[1] > 1 ? row_pitch : size[0];
        region->slice_pitch = size[2] > 1 ? slice_pitch : slice_size;
    }
    return true;
}

LdcRange ldc_region_first_run(const LdcRegion *region, LdcRange range)
{
    range = ldc_range_intersect(range, region->bounds);
    if (ldc_range_is_empty(range) || !region->row_size)
        return range;
    uint64_t offset = range.begin - region->bounds.begin;
    uint64_t slice = offset / region->slice_pitch, within = offset % region->slice_pitch;
    uint64_t row = within / region->row_pitch + (within % region->row_pitch >= region->row_size);
    if (row >= region->rows) {
        slice++;
        row = 0;
    }
    uint64_t begin = region->bounds.begin + slice * region->slice_pitch + row * region->row_pitch;
    return ldc_range_intersect(range, (LdcRange){begin, begin + region->row_size});
}

LdcRange ldc_region_intersect(const LdcRegion *a, const LdcRegion *b)
{
    LdcRange rest = ldc_range_intersect(a->bounds, b->bounds);
    for (size_t turn = 0; turn < LDC_MAX_ROWS; turn++) {
        LdcRange ours = ldc_region_first_run(a, rest);
        if (ldc_range_is_empty(ours))
            break;
        LdcRange theirs = ldc_region_first_run(b, (LdcRange){ours.begin, rest.end});
        if (ldc_range_is_empty(theirs))
            break;
        if (theirs.begin < ours.end)
            return ldc_range_intersect(ours, theirs);
        rest.begin = theirs.begin;
    }
    return NO_RANGE;
}

uint64_t ldc_region_size(const LdcRegion *region)
{
    uint64_t whole = region->bounds.end - region->bounds.begin;
    if (!region->row_size)
        return whole;
    return region->row_size * region->rows * ((whole - 1) / region->slice_pitch + 1);
}

void ldc_range_set_clear(LdcRangeSet *set)
{
    if (set->ranges)
        g_array_unref(set->ranges);
    *set = (LdcRangeSet){0};
}

// The index of the first range that ends after `position`.
static guint first_after(const GArray *ranges, uint64_t position)
{
    guint low = 0, high = ranges->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        if (g_array_index(ranges, LdcRange, middle).end > position)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

void ldc_range_set_add(LdcRangeSet *set, LdcRange range)
{
    if (ldc_range_is_empty(range))
        return;
    LdcRange old = set->bounds;
    if (ldc_range_is_empty(old))
        old = range;
    set->bounds = (LdcRange){MIN(old.begin, range.begin), MAX(old.end, range.end)};
    if (!set->ranges) {
        if (range.begin <= old.end && old.begin <= range.end)
            return;
        set->ranges = g_array_new(FALSE, FALSE, sizeof(LdcRange));
        g_array_append_val(set->ranges, old);
    }

    GArray *ranges = set->ranges;
    guint first = range.begin ? first_after(ranges, range.begin - 1) : 0, last = first;
    for (; last < ranges->len && g_array_index(ranges, LdcRange, last).begin <= range.end; last++) {
        range.begin = MIN(range.begin, g_array_index(ranges, LdcRange, last).begin);
        range.end = MAX(range.end, g_array_index(ranges, LdcRange, last).end);
    }
    if (last == first) {
        g_array_insert_val(ranges, first, range);
    } else {
        g_array_index(ranges, LdcRange, first) = range;
        g_array_remove_range(ranges, first + 1, last - first - 1);
    }
    if (ranges->len == 1 || ranges->len > LDC_MAX_RANGES)
        g_array_unref(g_steal_pointer(&set->ranges));
}

void ldc_range_set_remove(LdcRangeSet *set, LdcRange range)
{
    if (!ldc_ranges_overlap(set->bounds, range))
        return;
    LdcRangeSet rest = {0};
    for (guint i = 0; i < (set->ranges ? set->ranges->len : 1); i++) {
        LdcRange each = set->ranges ? g_array_index(set->ranges, LdcRange, i) : set->bounds;
        ldc_range_set_add(&rest, ldc_range_intersect(each, (LdcRange){0, range.begin}));
        ldc_range_set_add(&rest, ldc_range_intersect(each, (LdcRange){range.end, UINT64_MAX}));
    }
    ldc_range_set_clear(set);
    *set = rest;
}

void ldc_range_set_add_region(LdcRangeSet *set, const LdcRegion *region)
{
    LdcRange rest = ldc_range_set_first_gap(set, region->bounds);
    if (ldc_range_is_empty(rest))
        return;
    rest.end = region->bounds.end;
    for (size_t rows = 0; rows < LDC_MAX_RANGES && !ldc_range_is_empty(rest); rows++) {
        LdcRange row = ldc_region_first_run(region, rest);
        ldc_range_set_add(set, row);
        rest.begin = row.end;
    }
    ldc_range_set_add(set, rest);
}

// The set's first range that ends after `position`; empty if there is none.
static LdcRange range_after(const LdcRangeSet *set, uint64_t position)
{
    if (set->bounds.end <= position)
        return NO_RANGE;
    return set->ranges ? g_array_index(set->ranges, LdcRange, first_after(set->ranges, position))
                       : set->bounds;
}

LdcRange ldc_range_set_first_gap(const LdcRangeSet *set, LdcRange range)
{
    LdcRange next = range_after(set, range.begin);
    if (!ldc_range_is_empty(next) && next.begin <= range.begin) {
        range.begin = next.end;
        next = range_after(set, range.begin);
    }
    if (!ldc_range_is_empty(next))
        range.end = MIN(range.end, next.begin);
    return range;
}

LdcRange ldc_range_set_first_gap_in(const LdcRangeSet *set, const LdcRegion *region)
{
    for (LdcRange rest = region->bounds, gap;
         !ldc_range_is_empty(gap = ldc_range_set_first_gap(set, rest)); rest.begin = gap.end) {
        LdcRange run = ldc_region_first_run(region, gap);
        if (!ldc_range_is_empty(run))
            return run;
    }
    return NO_RANGE;
}

bool ldc_range_set_touches(const LdcRangeSet *set, LdcRange range)
{
    return ldc_ranges_overlap(range, range_after(set, range.begin));
}
