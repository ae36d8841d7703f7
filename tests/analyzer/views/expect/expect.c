// Files of expectations against lists of events.
#include "analyzer/views/expect/report.h"
#include "tests/unit.h"

#include <string.h>

// Both texts have ";" for the end of a line.
static LdcScript *parse(const char *text, GError **error)
{
    g_autofree char *lines = g_strdelimit(g_strdup(text), ";", '\n');
    return ldc_script_parse(lines, "f", error);
}

// An event is written as a pattern is. Its process is given by "at".
static LdcEvents *make_events(const LdcScript *script, const char *trace)
{
    g_autoptr(LdcScript) calls = parse(trace, NULL);
    assert_non_null(calls);
    LdcEvents *events = ldc_events_new(script);
    for (size_t i = 0; i < calls->count; i++) {
        const LdcCallText *text = &calls->lines[i].pattern;
        ldc_events_add(events, &(LdcTracedCall){.text = {"1", g_intern_string(text->function),
                                                         text->fields ? text->fields : "",
                                                         text->result, "src/a.c:7"},
                                                .pid = text->site ? (uint64_t)*text->site : 0,
                                                .serial = i});
    }
    ldc_events_sort(events);
    return events;
}

static uint64_t judge(const char *text, const char *trace, LdcTotals totals, char **printed)
{
    g_autoptr(LdcScript) script = parse(text, NULL);
    assert_non_null(script);
    g_autoptr(LdcEvents) events = make_events(script, trace);
    LdcSearchResult verdict = ldc_search(events, 100000);
    size_t size;
    FILE *stream = open_memstream(printed, &size);
    LdcOutput output;
    ldc_output_init(&output, stream);
    totals.calls = 1;
    uint64_t failures = ldc_expect_report(&output, events, &verdict, &totals);
    ldc_output_clear(&output);
    fclose(stream);
    g_array_unref(verdict.misses);
    return failures;
}

static bool passes(const char *text, const char *trace)
{
    g_autofree char *printed = NULL;
    return judge(text, trace, (LdcTotals){0}, &printed) == 0;
}

static void each_form_tells_two_traces_apart(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"\xef\xbb\xbf# c\r;\tA ( X = 1 )  # c\r", "a(x=1)", "a(x=12)"},
        {"a(buffer #1) # c", "a(to=buffer #1)", "a(buffer #10)"},
        {"a(y=2, x=1)", "a(x=1, y=2)", "a(x=2, y=1)"},
        {"a(o=1, o=2)", "a(o=1, o=2)", "a(o=2, o=1)"},
        {"a(p, ..., q)", "a(p, r, q)", "a(q, p)"},
        {"a(g=[1, *])", "a(g=[1, 2])", "a(g=[1, 2, 3])"},
        {"a(g=[..., 3])", "a(g=[1, 2, 3])", "a(g=[1, 2])"},
        {"[9] a(p=0x123456789a) = 0  b.c:1", "a(p=0xfedcba9876)", "a(p=NULL)"},
        {"a(g=16)", "a(g=[16])", "a(g=[16, 16])"},
        {"never a at a.c", "b", "a"},
        {"[9] a(x=1) = 0   /my (own) work/it's #2.c:1", "a(x=1)", "a(x=2)"},
        {"[9] a(\")  b:1\")  my tool+0x1f\r;ldchecker: it's over", "a(')  b:1')", "a('')"},
        {"a(p=0x10)", "a(p=0x10)", "a(p=0x11)"},
        {"a = CL_* at a.c:7", "a = CL_BAD", "a = 0"},
        {"a(\"x, #y\")", "a('x, #y')", "a('x')"},
        {"a = $x;b($x);c($x)", "a = 1;a = 2;b(1);b(2);c(2)", "a = 1;a = 2;b(1);c(2)"},
        {"a($x);b($x)", "a(1) at p;b(1) at p", "a(1) at p;b(1) at q"},
        {"a(buffer $x);b($x)", "a(queue 1, buffer 1);b(buffer 1)", "a(queue 1);b(queue 1)"},
        {"a($x);exactly 2 b($x)", "a(1);a(2);b(1);b(2);b(2)", "a(1);a(2);b(1);b(2)"},
        {"any order {;a;a(1);};b", "a(1);a(2);b", "a(1);b;a(2)"},
        {"b;any order {;a;c;}", "b;c;a", "a;b;c"},
        {"never a;sync m", "ldchecker_mark('m');a", "a;ldchecker_mark('m')"},
        {"overall never a;sync m", "ldchecker_mark('m')", "ldchecker_mark('m');a"},
        {"a;sync m", "a;ldchecker_mark('m')", "ldchecker_mark('m');a;ldchecker_mark('m')"},
        {"sync 'm';a", "ldchecker_mark('m');a", "ldchecker_mark('n');a"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        if (!passes(cases[i][0], cases[i][1]) || passes(cases[i][0], cases[i][2]))
            fail_msg("%s", cases[i][0]);
    }
}

