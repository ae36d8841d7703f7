// Bytes as text, and text that stays text.
#include "analyzer/values/print.h"
#include "analyzer/model/text.h"
#include "analyzer/values/escape.h"
#include "tests/unit.h"

#include <math.h>

static const LdcType half = {.kind = LDC_TYPE_FLOAT, .size = 2};
static const LdcType single = {.kind = LDC_TYPE_FLOAT, .size = 4};
static const LdcType integer = {.kind = LDC_TYPE_SIGNED, .size = 4};
static const LdcType triple = {
    .kind = LDC_TYPE_VECTOR, .size = 16, .count = 3, .element = &integer};
static const LdcType record = {.kind = LDC_TYPE_STRUCT,
                               .size = 32,
                               .count = 2,
                               .fields = (LdcField[]){{"id", 0, &integer}, {"at", 16, &triple}}};

static void assert_prints(const LdcType *type, const void *bytes, size_t size, const char *text,
                          const char *json)
{
    LdcValues values = {type, bytes, size, false};
    g_autoptr(GString) printed = g_string_new(NULL);
    ldc_append_values(printed, &values);
    assert_string_equal(printed->str, text);
    json_object *array = ldc_values_to_json(&values);
    assert_string_equal(json_object_to_json_string_ext(array, JSON_C_TO_STRING_PLAIN), json);
    json_object_put(array);
}

static void types_print_by_their_parts(void **state)
{
    (void)state;
    const int32_t words[] = {-1, 2, 3, 4, 5, 6, 7, 8};
    assert_prints(&triple, words, 32, "(-1, 2, 3), (5, 6, 7)", "[[-1,2,3],[5,6,7]]");
    assert_prints(&record, words, 24, "{id=-1, at=(5, 6, ...)}", "[{\"id\":-1,\"at\":[5,6]}]");
    assert_prints(&integer, words, 6, "-1, ...", "[-1]");
    assert_prints(&integer, words, 3, "0xff, 0xff, 0xff", "[\"0xff\",\"0xff\",\"0xff\"]");
    assert_prints(NULL, words + 1, 4, "0x00000002", "[\"0x00000002\"]");
    assert_prints(&half, (uint16_t[]){0x0001, 0x7bff, 0xfc00, 0x7e00}, 8,
                  "5.9605e-08, 65504, -inf, nan", "[5.9605e-08,65504,\"-inf\",\"nan\"]");
}

static void floats_read_back_as_they_were(void **state)
{
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 20000; i++) {
        union {
            uint32_t bits;
            float value;
        } number = {g_rand_int(random)};
        g_autoptr(GString) text = g_string_new(NULL);
        ldc_append_values(text,
                          &(LdcValues){&single, (const uint8_t *)&number, sizeof number, false});
        assert_true(isnan(number.value) ? g_str_equal(text->str, "nan")
                                        : (float)g_ascii_strtod(text->str, NULL) == number.value);
    }
}

static void control_characters_are_escaped(void **state)
{
    (void)state;
    g_autoptr(GString) text = g_string_new(NULL);
    ldc_append_escaped(text, "é\033[2J\n\xff\xc2\x9b.");
    assert_string_equal(text->str, "é\\x1b[2J\\x0a\\xff\\xc2\\x9b.");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(types_print_by_their_parts),
                                       cmocka_unit_test(floats_read_back_as_they_were),
                                       cmocka_unit_test(control_characters_are_escaped)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
