// Evaluates the integer operations on values, and lists all operations.
#include "analyzer/kernels/evaluate/interval.h"

static LdcWide absolute_of(LdcWide number)
{
    return number < 0 ? -number : number;
}

static LdcInterval hull(unsigned width, LdcWide a, LdcWide b, LdcWide c, LdcWide d, uint64_t stride)
{
    return ldc_interval_range(width, MIN(MIN(a, b), MIN(c, d)), MAX(MAX(a, b), MAX(c, d)), stride);
}

static LdcInterval add(const LdcOperands *in)
{
    return ldc_interval_add(in->first, in->second);
}

static LdcInterval subtract(const LdcOperands *in)
{
    LdcInterval negated = ldc_interval_negate(in->second);
    return ldc_interval_add(in->first, &negated);
}

static LdcInterval multiply(const LdcOperands *in)
{
    return ldc_interval_multiply(in->first, in->second);
}

static bool may_be_zero(LdcBounds bounds)
{
    return bounds.low <= 0 && bounds.high >= 0;
}

// Division by zero gives any value, whatever was divided.
static LdcInterval divided_by_zero(const LdcOperands *in)
{
    return ldc_interval_any(in->width, in->second->span ? 0 : LDC_TAINT_OPAQUE);
}

static LdcInterval divide(const LdcOperands *in)
{
    LdcBounds a = ldc_interval_bounds(in->first, in->variant);
    LdcBounds b = ldc_interval_bounds(in->second, in->variant);
    if (may_be_zero(b))
        return divided_by_zero(in);
    if (b.low != b.high)
        return hull(in->width, a.low / b.low, a.low / b.high, a.high / b.low, a.high / b.high, 1);
    uint64_t size = (uint64_t)absolute_of(b.low);
    bool even = a.stride >= size && a.stride % size == 0 && (a.low >= 0 || a.high <= 0);
    LdcWide first = a.low / b.low, last = a.high / b.low;
    return hull(in->width, first, first, last, last, even ? a.stride / size : 1);
}

static LdcInterval remainder_of(const LdcOperands *in)
{
    LdcBounds a = ldc_interval_bounds(in->first, in->variant);
    LdcBounds b = ldc_interval_bounds(in->second, in->variant);
    if (may_be_zero(b))
        return divided_by_zero(in);
    LdcWide largest = MAX(absolute_of(b.low), absolute_of(b.high)) - 1;
    if (b.low == b.high && a.low / b.low == a.high / b.low) {
        LdcWide taken = a.low / b.low * b.low;
        return ldc_interval_range(in->width, a.low - taken, a.high - taken, a.stride);
    }
    if (b.low == b.high && a.low >= 0) {
        uint64_t stride = ldc_gcd(a.stride, (uint64_t)largest + 1);
        return ldc_interval_range(in->width, (uint64_t)a.low % stride, largest, stride);
    }
    return ldc_interval_range(in->width, CLAMP(a.low, -largest, 0), CLAMP(a.high, 0, largest), 1);
}

typedef struct {
    uint64_t ones, unknown;
} Bits;

static Bits bits_of(const LdcInterval *value)
{
    LdcBounds bounds = ldc_interval_bounds(value, false);
    uint64_t differing = (uint64_t)(bounds.low ^ bounds.high);
    uint64_t unknown = differing ? UINT64_MAX >> __builtin_clzll(differing) : 0;
    unknown &= ~((value->stride & -value->stride) - 1);
    return (Bits){(uint64_t)value->low & ldc_width_mask(value->width) & ~unknown, unknown};
}

static LdcInterval value_of_bits(unsigned width, uint64_t ones, uint64_t unknown)
{
    ones &= ~unknown;
    return ldc_interval_range(width, ones, ones | unknown, unknown & -unknown);
}

