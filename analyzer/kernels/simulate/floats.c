// Computes floats and doubles. A device may fuse or approximate an operation, so a result that had
// to be rounded is marked, and decides a comparison or an integer only by a clear margin.
#include "analyzer/kernels/simulate/value.h"

#include <math.h>
#include <string.h>

#define MARGIN 1e-4L

static const LdcScalar unknown;

static long double decode(uint64_t bits, unsigned width)
{
    float single;
    double whole;
    memcpy(&single, &(uint32_t){(uint32_t)bits}, sizeof single);
    memcpy(&whole, &bits, sizeof whole);
    return width == 32 ? single : whole;
}

static LdcScalar encode(long double value, unsigned width, bool is_rounded)
{
    LdcScalar result = ldc_scalar_of(0);
    uint32_t single;
    memcpy(&single, &(float){(float)value}, sizeof single);
    if (width == 32)
        result.bits = single;
    else
        memcpy(&result.bits, &(double){(double)value}, sizeof result.bits);
    // Fast mathematics may treat these otherwise, and a device may flush what is tiny.
    long double stored = decode(result.bits, width);
    if (!isfinite(stored) || (value != 0 && fabsl(stored) < 1e-30L))
        return unknown;
    result.marks = is_rounded || stored != value ? LDC_MARK_ROUNDED : 0;
    return result;
}

static long double margin_of(long double value)
{
    return MARGIN * (1 + fabsl(value));
}

bool ldc_floats_are_close(uint64_t left, uint64_t right, unsigned width)
{
    return fabsl(decode(left, width) - decode(right, width)) <= margin_of(decode(left, width));
}

static LdcScalar compare(const LdcBodyInstruction *instruction, long double left, long double right,
                         bool is_rounded)
{
    if (is_rounded && fabsl(left - right) <= margin_of(left))
        return unknown;
    unsigned relation = left < right    ? LDC_BODY_LESS
                        : left > right  ? LDC_BODY_GREATER
                        : left == right ? LDC_BODY_EQUAL
                                        : LDC_BODY_UNORDERED;
    return ldc_scalar_of((instruction->immediate & relation) != 0);
}

// Whether a function that steps, such as floorl, gives one result however the value was rounded.
static bool is_steady(long double (*function)(long double), long double value, bool is_rounded)
{
    return !is_rounded || function(value - margin_of(value)) == function(value + margin_of(value));
}

static LdcScalar call_function(const LdcBodyInstruction *instruction, long double left,
                               long double right, bool is_rounded)
{
#define EXACT(name) [LDC_BODY_CALL_##name] = {name##l, true},
#define ROUNDED(name) [LDC_BODY_CALL_##name] = {name##l, false},
    static const struct {
        long double (*compute)(long double);
        bool is_exact;
    } functions[] = {LDC_BODY_EXACT_FUNCTIONS(EXACT) LDC_BODY_ROUNDED_FUNCTIONS(ROUNDED)};
    uint64_t which = instruction->immediate;
    unsigned width = instruction->width;
    if (which == LDC_BODY_CALL_min || which == LDC_BODY_CALL_max)
        return encode(which == LDC_BODY_CALL_min ? fminl(left, right) : fmaxl(left, right), width,
                      is_rounded);
    if (which == LDC_BODY_CALL_abs || which == LDC_BODY_CALL_fabs)
        return encode(fabsl(left), width, is_rounded);
    if (which >= sizeof functions / sizeof *functions ||
        (functions[which].is_exact && !is_steady(functions[which].compute, left, is_rounded)))
        return unknown;
    return encode(functions[which].compute(left), width, !functions[which].is_exact);
}

static LdcScalar convert(const LdcBodyInstruction *instruction, const LdcScalar *a)
{
    unsigned from = (uint8_t)instruction->immediate, width = instruction->width;
    bool is_rounded = a->marks & LDC_MARK_ROUNDED,
         from_float = instruction->immediate & LDC_BODY_FROM_FLOAT;
    if (from_float ? from < 32 : is_rounded)
        return unknown;
    long double value = from_float ? decode(a->bits, from)
                        : instruction->immediate & LDC_BODY_FROM_SIGNED
                            ? (long double)ldc_bits_signed(a->bits, from)
                            : (long double)a->bits;
    if (instruction->flags & LDC_BODY_FLOAT)
        return encode(value, width, is_rounded);
    bool is_signed = instruction->flags & LDC_BODY_SIGNED;
    long double highest = ldc_bits_mask(width) >> is_signed, lowest = is_signed ? -highest - 1 : 0;
    long double whole = truncl(value), fitted = fminl(fmaxl(whole, lowest), highest);
    if (isnan(value) || !is_steady(truncl, value, is_rounded) ||
        (fitted != whole && !(instruction->immediate & LDC_BODY_SATURATES)))
        return unknown;
    return ldc_scalar_of(is_signed ? (uint64_t)(int64_t)fitted : (uint64_t)fitted);
}

LdcScalar ldc_scalar_compute_float(const LdcBodyInstruction *instruction, const LdcScalar *a,
                                   const LdcScalar *b)
{
    unsigned width = instruction->width;
    if (instruction->flags & LDC_BODY_FLOAT && width < 32)
        return unknown;
    if (instruction->opcode == LDC_BODY_CONVERT)
        return convert(instruction, a);
    long double left = decode(a->bits, width), right = decode(b->bits, width);
    bool is_rounded = (a->marks | b->marks) & LDC_MARK_ROUNDED;
    long double sum = instruction->opcode == LDC_BODY_ADD ? left + right : left - right;
    switch (instruction->opcode) {
    case LDC_BODY_ADD:
    case LDC_BODY_SUBTRACT:
        // Cancellation would leave an error that is larger than the margin.
        return is_rounded && fabsl(left) > 100 * (1 + fabsl(sum)) ? unknown
                                                                  : encode(sum, width, is_rounded);
    case LDC_BODY_MULTIPLY:
        return encode(left * right, width, is_rounded);
    case LDC_BODY_DIVIDE:
        // Only a power of two divides exactly on every device.
        return encode(left / right, width,
                      is_rounded || (left != 0 && fabsl(frexpl(right, &(int){0})) != 0.5L));
    case LDC_BODY_COMPARE:
        return compare(instruction, left, right, is_rounded);
    case LDC_BODY_FUNCTION:
        return call_function(instruction, left, right, is_rounded);
    default:
        return unknown;
    }
}
