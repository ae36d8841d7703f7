// Each operation on values covers what it gives on their members, and is exact on single numbers.
#include "analyzer/kernels/evaluate/interval.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { ROUNDS = 20000 };

static GRand *dice;

static uint64_t random_bits(void)
{
    uint64_t bits = (uint64_t)g_rand_int(dice) << 32 | g_rand_int(dice);
    return bits >> g_rand_int_range(dice, 0, 64);
}

// Near zero, near the signed limits, or anywhere.
static LdcInterval random_value(unsigned width)
{
    uint64_t low = g_rand_boolean(dice) ? random_bits() % 20 : random_bits();
    low = (g_rand_boolean(dice) ? low : -low) +
          (g_rand_int(dice) % 4 ? 0 : UINT64_C(1) << (width - 1));
    uint64_t stride = g_rand_boolean(dice) ? 1 : 1 + random_bits() % 24;
    uint64_t span = g_rand_boolean(dice) ? random_bits() % 100 : random_bits();
    return ldc_interval_range(width, low, (LdcWide)low + (g_rand_int(dice) % 3 ? span : 0), stride);
}

static uint64_t random_member(const LdcInterval *value)
{
    uint64_t last = value->span ? value->span / value->stride : 0, index = random_bits();
    index = MIN(index, last);
    index = g_rand_boolean(dice) ? index : last - index;
    return ((uint64_t)value->low + index * value->stride) & ldc_width_mask(value->width);
}

static bool contains(const LdcInterval *value, uint64_t bits)
{
    uint64_t distance = (bits - (uint64_t)value->low) & ldc_width_mask(value->width);
    return !value->empty && distance <= value->span && (!distance || distance % value->stride == 0);
}

static LdcInterval apply(LdcOperation operation, unsigned width, int64_t immediate,
                         const LdcInterval *a, const LdcInterval *b)
{
    const LdcOperator *rule = &ldc_operators[operation];
    return rule->evaluate(&(LdcOperands){a, b, NULL, immediate, width, rule->variant});
}

// False where the result is undefined.
static bool calculate(LdcOperation operation, unsigned width, uint64_t a, uint64_t b,
                      uint64_t *result)
{
    LdcWide x = ldc_sign_extend(a, width), y = ldc_sign_extend(b, width);
    bool divides = operation >= LDC_OP_SIGNED_DIVIDE && operation <= LDC_OP_UNSIGNED_REMAINDER;
    bool shifts = operation >= LDC_OP_SHIFT_LEFT && operation <= LDC_OP_UNSIGNED_SHIFT_RIGHT;
    const LdcWide results[] = {
        [LDC_OP_ADD] = a + b,
        [LDC_OP_SUBTRACT] = a - b,
        [LDC_OP_MULTIPLY] = x * y,
        [LDC_OP_SIGNED_DIVIDE] = y ? x / y : 0,
        [LDC_OP_UNSIGNED_DIVIDE] = b ? a / b : 0,
        [LDC_OP_SIGNED_REMAINDER] = y ? x % y : 0,
        [LDC_OP_UNSIGNED_REMAINDER] = b ? a % b : 0,
        [LDC_OP_AND] = a & b,
        [LDC_OP_OR] = a | b,
        [LDC_OP_XOR] = a ^ b,
        [LDC_OP_SHIFT_LEFT] = a << b % 64,
        [LDC_OP_SIGNED_SHIFT_RIGHT] = x >> b % 64,
        [LDC_OP_UNSIGNED_SHIFT_RIGHT] = a >> b % 64,
        [LDC_OP_SIGNED_MINIMUM] = MIN(x, y),
        [LDC_OP_UNSIGNED_MINIMUM] = MIN(a, b),
        [LDC_OP_SIGNED_MAXIMUM] = MAX(x, y),
        [LDC_OP_UNSIGNED_MAXIMUM] = MAX(a, b),
        [LDC_OP_ABSOLUTE] = ABS(x),
    };
    *result = (uint64_t)results[operation];
    return !(divides && b == 0) && !(shifts && b >= width);
}

static void check_arithmetic(const LdcInterval *a, const LdcInterval *b, uint64_t x, uint64_t y)
{
    for (LdcOperation operation = LDC_OP_ADD; operation <= LDC_OP_ABSOLUTE; operation++) {
        uint64_t expected;
        if (!calculate(operation, a->width, x, y, &expected))
            continue;
        LdcInterval result = apply(operation, a->width, 0, a, b);
        if (!contains(&result, expected) || (!a->span && !b->span && result.span))
            fail_msg("operation %d on %ju and %ju of %d bits", operation, x, y, a->width);
    }
}

