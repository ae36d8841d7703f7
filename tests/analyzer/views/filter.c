// Filters, well formed and not.
#include "analyzer/views/filter.h"
#include "tests/unit.h"

#include <string.h>

static void random_filters_match_what_they_say(void **state)
{
    (void)state;
    static const char *const parts[] = {"blend", "end", "n::da", "*"};
    static const char *const kernels[] = {"blend", "aten::damp"};
    for (guint32 seed = 0; seed < 1000; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GString) text = g_string_new(NULL);
        bool expected[2][10] = {0};
        for (int terms = g_rand_int_range(random, 1, 4); terms > 0; terms--) {
            const char *part = parts[g_rand_int_range(random, 0, 4)];
            int form = g_rand_int_range(random, 0, 3);
            int first = form ? g_rand_int_range(random, 1, 10) : 1;
            int last = form == 0 ? 9 : form == 1 ? first : g_rand_int_range(random, first, 10);
            bool is_as_shown = form == 1 && *part != '*' && seed % 3 == 0;
            if (is_as_shown)
                g_string_append_printf(text, " %d@%s", first, part);
            else
                g_string_append_printf(text, " %s", part);
            if (form && !is_as_shown)
                g_string_append_printf(text, ":%d", first);
            if (form == 2)
                g_string_append_printf(text, " - %d", last);
            g_string_append(text, terms > 1 || seed % 2 ? "," : "\r\n");
            for (int kernel = 0; kernel < 2; kernel++) {
                for (int number = first; number <= last; number++)
                    expected[kernel][number] |= *part == '*' || strstr(kernels[kernel], part);
            }
        }
        g_autoptr(LdcFilter) filter = ldc_filter_parse(text->str, NULL);
        assert_non_null(filter);
        for (int kernel = 0; kernel < 2; kernel++) {
            for (uint64_t number = 1; number < 10; number++)
                assert_int_equal(ldc_filter_matches(filter, kernels[kernel], number),
                                 expected[kernel][number]);
        }
    }
}

static void malformed_filters_are_quoted_in_the_error(void **state)
{
    (void)state;
    static const char *const texts[] = {"",
                                        ",",
                                        "a:",
                                        "a:0",
                                        "0@a",
                                        "a:x",
                                        "a:3-",
                                        "a:-3",
                                        "a:5-2",
                                        "a:1:2",
                                        "a:99999999999999999999"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(GError) error = NULL;
        g_autofree char *quoted = g_strdup_printf("'%s'", texts[i]);
        assert_null(ldc_filter_parse(texts[i], &error));
        assert_non_null(strstr(error->message, quoted));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_filters_match_what_they_say),
                                       cmocka_unit_test(malformed_filters_are_quoted_in_the_error)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
