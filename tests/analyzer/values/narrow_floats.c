// Every float of 8 and 16 bits, against the formula of its format.
#include "tracepoints/narrow_floats.h"
#include "tests/unit.h"

#include <glib.h>
#include <math.h>
#include <string.h>

static void each_has_the_value_that_its_format_gives_it(void **state)
{
    (void)state;
    static const struct {
        unsigned format, digits;
        int bias;
        float largest;
        unsigned nans, infinities;
    } formats[] = {{TRACE_FLOAT_half, 10, 15, 65504, 2046, 2},
                   {TRACE_FLOAT_bfloat16, 7, 127, 0x1.fep127F, 254, 2},
                   {TRACE_FLOAT_e4m3fn, 3, 7, 448, 2, 0},
                   {TRACE_FLOAT_e5m2, 2, 15, 57344, 6, 2},
                   {TRACE_FLOAT_e4m3fnuz, 3, 8, 240, 1, 0},
                   {TRACE_FLOAT_e5m2fnuz, 2, 16, 57344, 1, 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        unsigned sign = 1U << (8 * trace_float_width(formats[i].format) - 1);
        unsigned digits = formats[i].digits, nans = 0, infinities = 0;
        float largest = 0;
        for (unsigned bits = 0; bits < 2 * sign; bits++) {
            uint32_t wide = trace_float_widen(bits, formats[i].format);
            float value;
            memcpy(&value, &wide, sizeof value);
            nans += isnan(value) != 0;
            infinities += isinf(value) != 0;
            if (!isfinite(value))
                continue;
            int exponent = (int)(bits % sign >> digits);
            double size = ldexp(bits % (1U << digits) + (exponent ? 1U << digits : 0),
                                MAX(exponent, 1) - formats[i].bias - (int)digits);
            assert_true(value == (bits & sign ? -size : size));
            largest = MAX(largest, value);
        }
        assert_true(largest == formats[i].largest);
        assert_int_equal(nans, formats[i].nans);
        assert_int_equal(infinities, formats[i].infinities);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_has_the_value_that_its_format_gives_it)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