static void check_relations(const LdcInterval *a, const LdcInterval *b, uint64_t x, uint64_t y)
{
    for (int is_signed = 0; is_signed < 2; is_signed++) {
        bool less = is_signed ? ldc_sign_extend(x, a->width) < ldc_sign_extend(y, a->width) : x < y;
        int outcome = x == y ? LDC_EQUAL : less ? LDC_LESS : LDC_GREATER;
        for (int relation = 1; relation < 7; relation++) {
            LdcInterval truth = apply(is_signed ? LDC_OP_SIGNED_COMPARE : LDC_OP_UNSIGNED_COMPARE,
                                      1, relation, a, b);
            LdcInterval narrowed = apply(is_signed ? LDC_OP_ASSUME_SIGNED : LDC_OP_ASSUME_UNSIGNED,
                                         a->width, relation, a, b);
            assert_true(contains(&truth, (outcome & relation) != 0));
            assert_true(!(outcome & relation) || contains(&narrowed, x));
        }
    }
}

static void check_sets(const LdcInterval *a, const LdcInterval *b, uint64_t x, uint64_t y)
{
    LdcInterval both = ldc_interval_join(a, b), widened = ldc_interval_widen(a, &both);
    assert_true(contains(&both, x) && contains(&both, y));
    assert_true(contains(&widened, x) && contains(&widened, y));
    LdcInterval common = ldc_interval_meet(a, &widened), reversed = ldc_interval_meet(&widened, b);
    assert_true(contains(&common, x) && contains(&reversed, y));

    LdcInterval cut = apply(LDC_OP_TRUNCATE, 4, 0, a, NULL), nibble = ldc_interval_constant(4, x);
    LdcInterval restored = apply(LDC_OP_ASSUME_TRUNCATED, a->width, 0, a, &nibble);
    assert_true(contains(&cut, x) && contains(&restored, x));
    LdcInterval extended = apply(LDC_OP_SIGN_EXTEND, 64, 0, a, NULL);
    assert_true(contains(&extended, (uint64_t)ldc_sign_extend(x, a->width)));
}

static void integers(void **state)
{
    (void)state;
    static const unsigned widths[] = {5, 8, 32, 64};
    for (unsigned round = 0; round < 4 * ROUNDS; round++) {
        LdcInterval a = random_value(widths[round % 4]), b = random_value(widths[round % 4]);
        uint64_t x = random_member(&a), y = random_member(&b);
        check_arithmetic(&a, &b, x, y);
        check_relations(&a, &b, x, y);
        check_sets(&a, &b, x, y);
    }
}

static float random_float(void)
{
    static const float special[] = {0.0F,  -0.0F,  1,        -2,        0.1F,
                                    3e38F, 1e-40F, INFINITY, -INFINITY, NAN};
    return g_rand_boolean(dice) ? special[g_rand_int(dice) % G_N_ELEMENTS(special)]
                                : (float)g_rand_double_range(dice, -100, 100);
}

static LdcInterval range_around(float number)
{
    LdcInterval one = ldc_interval_constant(64, (uint64_t)ldc_float_key(number));
    LdcInterval other = ldc_interval_constant(64, (uint64_t)ldc_float_key(random_float()));
    return g_rand_boolean(dice) ? one : ldc_interval_join(&one, &other);
}

static bool contains_float(const LdcInterval *value, double number)
{
    return contains(value, (uint64_t)ldc_float_key(number)) ||
           (number == 0 && contains(value, (uint64_t)ldc_float_key(-number)));
}

static void floats(void **state)
{
    (void)state;
    for (unsigned round = 0; round < ROUNDS; round++) {
        float x = random_float(), y = random_float();
        LdcInterval a = range_around(x), b = range_around(y);
        const float results[] = {x + y, x * y, x / y, fminf(x, y), x, floorf(x)};
        for (unsigned i = 0; i < G_N_ELEMENTS(results); i++) {
            LdcInterval result = apply(LDC_OP_FLOAT_ADD + i, 64, 32, &a, &b);
            if (!contains_float(&result, results[i]))
                fail_msg("float operation %u on %a and %a", i, x, y);
        }
        int outcome = x == y ? LDC_EQUAL : x < y ? LDC_LESS : x > y ? LDC_GREATER : LDC_UNORDERED;
        for (int relation = 0; relation < 16; relation++) {
            LdcInterval truth = apply(LDC_OP_FLOAT_COMPARE, 1, relation, &a, &b);
            LdcInterval narrowed = apply(LDC_OP_ASSUME_FLOAT, 64, relation, &a, &b);
            assert_true(contains(&truth, (outcome & relation) != 0));
            assert_true(!(outcome & relation) || contains_float(&narrowed, x));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(integers), cmocka_unit_test(floats)};
    dice = g_rand_new_with_seed(1);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    g_rand_free(dice);
    return failures;
}
