// Evaluates floating-point operations on ranges of keys.
//
// Devices fuse operations, flush denormals and divide inexactly. So a result is a single number
// only if no rounding took place; otherwise it is a range that holds every legal answer.
#include "analyzer/kernels/evaluate/interval.h"
#include "analyzer/values/values.h"

#include <float.h>
#include <math.h>

typedef struct {
    double low, high; // low > high where it can only be NaN
    bool may_be_nan;
} Numbers;

typedef struct {
    int digits;
    double least_normal, greatest;
    double error; // relative; more than the 2.5 ulp that a division may be off by
} Format;

static const Format formats[] = {
    [16 / 32] = {11, 0x1p-14, 65504, 0x1p-8},
    [32 / 32] = {FLT_MANT_DIG, FLT_MIN, FLT_MAX, 0x1p-21},
    [64 / 32] = {DBL_MANT_DIG, DBL_MIN, DBL_MAX, 0x1p-50},
};

static const Numbers no_numbers = {INFINITY, -INFINITY, false};

static Numbers numbers_of(const LdcInterval *value)
{
    int64_t least = ldc_float_key(-INFINITY), greatest = ldc_float_key(INFINITY);
    LdcBounds keys = ldc_interval_bounds(value, true);
    if (keys.high < least || keys.low > greatest)
        return (Numbers){INFINITY, -INFINITY, true};
    return (Numbers){ldc_float_of_key(MAX((int64_t)keys.low, least)),
                     ldc_float_of_key(MIN((int64_t)keys.high, greatest)),
                     keys.low < least || keys.high > greatest};
}

static bool is_finite(Numbers numbers)
{
    return !numbers.may_be_nan && isfinite(numbers.low) && isfinite(numbers.high);
}

// No operation here shows the sign of a zero, so either may stand for both.
static LdcInterval value_of(Numbers numbers)
{
    if (numbers.may_be_nan)
        return ldc_interval_any(64, 0);
    return ldc_interval_range(64, ldc_float_key(numbers.low + 0.0),
                              ldc_float_key(numbers.high + 0.0), 1);
}

static uint64_t trailing_digits(double number, int kept)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits & ((UINT64_C(1) << (DBL_MANT_DIG - kept)) - 1);
}

// Extends `numbers` by what a device may give for a result near `number`.
static void include(Numbers *numbers, double number, bool exact, int64_t precision)
{
    const Format *format = &formats[precision / 32];
    double size = fabs(number);
    double error = exact && !trailing_digits(number, format->digits) ? 0 : size * format->error;
    if (size < format->least_normal && (size > 0 || !exact))
        error = format->least_normal;
    numbers->may_be_nan |= !(size + error <= format->greatest);
    numbers->low = fmin(numbers->low, number - error);
    numbers->high = fmax(numbers->high, number + error);
}

LdcInterval ldc_float_from_bits(const LdcOperands *in)
{
    if (in->first->span)
        return ldc_interval_any(64, 0);
    double number = ldc_float_decode((uint64_t)in->first->low, (size_t)in->immediate / 8);
    if (!isfinite(number))
        return ldc_interval_constant(64, (uint64_t)ldc_float_key(number));
    Numbers result = no_numbers;
    include(&result, number, true, in->immediate);
    return value_of(result);
}

LdcInterval ldc_float_from_integer(const LdcOperands *in)
{
    LdcBounds bounds = ldc_interval_bounds(in->first, in->variant);
    Numbers result = no_numbers;
    include(&result, (double)bounds.low, (LdcWide)(double)bounds.low == bounds.low, in->immediate);
    include(&result, (double)bounds.high, (LdcWide)(double)bounds.high == bounds.high,
            in->immediate);
    return value_of(result);
}

LdcInterval ldc_float_to_integer(const LdcOperands *in)
{
    Numbers numbers = numbers_of(in->first);
    LdcBounds all = ldc_width_bounds(in->width, in->immediate);
    if (!is_finite(numbers) || trunc(numbers.low) < (double)all.low ||
        numbers.high >= (double)(all.high + 1))
        return ldc_interval_any(in->width, 0);
    return ldc_interval_range(in->width, (LdcWide)numbers.low, (LdcWide)numbers.high, 1);
}