static LdcInterval bitwise_and(const LdcOperands *in)
{
    const LdcInterval *value = in->first->span ? in->first : in->second;
    const LdcInterval *other = in->first->span ? in->second : in->first;
    Bits a = bits_of(value), b = bits_of(other);
    if (other->span == 0 && (a.unknown & ~b.ones) == 0) {
        LdcInterval cleared = ldc_interval_constant(in->width, -(a.ones & ~b.ones));
        return ldc_interval_add(value, &cleared);
    }
    uint64_t unit = -(uint64_t)other->low;
    if (other->span == 0 && other->low < 0 && (unit & (unit - 1)) == 0)
        return ldc_interval_range(in->width, value->low & other->low,
                                  (LdcWide)value->low + value->span, unit);

    uint64_t ones = a.ones & b.ones, possible = (a.ones | a.unknown) & (b.ones | b.unknown);
    LdcInterval result = value_of_bits(in->width, ones, possible & ~ones);
    return ldc_interval_clip(
        &result, 0,
        MIN(ldc_interval_bounds(value, false).high, ldc_interval_bounds(other, false).high));
}

static LdcInterval bitwise_or(const LdcOperands *in)
{
    Bits a = bits_of(in->first), b = bits_of(in->second);
    if (((a.ones | a.unknown) & (b.ones | b.unknown)) == 0)
        return add(in);
    uint64_t ones = a.ones | b.ones;
    return value_of_bits(in->width, ones, (a.unknown | b.unknown) & ~ones);
}

static LdcInterval bitwise_xor(const LdcOperands *in)
{
    if (in->second->span == 0 && in->second->low == -1)
        return subtract(&(LdcOperands){.first = in->second, .second = in->first});
    Bits a = bits_of(in->first), b = bits_of(in->second);
    return value_of_bits(in->width, a.ones ^ b.ones, a.unknown | b.unknown);
}

static LdcInterval shift_left(const LdcOperands *in)
{
    LdcBounds count = ldc_interval_bounds(in->second, false);
    if (count.high >= in->width)
        return ldc_interval_any(in->width, 0);
    uint64_t least = UINT64_C(1) << count.low;
    LdcInterval factor = ldc_interval_range(in->width, least, UINT64_C(1) << count.high, least);
    return ldc_interval_multiply(in->first, &factor);
}

static LdcInterval shift_right(const LdcOperands *in)
{
    LdcBounds a = ldc_interval_bounds(in->first, in->variant);
    LdcBounds count = ldc_interval_bounds(in->second, false);
    if (count.high >= in->width)
        return ldc_interval_any(in->width, 0);
    int least = (int)count.low, most = (int)count.high;
    bool even = least == most && a.stride >> least << least == a.stride;
    return hull(in->width, a.low >> least, a.low >> most, a.high >> least, a.high >> most,
                even ? a.stride >> least : 1);
}

static LdcInterval extreme(const LdcOperands *in, bool greatest)
{
    LdcBounds a = ldc_interval_bounds(in->first, in->variant);
    LdcBounds b = ldc_interval_bounds(in->second, in->variant);
    if (a.high <= b.low || b.high <= a.low)
        return (a.high <= b.low) == greatest ? *in->second : *in->first;
    uint64_t stride = ldc_gcd(ldc_gcd(a.stride, b.stride), (uint64_t)absolute_of(a.low - b.low));
    return greatest ? ldc_interval_range(in->width, MAX(a.low, b.low), MAX(a.high, b.high), stride)
                    : ldc_interval_range(in->width, MIN(a.low, b.low), MIN(a.high, b.high), stride);
}

static LdcInterval minimum(const LdcOperands *in)
{
    return extreme(in, false);
}

static LdcInterval maximum(const LdcOperands *in)
{
    return extreme(in, true);
}

static LdcInterval absolute(const LdcOperands *in)
{
    LdcBounds a = ldc_interval_bounds(in->first, true);
    if (a.low >= 0 || a.high <= 0)
        return a.low >= 0 ? *in->first : ldc_interval_negate(in->first);
    return ldc_interval_range(in->width, 0, MAX(-a.low, a.high), 1);
}

static LdcInterval truncate_bits(const LdcOperands *in)
{
    const LdcInterval *value = in->first;
    return ldc_interval_range(in->width, value->low, (LdcWide)value->low + value->span,
                              value->stride);
}

static LdcInterval extend(const LdcOperands *in)
{
    LdcBounds bounds = ldc_interval_bounds(in->first, in->variant);
    return ldc_interval_range(in->width, bounds.low, bounds.high, bounds.stride);
}

