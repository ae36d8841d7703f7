// Unions, intersections, sums and products of intervals.
#include "analyzer/kernels/evaluate/interval.h"

uint64_t ldc_gcd(uint64_t left, uint64_t right)
{
    if (left == 1 || right == 1)
        return 1;
    while (right != 0 && right != left) {
        uint64_t rest = left % right;
        left = right;
        right = rest;
    }
    return left;
}

static LdcInterval tainted(LdcInterval value, unsigned taint)
{
    value.taint = value.span ? (uint8_t)taint : 0;
    return value;
}

static uint64_t distance(const LdcInterval *from, LdcWide to)
{
    return ((uint64_t)to - (uint64_t)from->low) & ldc_width_mask(from->width);
}

LdcInterval ldc_interval_join(const LdcInterval *left, const LdcInterval *right)
{
    // The union starts where one of the two does. As numbers wrap, either is possible, and the
    // shorter result is taken.
    uint64_t forward = distance(left, right->low), backward = distance(right, left->low);
    LdcWide from_left = MAX((LdcWide)left->span, (LdcWide)forward + right->span);
    LdcWide from_right = MAX((LdcWide)right->span, (LdcWide)backward + left->span);
    bool starts_left = from_left <= from_right;
    LdcWide low = starts_left ? left->low : right->low;
    uint64_t stride =
        ldc_gcd(ldc_gcd(left->stride, right->stride), starts_left ? forward : backward);
    unsigned taint = ((left->taint | right->taint) & LDC_TAINT_REASONS) |
                     (left->taint & right->taint & LDC_TAINT_ALWAYS);
    return tainted(ldc_interval_range(left->width, low, low + MIN(from_left, from_right), stride),
                   taint);
}

// Moves [*first, *last], counted from the value's start, inward onto its members.
static bool align(const LdcInterval *value, uint64_t *first, uint64_t *last)
{
    *last = MIN(*last, value->span);
    if (*first > *last)
        return false;
    if (value->stride > 1) {
        *first += (value->stride - *first % value->stride) % value->stride;
        *last -= *last % value->stride;
    }
    return *first <= *last;
}

LdcInterval ldc_interval_clip(const LdcInterval *value, LdcWide low, LdcWide high)
{
    uint64_t mask = ldc_width_mask(value->width);
    if (low > high)
        return ldc_interval_none(value->width);
    if (high - low >= mask)
        return *value;

    // The range may wrap past the value's start, and then cuts two pieces from it.
    uint64_t start = distance(value, low);
    LdcWide end = start + (high - low), base = value->low;
    uint64_t late[2] = {start, (uint64_t)MIN(end, (LdcWide)mask)};
    uint64_t early[2] = {0, (uint64_t)end & mask};
    bool has_late = align(value, &late[0], &late[1]);
    bool has_early = end > mask && align(value, &early[0], &early[1]);
    if (!has_late && !has_early)
        return ldc_interval_none(value->width);
    LdcWide first = has_early ? 0 : late[0], last = has_late ? late[1] : early[1];
    LdcWide around = (LdcWide)mask + 1 + early[1];
    uint64_t stride = value->stride;
    if (has_early && has_late && around - late[0] < last) {
        first = late[0];
        last = around;
        stride &= -stride;
    }
    return tainted(ldc_interval_range(value->width, base + first, base + last, stride),
                   value->taint);
}

LdcInterval ldc_interval_meet(const LdcInterval *value, const LdcInterval *other)
{
    LdcInterval result = ldc_interval_clip(value, other->low, (LdcWide)other->low + other->span);
    if (result.empty || other->stride <= MAX(result.stride, 1))
        return result;
    result = ldc_interval_clip(other, result.low, (LdcWide)result.low + result.span);
    return tainted(result, value->taint);
}

LdcInterval ldc_interval_widen(const LdcInterval *old, const LdcInterval *grown)
{
    for (int is_signed = 1; is_signed >= 0; is_signed--) {
        LdcBounds before = ldc_interval_bounds(old, is_signed),
                  now = ldc_interval_bounds(grown, is_signed);
        LdcBounds all = ldc_width_bounds(grown->width, is_signed);
        if (now.high - now.low != grown->span)
            continue;
        // A falling counter mostly stops at zero, so that is tried first. Next comes half the
        // type's range, which leaves room for one more step without wrapping.
        if (now.low < before.low) {
            LdcWide limit = now.low >= all.low / 2 ? all.low / 2 : all.low;
            uint64_t room = (uint64_t)(now.low - (now.low >= 0 ? 0 : limit));
            now.low -= room - room % MAX(now.stride, 1);
        }
        if (now.high > before.high)
            now.high = now.high <= all.high / 2 ? all.high / 2 : all.high;
        return tainted(ldc_interval_range(grown->width, now.low, now.high, now.stride),
                       grown->taint);
    }
    return ldc_interval_any(grown->width, grown->taint);
}

bool ldc_interval_equal(const LdcInterval *left, const LdcInterval *right)
{
    return left->low == right->low && left->span == right->span && left->stride == right->stride &&
           left->taint == right->taint;
}

LdcInterval ldc_interval_add(const LdcInterval *left, const LdcInterval *right)
{
    LdcWide low = (LdcWide)left->low + right->low;
    return ldc_interval_range(left->width, low, low + left->span + right->span,
                              ldc_gcd(left->stride, right->stride));
}

LdcInterval ldc_interval_negate(const LdcInterval *value)
{
    LdcInterval result = *value;
    result.low = ldc_sign_extend(-((uint64_t)value->low + value->span), value->width);
    return result;
}

static uint64_t magnitude(int64_t number)
{
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

static LdcInterval scale(const LdcInterval *value, int64_t factor)
{
    uint64_t size = magnitude(factor), low = (uint64_t)value->low * size;
    // The product may overflow. That keeps the stride's trailing zero bits, which are all that is
    // known of it after wrapping.
    uint64_t stride = value->stride * size;
    if (stride == 0)
        return ldc_interval_constant(value->width, (uint64_t)value->low * (uint64_t)factor);
    LdcInterval result =
        ldc_interval_range(value->width, low, low + (LdcWide)value->span * size, stride);
    return factor < 0 ? ldc_interval_negate(&result) : result;
}

LdcInterval ldc_interval_multiply(const LdcInterval *left, const LdcInterval *right)
{
    if (left->span == 0 || right->span == 0)
        return left->span ? scale(left, right->low) : scale(right, left->low);
    LdcBounds a = ldc_interval_bounds(left, true), b = ldc_interval_bounds(right, true);
    LdcWide corners[] = {a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high};
    uint64_t stride;
    if (__builtin_mul_overflow(ldc_gcd(magnitude((int64_t)a.low), a.stride),
                               ldc_gcd(magnitude((int64_t)b.low), b.stride), &stride))
        stride = 1;
    return ldc_interval_range(
        left->width, MIN(MIN(corners[0], corners[1]), MIN(corners[2], corners[3])),
        MAX(MAX(corners[0], corners[1]), MAX(corners[2], corners[3])), stride);
}

LdcInterval ldc_interval_of_outcomes(unsigned outcomes, int64_t relation)
{
    bool may_hold = outcomes & relation, may_fail = outcomes & ~relation;
    return may_hold && may_fail ? ldc_interval_any(1, 0) : ldc_interval_constant(1, may_hold);
}
