// The parser, on logs of compute-sanitizer 2025.3 on an H100. Long ones are cut to a few reports.
#include "tests/unit.h"

#include <string.h>

#include "cli/replay/cuda/sanitizer_log.h"

#define REPORT(index) (&g_array_index(reports, LdcSanitizerReport, index))

static char *contents_of(const char *name)
{
    g_autofree char *path = g_build_filename(LOGS, name, NULL);
    char *text;
    assert_true(g_file_get_contents(path, &text, NULL, NULL));
    return text;
}

static GArray *parse_bytes(char *bytes, size_t size)
{
    FILE *log = fmemopen(bytes, size, "r");
    GArray *reports = ldc_sanitizer_parse(log);
    fclose(log);
    return reports;
}

static GArray *parse(const char *name)
{
    g_autofree char *text = contents_of(name);
    return parse_bytes(text, strlen(text));
}

static void a_race_is_a_report_for_each_pair(void **state)
{
    (void)state;
    g_autoptr(GArray) reports = parse("reduction.log");
    assert_int_equal(reports->len, 3);
    for (guint i = 0; i < 2; i++) {
        assert_int_equal(REPORT(i)->kind, LDC_SANITIZER_RACE);
        assert_int_equal(REPORT(i)->count, i ? 508 : 512);
        const LdcSanitizerPlace *places = REPORT(i)->places;
        assert_true(!places[0].writes && places[1].writes);
        assert_int_equal(places[0].line, 38);
        assert_int_equal(places[1].line, i ? 38 : 33);
        assert_string_equal(places[1].file, "scenes.cu");
    }
    assert_int_equal(REPORT(2)->kind, LDC_SANITIZER_SUMMARY);
}

static void accesses_have_their_space_thread_and_caller(void **state)
{
    (void)state;
    g_autoptr(GArray) reports = parse("faults.log");
    assert_int_equal(reports->len, 7);
    assert_int_equal(REPORT(0)->kind, LDC_SANITIZER_OVERRUN);
    assert_int_equal(REPORT(0)->address, 0x7ff736800410);
    assert_int_equal(REPORT(0)->thread[0], 3);
    assert_int_equal(REPORT(0)->places[0].line, 10);
    assert_int_equal(REPORT(0)->places[1].line, 11);
    assert_string_equal(REPORT(3)->space, "shared");
    assert_false(REPORT(3)->places[0].writes);
    assert_true(REPORT(4)->places[0].writes); // an atomic
    assert_int_equal(REPORT(5)->kind, LDC_SANITIZER_OTHER);
    assert_non_null(strstr(REPORT(5)->detail, "misaligned"));
}

static void a_limit_is_no_summary(void **state)
{
    (void)state;
    g_autoptr(GArray) reports = parse("limit.log");
    assert_int_equal(reports->len, 4);
    assert_int_equal(REPORT(2)->kind, LDC_SANITIZER_SUMMARY);
    assert_int_equal(REPORT(3)->kind, LDC_SANITIZER_LIMIT);
}

static void a_damaged_log_gives_no_more_reports_than_lines(void **state)
{
    (void)state;
    static const char *const names[] = {"reduction.log", "faults.log", "divergence.log"};
    static const char letters[] = "\n =:(,[_";
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (size_t round = 0; round < 600; round++) {
        g_autofree char *text = contents_of(names[round % G_N_ELEMENTS(names)]);
        int size = g_rand_int_range(random, 1, (int)strlen(text));
        for (int i = 0; i < 8; i++)
            text[g_rand_int_range(random, 0, size)] =
                letters[g_rand_int_range(random, 0, sizeof letters)];
        guint lines = 1;
        for (int i = 0; i < size; i++)
            lines += text[i] == '\n';
        g_autoptr(GArray) reports = parse_bytes(text, (size_t)size);
        assert_in_range(reports->len, 0, lines);
        for (guint i = 0; i < reports->len; i++)
            assert_true(REPORT(i)->count > 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_race_is_a_report_for_each_pair),
        cmocka_unit_test(accesses_have_their_space_thread_and_caller),
        cmocka_unit_test(a_limit_is_no_summary),
        cmocka_unit_test(a_damaged_log_gives_no_more_reports_than_lines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