// Drivers differ on operands that do not fit: some cut them and some do not.
static LdcInterval fit_24_bits(const LdcOperands *in)
{
    LdcBounds a = ldc_interval_bounds(in->first, in->immediate);
    LdcBounds allowed = ldc_width_bounds(24, in->immediate);
    return a.low >= allowed.low && a.high <= allowed.high ? *in->first
                                                          : ldc_interval_any(in->width, 0);
}

static LdcInterval compare(const LdcOperands *in)
{
    LdcBounds a = ldc_interval_bounds(in->first, in->variant);
    LdcBounds b = ldc_interval_bounds(in->second, in->variant);
    unsigned outcomes = (a.low < b.high ? LDC_LESS : 0) | (a.high > b.low ? LDC_GREATER : 0);
    if (a.low <= b.high && b.low <= a.high) {
        // Testing for equality costs more, and is needless where the other outcomes leave the
        // result unknown anyway.
        bool open = (outcomes & in->immediate) && (outcomes & ~in->immediate);
        if (open || !ldc_interval_meet(in->first, in->second).empty)
            outcomes |= LDC_EQUAL;
    }
    return ldc_interval_of_outcomes(outcomes, in->immediate);
}

static LdcInterval choose(const LdcOperands *in)
{
    if (in->third->span == 0)
        return in->third->low ? *in->first : *in->second;
    LdcInterval result = ldc_interval_join(in->first, in->second);
    result.taint |= in->third->taint;
    return result;
}

static LdcInterval unmodelled(const LdcOperands *in)
{
    bool known = in->first->span == 0 && in->second->span == 0;
    return ldc_interval_any(in->width, LDC_TAINT_ALWAYS | (known ? LDC_TAINT_OPAQUE : 0));
}

static LdcInterval assume_equal(const LdcOperands *in)
{
    return ldc_interval_meet(in->first, in->second);
}

static LdcInterval assume_relation(const LdcOperands *in)
{
    LdcBounds all = ldc_width_bounds(in->width, in->variant);
    LdcBounds other = ldc_interval_bounds(in->second, in->variant);
    bool less = in->immediate & LDC_LESS, greater = in->immediate & LDC_GREATER;
    bool strict = !(in->immediate & LDC_EQUAL);
    if (less && greater)
        return strict && other.low == other.high
                   ? ldc_interval_clip(in->first, other.low + 1, other.low + (all.high - all.low))
                   : *in->first;
    if (!less && !greater)
        return assume_equal(in);
    return less ? ldc_interval_clip(in->first, all.low, other.high - strict)
                : ldc_interval_clip(in->first, other.low + strict, all.high);
}

static LdcInterval assume_truncated(const LdcOperands *in)
{
    const LdcInterval *wide = in->first, *narrow = in->second;
    uint64_t mask = ldc_width_mask(narrow->width);
    if (wide->span > mask)
        return *wide;
    LdcInterval cut = truncate_bits(&(LdcOperands){.first = wide, .width = narrow->width});
    LdcInterval left = ldc_interval_meet(&cut, narrow);
    if (left.empty)
        return left;
    LdcWide start = ((uint64_t)left.low - (uint64_t)wide->low) & mask;
    if (start + left.span > wide->span)
        return *wide;
    return ldc_interval_clip(wide, wide->low + start, wide->low + start + left.span);
}

static LdcInterval assume_product(const LdcOperands *in)
{
    LdcWide factor = in->third->low;
    LdcBounds a = ldc_interval_bounds(in->first, true),
              product = ldc_interval_bounds(in->second, true);
    LdcBounds all = ldc_width_bounds(in->width, true);
    if (in->third->span || factor <= 0 || a.low < 0 || a.high * factor > all.high)
        return *in->first;
    return ldc_interval_clip(in->first, (MAX(product.low, 0) + factor - 1) / factor,
                             product.high / factor);
}