static double calculate(int symbol, double left, double right, bool *exact)
{
    if (symbol == '+') {
        double sum = left + right;
        *exact = sum - left == right && sum - right == left;
        return sum;
    }
    double result = symbol == '*' ? left * right : left / right;
    if (fabs(result) < DBL_MIN / DBL_EPSILON)
        *exact = left == 0 || right == 0;
    else
        *exact = symbol == '*' ? fma(left, right, -result) == 0 : !trailing_digits(right, 1);
    return result;
}

LdcInterval ldc_float_arithmetic(const LdcOperands *in)
{
    Numbers a = numbers_of(in->first), b = numbers_of(in->second);
    bool divides = in->variant == '/';
    if (!is_finite(a) || !is_finite(b) || (divides && b.low <= 0 && b.high >= 0)) {
        // Zero times anything is zero or NaN, so the product does not count as decided by a
        // buffer's contents.
        bool by_zero = (a.low == 0 && a.high == 0) || (b.low == 0 && b.high == 0);
        return ldc_interval_any(64, by_zero && in->variant != '+' ? LDC_TAINT_OPAQUE : 0);
    }
    Numbers result = no_numbers;
    for (int corner = 0; corner < 4; corner++) {
        bool exact;
        double number = calculate(in->variant, corner & 1 ? a.low : a.high,
                                  corner & 2 ? b.low : b.high, &exact);
        include(&result, number, exact && !(divides && b.low < b.high), in->immediate);
    }
    return value_of(result);
}

// The minimum of a number and NaN is the number.
LdcInterval ldc_float_minimum(const LdcOperands *in)
{
    Numbers a = numbers_of(in->first), b = numbers_of(in->second);
    return value_of(
        (Numbers){fmin(a.low, b.low),
                  fmin(a.may_be_nan ? INFINITY : a.high, b.may_be_nan ? INFINITY : b.high),
                  a.may_be_nan && b.may_be_nan});
}

LdcInterval ldc_float_narrow(const LdcOperands *in)
{
    Numbers numbers = numbers_of(in->first), result = no_numbers;
    result.may_be_nan = numbers.may_be_nan;
    include(&result, numbers.low, true, in->immediate);
    include(&result, numbers.high, true, in->immediate);
    return value_of(result);
}

LdcInterval ldc_float_floor(const LdcOperands *in)
{
    Numbers numbers = numbers_of(in->first);
    return value_of((Numbers){floor(numbers.low), floor(numbers.high), numbers.may_be_nan});
}

LdcInterval ldc_float_compare(const LdcOperands *in)
{
    Numbers a = numbers_of(in->first), b = numbers_of(in->second);
    unsigned outcomes = a.may_be_nan || b.may_be_nan ? LDC_UNORDERED : 0;
    if (a.low <= a.high && b.low <= b.high)
        outcomes |= (a.low < b.high ? LDC_LESS : 0) | (a.high > b.low ? LDC_GREATER : 0) |
                    (a.low <= b.high && b.low <= a.high ? LDC_EQUAL : 0);
    return ldc_interval_of_outcomes(outcomes, in->immediate);
}

static LdcWide first_key(double number)
{
    return ldc_float_key(number == 0 ? -0.0 : number);
}

static LdcWide last_key(double number)
{
    return ldc_float_key(number == 0 ? 0.0 : number);
}

LdcInterval ldc_float_assume(const LdcOperands *in)
{
    Numbers other = numbers_of(in->second);
    bool less = in->immediate & LDC_LESS, greater = in->immediate & LDC_GREATER;
    bool equal = in->immediate & LDC_EQUAL, unordered = in->immediate & LDC_UNORDERED;
    if (unordered && (other.may_be_nan || less == greater))
        return *in->first;
    LdcWide low = equal ? first_key(other.low) : last_key(other.low) + 1;
    LdcWide high = equal ? last_key(other.high) : first_key(other.high) - 1;
    // The keys of NaNs lie above +infinity and below -infinity, which is one range when it wraps.
    LdcWide circle = (LdcWide)1 << 64;
    if (less)
        low = unordered ? last_key(INFINITY) + 1 - circle : first_key(-INFINITY);
    if (greater)
        high = unordered ? first_key(-INFINITY) - 1 + circle : last_key(INFINITY);
    return ldc_interval_clip(in->first, low, high);
}