static void a_bad_line_is_named(void **state)
{
    (void)state;
    static const char *const lines[] = {
        "a(",          "a('x)",        "a(x=)", "a($)",   "a($x+1)",   "never a($x)",
        "exactly a",   "at most -1 a", "3 a",   "nevr a", "overall a", "}",
        "any order {", "any order",    "sync",  "never",  "[main] a",  "\xff"};
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        g_autofree char *text = g_strconcat("a\r\n\r\n", lines[i], NULL);
        g_autoptr(GError) error = NULL;
        if (parse(text, &error) || !g_str_has_prefix(error->message, "f:3: "))
            fail_msg("%s", lines[i]);
    }
    assert_null(parse("# nothing", NULL));
    g_autoptr(GString) wide = g_string_new("a(x");
    for (int i = 0; i < 64; i++)
        g_string_append(wide, ", x");
    assert_null(parse(g_string_append_c(wide, ')')->str, NULL));
}

static void assert_says(const char *text, const char *trace, LdcTotals totals, uint64_t failures,
                        const char *words)
{
    g_autofree char *printed = NULL;
    assert_int_equal(judge(text, trace, totals, &printed), failures);
    if (!strstr(printed, words))
        fail_msg("%s", printed);
}

static void doubts_are_told(void **state)
{
    (void)state;
    const LdcTotals whole = {0}, lossy = {.has_losses = true};
    assert_says("never b", "a", lossy, 0, "f:1: not checked");
    assert_says("exactly 1 a", "a", lossy, 0, "0 of 1 expectation met, 1 not checked");
    assert_says("strict;never b", "a", lossy, LDC_EXPECT_UNDECIDED, "f:2: undecided");
    assert_says("strict;never b", "a", whole, 0, "1 of 1 expectation met");
    assert_says("never a", "a", lossy, 1, "f:1: error");
    assert_says("never a;sync m", "a;ldchecker_mark('m')", lossy, LDC_EXPECT_UNDECIDED, "mark");
    assert_says("a($x);never b($x)", "a(1);b(1)", lossy, LDC_EXPECT_UNDECIDED, "group");
    assert_says("never a(x=2, k=1)", "a(x=1)", whole, 0, "f:1: note: no a has a field 'k'");
    assert_says("[9] a() = 0  at a.c:8", "a", whole, 1, "f:1: error");
    assert_says("b", "a", lossy, LDC_EXPECT_UNDECIDED, "f:1: undecided");
    assert_says("b", "a", (LdcTotals){.unended = 1}, 1, "no end marker");
    assert_says("never clFinsh", "clFinish", whole, 0, "but it has clFinish");
    assert_says("never a(kernel 'scael')", "a(kernel 'scale')", whole, 0,
                "note: no a has kernel 'scael', but one has kernel 'scale'");
    assert_says("clFinsh", "clFlush;clFinish", whole, 1, "nearest: [1] clFinish()");
}