const LdcOperator ldc_operators[LDC_OP_COUNT] = {
    [LDC_OP_ADD] = {add, 2, 2, 0, false},
    [LDC_OP_SUBTRACT] = {subtract, 2, 2, 0, false},
    [LDC_OP_MULTIPLY] = {multiply, 2, 2, 0, false},
    [LDC_OP_SIGNED_DIVIDE] = {divide, 2, 2, true, false},
    [LDC_OP_UNSIGNED_DIVIDE] = {divide, 2, 2, false, false},
    [LDC_OP_SIGNED_REMAINDER] = {remainder_of, 2, 2, true, false},
    [LDC_OP_UNSIGNED_REMAINDER] = {remainder_of, 2, 2, false, false},
    [LDC_OP_AND] = {bitwise_and, 2, 2, 0, false},
    [LDC_OP_OR] = {bitwise_or, 2, 2, 0, false},
    [LDC_OP_XOR] = {bitwise_xor, 2, 2, 0, false},
    [LDC_OP_SHIFT_LEFT] = {shift_left, 2, 2, 0, false},
    [LDC_OP_SIGNED_SHIFT_RIGHT] = {shift_right, 2, 2, true, false},
    [LDC_OP_UNSIGNED_SHIFT_RIGHT] = {shift_right, 2, 2, false, false},
    [LDC_OP_SIGNED_MINIMUM] = {minimum, 2, 2, true, false},
    [LDC_OP_UNSIGNED_MINIMUM] = {minimum, 2, 2, false, false},
    [LDC_OP_SIGNED_MAXIMUM] = {maximum, 2, 2, true, false},
    [LDC_OP_UNSIGNED_MAXIMUM] = {maximum, 2, 2, false, false},
    [LDC_OP_ABSOLUTE] = {absolute, 1, 1, 0, false},
    [LDC_OP_TRUNCATE] = {truncate_bits, 1, 0, 0, false},
    [LDC_OP_SIGN_EXTEND] = {extend, 1, 0, true, false},
    [LDC_OP_ZERO_EXTEND] = {extend, 1, 0, false, false},
    [LDC_OP_FIT_24_BITS] = {fit_24_bits, 1, 1, 0, false},
    [LDC_OP_SIGNED_COMPARE] = {compare, 2, 0, true, false},
    [LDC_OP_UNSIGNED_COMPARE] = {compare, 2, 0, false, false},
    [LDC_OP_FLOAT_COMPARE] = {ldc_float_compare, 2, 0, 0, false},
    [LDC_OP_SELECT] = {choose, 3, 2, 0, true},
    [LDC_OP_UNMODELLED] = {unmodelled, 2, 0, 0, false},
    [LDC_OP_FLOAT_FROM_BITS] = {ldc_float_from_bits, 1, 0, 0, false},
    [LDC_OP_FLOAT_FROM_SIGNED] = {ldc_float_from_integer, 1, 0, true, false},
    [LDC_OP_FLOAT_FROM_UNSIGNED] = {ldc_float_from_integer, 1, 0, false, false},
    [LDC_OP_FLOAT_ADD] = {ldc_float_arithmetic, 2, 2, '+', false},
    [LDC_OP_FLOAT_MULTIPLY] = {ldc_float_arithmetic, 2, 2, '*', false},
    [LDC_OP_FLOAT_DIVIDE] = {ldc_float_arithmetic, 2, 2, '/', false},
    [LDC_OP_FLOAT_MINIMUM] = {ldc_float_minimum, 2, 2, 0, false},
    [LDC_OP_FLOAT_NARROW] = {ldc_float_narrow, 1, 1, 0, false},
    [LDC_OP_FLOAT_FLOOR] = {ldc_float_floor, 1, 1, 0, false},
    [LDC_OP_FLOAT_TO_INTEGER] = {ldc_float_to_integer, 1, 0, 0, false},
    [LDC_OP_ASSUME_SIGNED] = {assume_relation, 2, 2, true, true},
    [LDC_OP_ASSUME_UNSIGNED] = {assume_relation, 2, 2, false, true},
    [LDC_OP_ASSUME_FLOAT] = {ldc_float_assume, 2, 2, 0, true},
    [LDC_OP_ASSUME_EQUAL] = {assume_equal, 2, 2, 0, true},
    [LDC_OP_ASSUME_TRUNCATED] = {assume_truncated, 2, 1, 0, true},
    [LDC_OP_ASSUME_PRODUCT] = {assume_product, 3, 3, 0, true},
};
