// Counts and measures differences. A long double holds every 64-bit integer exactly.
#include "cli/replay/compare.h"
#include "analyzer/values/values.h"

#include <math.h>
#include <string.h>

static uint64_t sign_bit(const LdcElementRow *row)
{
    return UINT64_C(1) << (8 * row->size - 1);
}

static long double value_of(const LdcElementRow *row, uint64_t bits)
{
    return ldc_value_number(&(LdcType){.kind = row->kind, .size = row->size},
                            (const uint8_t *)&bits);
}

// Neighbouring floating-point numbers have neighbouring ranks.
static long double rank_of(const LdcElementRow *row, uint64_t bits)
{
    long double magnitude = (long double)(bits & ~sign_bit(row));
    return bits & sign_bit(row) ? -magnitude : magnitude;
}

static void keep_largest(LdcLargestDifference *largest, long double amount,
                         const LdcComparedNumber *place)
{
    if (amount > largest->amount)
        *largest = (LdcLargestDifference){amount, *place};
}

static void judge(LdcOutputComparison *comparison, LdcComparedNumber place, uint64_t actual,
                  uint64_t expected, LdcReplayTolerance tolerance)
{
    const LdcElementRow *row = &place.row;
    place.actual = value_of(row, actual);
    place.expected = value_of(row, expected);
    if (place.actual == place.expected || (isnan(place.actual) && isnan(place.expected)))
        return;
    bool are_finite = isfinite(place.actual) && isfinite(place.expected);
    long double distance = are_finite ? fabsl(place.actual - place.expected) : INFINITY;
    long double scale = fabsl(place.expected);
    comparison->unequal++;
    keep_largest(&comparison->absolute, distance, &place);
    keep_largest(&comparison->relative, are_finite && scale > 0 ? distance / scale : INFINITY,
                 &place);
    if (row->kind == LDC_TYPE_FLOAT) {
        long double steps = fabsl(rank_of(row, actual) - rank_of(row, expected));
        keep_largest(&comparison->ulp, are_finite ? steps : INFINITY, &place);
        if (are_finite && distance <= tolerance.absolute + tolerance.relative * scale)
            return;
    }
    if (comparison->differing++ == 0)
        comparison->first = place;
}

// For each byte of an element, the number of ranges of padding that hold it.
static int *padding_depths(const LdcElement *element)
{
    int *depths = g_new0(int, element->size + 1);
    for (guint i = 0; i < element->padding->len; i++) {
        const LdcPadding *padding = &g_array_index(element->padding, LdcPadding, i);
        depths[padding->begin]++;
        depths[padding->end]--;
    }
    for (size_t i = 1; i < element->size; i++)
        depths[i] += depths[i - 1];
    return depths;
}

LdcOutputComparison ldc_compare_output(const LdcElement *element, const uint8_t *actual,
                                       const uint8_t *expected, size_t size,
                                       LdcReplayTolerance tolerance)
{
    LdcOutputComparison comparison = {0};
    g_autofree int *is_padding = padding_depths(element);
    for (size_t start = 0, index = 0; start < size; start += element->size, index++) {
        for (guint i = 0; i < element->rows->len; i++) {
            const LdcElementRow *row = &g_array_index(element->rows, LdcElementRow, i);
            size_t at = start + row->offset;
            for (size_t lane = 0; lane < row->count && at < size; lane++, at += row->size) {
                if (is_padding[at - start])
                    continue;
                comparison.values++;
                uint64_t actual_bits = 0, expected_bits = 0;
                memcpy(&actual_bits, actual + at, MIN(row->size, size - at));
                memcpy(&expected_bits, expected + at, MIN(row->size, size - at));
                if (actual_bits == expected_bits)
                    continue;
                LdcComparedNumber place = {.index = index, .row = *row, .lane = lane};
                // A number that is cut off at the end has no value to apply a tolerance to, so its
                // bytes must be equal.
                if (row->size > size - at)
                    place.row.kind = LDC_TYPE_UNSIGNED;
                judge(&comparison, place, actual_bits, expected_bits, tolerance);
            }
        }
    }
    return comparison;
}