static void a_hopeless_search_ends(void **state)
{
    (void)state;
    g_autoptr(GString) trace = g_string_new("b(x, x, x)");
    for (int i = 0; i < 500; i++)
        g_string_append_printf(trace, ";a(%d)", i);
    assert_says("a($p);a($q);a($r);c", trace->str, (LdcTotals){0}, 1, "f:4: error");
    assert_says("any order {;a;a(*);a(1*);a(*0);};never d;c", trace->str, (LdcTotals){0}, 1,
                "f:8: error");
    g_string_append(trace, ";b(x, x, x)");
    assert_says("a($p);a($q);a($r);b($p, $q, $r)", trace->str, (LdcTotals){0}, LDC_EXPECT_UNDECIDED,
                "its limit");
}

static void many_values_of_a_group_stay_below_the_limit(void **state)
{
    (void)state;
    g_autoptr(GString) trace = g_string_new(NULL);
    for (int i = 0; i < 900; i++)
        g_string_append_printf(trace, "a() = %d;b(k=0, after=[x, %d]);", i, i);
    g_string_append(trace, "c(k=1, after=[x, 5]);b(k=1, after=[x, 898])");
    assert_says("a = $t;b(k=1, after=[..., $t])", trace->str, (LdcTotals){0}, 0, "2 of 2");
    assert_says("a = $t;exactly 2 b(after=[x, $t])", trace->str, (LdcTotals){0}, 0, "2 of 2");
    assert_says("a = $t;never b(after=[x, $t])", trace->str, (LdcTotals){0}, 1, "f:2: error");
}

enum { LINES = 4, EVENTS = 6 };

// Line 0 comes before a block of lines 1 and 2, and line 3 after it. A value is a digit, * or x.
static bool has_solution(const char *wanted, const char *events)
{
    for (int code = 0; code < EVENTS * EVENTS * EVENTS * EVENTS; code++) {
        int at[LINES];
        char group = 0;
        bool fits = true;
        for (int i = 0, rest = code; i < LINES; i++, rest /= EVENTS) {
            at[i] = rest % EVENTS;
            if (wanted[i] == 'x' && !group)
                group = events[at[i]];
            fits &= wanted[i] == '*' || events[at[i]] == (wanted[i] == 'x' ? group : wanted[i]);
        }
        if (fits && at[0] < MIN(at[1], at[2]) && at[1] != at[2] && MAX(at[1], at[2]) < at[3])
            return true;
    }
    return false;
}

static void the_search_agrees_with_trying_everything(void **state)
{
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(8);
    for (int round = 0; round < 2000; round++) {
        char wanted[LINES], events[EVENTS];
        g_autoptr(GString) text = g_string_new(NULL);
        g_autoptr(GString) trace = g_string_new(NULL);
        for (int i = 0; i < LINES; i++) {
            wanted[i] = "12*xx"[g_rand_int_range(random, 0, 5)];
            g_string_append_printf(text, "%sa(%s%c);%s", i == 1 ? "any order {;" : "",
                                   wanted[i] == 'x' ? "$" : "", wanted[i], i == 2 ? "};" : "");
        }
        for (int i = 0; i < EVENTS; i++) {
            events[i] = "123"[g_rand_int_range(random, 0, 3)];
            g_string_append_printf(trace, "a(%c);", events[i]);
        }
        if (passes(text->str, trace->str) != has_solution(wanted, events))
            fail_msg("%s on %s", text->str, trace->str);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_form_tells_two_traces_apart),
        cmocka_unit_test(a_bad_line_is_named),
        cmocka_unit_test(doubts_are_told),
        cmocka_unit_test(a_hopeless_search_ends),
        cmocka_unit_test(many_values_of_a_group_stay_below_the_limit),
        cmocka_unit_test(the_search_agrees_with_trying_everything),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
