// The comparison of outputs, the types of a manifest, and the confinement of includes.
#include "tests/unit.h"

#include <math.h>
#include <string.h>

#include "analyzer/kernels/json.h"
#include "cli/replay/compare.h"
#include "cli/replay/opencl/includes.h"

static LdcOutputComparison compare(const char *description, const void *actual,
                                   const void *expected, size_t size, double tolerance)
{
    g_autoptr(json_object) argument = json_tokener_parse(description);
    g_auto(LdcElement) element;
    assert_true(ldc_element_read(&element, argument, NULL));
    return ldc_compare_output(&element, actual, expected, size,
                              (LdcReplayTolerance){tolerance, tolerance});
}

static void no_tolerance_covers_a_nan_or_an_infinity(void **state)
{
    (void)state;
    const float actual[] = {NAN, -0.0F, INFINITY, NAN, 1};
    const float expected[] = {-NAN, 0, INFINITY, 1, INFINITY};
    LdcOutputComparison found =
        compare("{\"dtype\": \"<f4\"}", actual, expected, sizeof actual, 1e30);
    assert_int_equal(found.differing, 2);
    assert_int_equal(found.first.index, 3);
}

static void units_in_the_last_place_count_across_zero(void **state)
{
    (void)state;
    const uint16_t actual[] = {0x3c00, 0x8002}, expected[] = {0x3c01, 0x0003};
    LdcOutputComparison found = compare("{\"dtype\": \"<f2\"}", actual, expected, sizeof actual, 0);
    assert_true(found.ulp.amount == 5 && found.ulp.place.index == 1);
    assert_true(found.absolute.amount == 0x1p-10 && found.absolute.place.index == 0);
}

static void integers_are_exact(void **state)
{
    (void)state;
    const int64_t actual[] = {INT64_MAX, -3}, expected[] = {INT64_MAX - 1, 4};
    LdcOutputComparison found =
        compare("{\"dtype\": \"<i8\"}", actual, expected, sizeof actual, 100);
    assert_int_equal(found.differing, 2);
    assert_true(found.absolute.amount == 7);
}

static void padding_is_passed_over_and_a_stump_is_not(void **state)
{
    (void)state;
    const char *vector = "{\"dtype\": \"<u2\", \"element_size\": 8, \"undefined\": [[6, 8]]}";
    LdcOutputComparison found = compare(vector, "aabbccXXaaX", "aabbccYYaaY", 11, 0);
    assert_int_equal(found.values, 5);
    assert_int_equal(found.differing, 1);
    assert_true(found.first.index == 1 && found.first.lane == 1);
}

static void a_type_that_is_accepted_lies_within_its_element(void **state)
{
    (void)state;
    static const char *const formats[] = {"<f4", "(3,)<f8", "|u1", "<f1", "(-1,)<i2", "(", ">f4"};
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    unsigned accepted = 0;
    for (int round = 0; round < 2000; round++) {
        int offset = g_rand_int_range(random, -2, 40), size = g_rand_int_range(random, -2, 40);
        g_autofree char *text = g_strdup_printf(
            "{\"dtype\": {\"names\": [\"a\"], \"formats\": [\"%s\"], \"offsets\": [%d], "
            "\"itemsize\": %d}}",
            formats[g_rand_int(random) % G_N_ELEMENTS(formats)], offset, size);
        g_autoptr(json_object) argument = json_tokener_parse(text);
        g_auto(LdcElement) element;
        if (!ldc_element_read(&element, argument, NULL))
            continue;
        const LdcElementRow *row = &g_array_index(element.rows, LdcElementRow, 0);
        assert_true(offset >= 0 && offset + (int)(row->count * row->size) <= size);
        accepted++;
    }
    assert_in_range(accepted, 100, 1000);
}

static const char *resolve_nothing(const char *name, void *data)
{
    (void)name, (void)data;
    return NULL;
}

static unsigned count_lines(const char *text)
{
    unsigned count = 0;
    for (; *text; text++)
        count += *text == '\n';
    return count;
}

static void no_include_survives_and_no_line_is_lost(void **state)
{
    (void)state;
    static const char *const pieces[] = {"#",    "%:",    "?\?=",   " ",   "\n",     "\r\n",
                                         "\\\n", "\\",    "?\?/\n", "inc", "lude",   "/*",
                                         "*/",   "\"a\"", "/**/",   "<a>", "include"};
    g_autoptr(GRegex) directive =
        g_regex_new("(#|%:|\\?\\?=)( |/\\*.*?\\*/)*include\\b", G_REGEX_DOTALL, 0, NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    for (int round = 0; round < 20000; round++) {
        g_autoptr(GString) source = g_string_new(NULL);
        for (int i = 0; i < 10; i++)
            g_string_append(source, pieces[g_rand_int(random) % G_N_ELEMENTS(pieces)]);
        g_string_append(source, ";\n");
        g_autofree char *safe = ldc_confine_includes(source->str, resolve_nothing, NULL);
        assert_false(g_regex_match(directive, safe, 0, NULL));
        assert_int_equal(count_lines(safe), count_lines(source->str));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_tolerance_covers_a_nan_or_an_infinity),
        cmocka_unit_test(units_in_the_last_place_count_across_zero),
        cmocka_unit_test(integers_are_exact),
        cmocka_unit_test(padding_is_passed_over_and_a_stump_is_not),
        cmocka_unit_test(a_type_that_is_accepted_lies_within_its_element),
        cmocka_unit_test(no_include_survives_and_no_line_is_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
