// What is known of an integer: a strided interval, which is a run of evenly spaced numbers that may
// wrap around.
#pragma once

#include "analyzer/kernels/operations.h"

#include <glib.h>
#include <stdbool.h>

__extension__ typedef __int128 LdcWide;

// Why a value is not known, apart from differing between work-items or iterations.
typedef enum {
    LDC_TAINT_DATA = 1,   // buffer contents decide it
    LDC_TAINT_OPAQUE = 2, // something that is not followed decides it
    LDC_TAINT_ALWAYS = 4, // it is unlikely to be known for any single work-item either
} LdcTaint;

enum { LDC_TAINT_REASONS = LDC_TAINT_DATA | LDC_TAINT_OPAQUE };

// The numbers low, low + stride, ..., low + span, modulo two to the width.
typedef struct {
    int64_t low;           // sign-extended
    uint64_t span, stride; // both 0 for a single number
    uint8_t width, taint;
    bool empty;
} LdcInterval;

// A value read as signed or as unsigned numbers, without wrapping.
typedef struct {
    LdcWide low, high;
    uint64_t stride;
} LdcBounds;

static inline uint64_t ldc_width_mask(unsigned width)
{
    return UINT64_MAX >> (64 - width);
}

static inline LdcInterval ldc_interval_constant(unsigned width, uint64_t bits)
{
    return (LdcInterval){.low = ldc_sign_extend(bits, width), .width = (uint8_t)width};
}

static inline LdcInterval ldc_interval_any(unsigned width, unsigned taint)
{
    uint64_t mask = ldc_width_mask(width);
    return (LdcInterval){(int64_t) ~(mask >> 1), mask, 1, (uint8_t)width, (uint8_t)taint, false};
}

static inline LdcInterval ldc_interval_none(unsigned width)
{
    return (LdcInterval){.width = (uint8_t)width, .empty = true};
}

// From `low` up to at most `high`; more than fits the width wraps onto itself.
static inline LdcInterval ldc_interval_range(unsigned width, LdcWide low, LdcWide high,
                                             uint64_t stride)
{
    uint64_t mask = ldc_width_mask(width), span = (uint64_t)(high - low);
    stride = MAX(stride, 1);
    if (high - low > mask) {
        stride &= -stride;
        low = stride > mask ? low : ~(mask >> 1) | ((uint64_t)low & (stride - 1));
        span = mask;
    }
    span -= stride & (stride - 1) ? span % stride : span & (stride - 1);
    return (LdcInterval){
        ldc_sign_extend((uint64_t)low, width), span, span ? stride : 0, (uint8_t)width, 0, false};
}

static inline LdcBounds ldc_width_bounds(unsigned width, bool is_signed)
{
    uint64_t mask = ldc_width_mask(width);
    LdcWide low = is_signed ? (int64_t) ~(mask >> 1) : 0;
    return (LdcBounds){low, low + mask, 1};
}

static inline LdcBounds ldc_interval_bounds(const LdcInterval *value, bool is_signed)
{
    LdcBounds all = ldc_width_bounds(value->width, is_signed);
    LdcWide low =
        is_signed ? (LdcWide)value->low : (uint64_t)value->low & ldc_width_mask(value->width);
    return low + value->span > all.high ? all : (LdcBounds){low, low + value->span, value->stride};
}

uint64_t ldc_gcd(uint64_t left, uint64_t right);

// The first covers the union of two intervals, and the other two an intersection. Those keep the
// taint of `value`.
LdcInterval ldc_interval_join(const LdcInterval *left, const LdcInterval *right);
LdcInterval ldc_interval_meet(const LdcInterval *value, const LdcInterval *other);
LdcInterval ldc_interval_clip(const LdcInterval *value, LdcWide low, LdcWide high);

// Widening: extends `grown` on the sides where it exceeds `old`, so that the values of a loop reach
// a fixed point in a few rounds.
LdcInterval ldc_interval_widen(const LdcInterval *old, const LdcInterval *grown);
bool ldc_interval_equal(const LdcInterval *left, const LdcInterval *right);

LdcInterval ldc_interval_add(const LdcInterval *left, const LdcInterval *right);
LdcInterval ldc_interval_negate(const LdcInterval *value);
LdcInterval ldc_interval_multiply(const LdcInterval *left, const LdcInterval *right);

// True, false or either, for a comparison that can have these outcomes.
LdcInterval ldc_interval_of_outcomes(unsigned outcomes, int64_t relation);

typedef struct {
    const LdcInterval *first, *second, *third;
    int64_t immediate;
    unsigned width; // of the result
    int variant;
} LdcOperands;

typedef LdcInterval LdcEvaluator(const LdcOperands *operands);

typedef struct {
    LdcEvaluator *evaluate; // NULL where there are no operands
    uint8_t operand_count;
    uint8_t same_width_count; // of the first operands, which are as wide as the result
    uint8_t variant;          // tells apart operations with one evaluator; mostly whether signed
    bool sets_taint;          // otherwise the result has the taints of all operands
} LdcOperator;

extern const LdcOperator ldc_operators[LDC_OP_COUNT];

LdcEvaluator ldc_float_from_bits, ldc_float_from_integer, ldc_float_to_integer,
    ldc_float_arithmetic, ldc_float_minimum, ldc_float_narrow, ldc_float_floor, ldc_float_compare,
    ldc_float_assume;
