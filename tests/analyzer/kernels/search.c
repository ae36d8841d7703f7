// Witnesses: which work-item, how certain, and when there must be none.
#include "tests/analyzer/kernels/fixture.h"

static void one_bad_item_among_a_billion(void **state)
{
    (void)state;
    Launch *launch = launch_source("kernel void k(global int *out, int n) {\n"
                                   "    int i = get_global_id(0);\n"
                                   "    if (i <= n)\n"
                                   "        out[i] = 1;  \n"
                                   "}",
                                   1 << 30, 0);
    set_int(launch, 1, 123456789);
    assert_string_equal(find(launch, 0, LDC_WRITE, past(493827156)),
                        "item 123456789,0,0 at 493827156..493827160");
    assert_string_equal(find(launch, 0, LDC_WRITE, past(493827160)), "none");
    assert_string_equal(find(launch, 0, LDC_WRITE, BEFORE_START), "none");
    assert_string_equal(find(launch, 0, LDC_READ, LDC_EXTENT_ANY), "none");

    LdcWitness witness;
    ldc_invocation_find_access(&launch->invocation, 0, LDC_WRITE, past(8), &witness);
    assert_null(witness.file);
    assert_int_equal(witness.line, 4);
    assert_string_equal(witness.text, "out[i] = 1;");
}

static void bounds_tests_in_a_private_array(void **state)
{
    (void)state;
    Launch *launch =
        launch_source("kernel void k(global int *out, int n) { bool is_in[4];"
                      "  size_t i = 4 * get_global_id(0);"
                      "  for (size_t j = 0; j < 4; j++) is_in[j] = i + j < n;"
                      "  for (size_t j = 0; j < 4; j++) if (is_in[j]) out[i + j] = 1; }",
                      1 << 20, 0);
    set_int(launch, 1, 4000002);
    assert_string_equal(find(launch, 0, LDC_WRITE, past(16000008)), "none");
    assert_string_equal(find(launch, 0, LDC_WRITE, past(16000004)),
                        "item 1000000,0,0 at 16000004..16000008");
}

static void two_dimensions_with_an_offset(void **state)
{
    (void)state;
    Launch *launch = launch_source("kernel void k(global char *p, int pitch) {"
                                   "  p[get_global_id(1) * pitch + get_global_id(0) - 11] = 1; }",
                                   1, 0);
    launch->invocation.grid = (LdcGrid){.dimensions = 2, .global = {4000, 4000}, .offset = {10, 0}};
    set_int(launch, 1, 5000);
    assert_string_equal(find(launch, 0, LDC_WRITE, past(15000020)),
                        "item 31,3000,0 at 15000020..15000021");
    assert_string_equal(find(launch, 0, LDC_WRITE, BEFORE_START), "item 10,0,0 at -1..0");
    assert_string_equal(find(launch, 0, LDC_WRITE, (LdcExtent){4100, 4200}), "none");
}

static void the_last_of_many_iterations(void **state)
{
    (void)state;
    Launch *launch = launch_source("kernel void k(global char *in, global int *out, int n) {"
                                   "  int sum = 0;"
                                   "  for (int j = 0; j <= n; j++) if (in[j] > 0) sum++;"
                                   "  out[get_global_id(0)] = sum; }",
                                   64, 0);
    set_int(launch, 2, 1000000000);
    assert_string_equal(find(launch, 0, LDC_READ, past(1000000000)),
                        "item 0,0,0 at 1000000000..1000000001");
    assert_string_equal(find(launch, 1, LDC_WRITE, past(200)), "item 50,0,0 at 200..204");
}

static void a_loop_that_strides_over_the_grid(void **state)
{
    (void)state;
    Launch *launch = launch_source(
        "kernel void k(global char *p, int n) {"
        "  for (int j = get_global_id(0); j <= n; j += get_global_size(0)) p[j] = 1; }",
        1 << 20, 0);
    set_int(launch, 1, 1000000);
    assert_string_equal(find(launch, 0, LDC_WRITE, past(1000000)),
                        "item 1000000,0,0 at 1000000..1000001");
    set_int(launch, 1, 1000000000);
    assert_string_equal(find(launch, 0, LDC_WRITE, past(1000000000)),
                        "item 707072,0,0 at 1000000000..1000000001");
}

// Is p written? The launch has 2^20 work-items in groups left to the driver, n = 0 and x = 0.
static void what_decides_a_store(void **state)
{
    (void)state;
    static const struct {
        const char *body, *expected;
    } cases[] = {
        {"if (q[i] > 0) p[i] = 1;", "maybe item 0,0,0 at 0..1"},
        {"if (i == 777 && q[i] > 0) p[i] = 1;", "maybe item 777,0,0 at 777..778"},
        {"if (q[i] > 0) p[0] = 1; if (i == 5000) p[1] = 1;", "item 5000,0,0 at 1..2"},
        {"if (q[i] > 0) p[0] = 1; p[1] = 1;", "item 0,0,0 at 1..2"},
        {"if (q[i] > 0) return; p[1] = 1;", "maybe item 0,0,0 at 1..2"},
        {"if (q[i] > 0 && n) return; p[1] = 1;", "item 0,0,0 at 1..2"},
        {"int j = 0; while (q[j]) j++; p[j] = 1;", "item 0,0,0 at any"},
        {"p[q[i] ? 1 : 2] = 1;", "item 0,0,0 at any"},
        {"for (int j = 0; j < q[i]; j++) p[j] = 1;", "maybe item 0,0,0 at 0..1"},
        {"atomic_cmpxchg((global int *)p, 0, 1);", "maybe item 0,0,0 at 0..4"},
        {"l[0] = q[i]; barrier(1); if (l[1]) p[0] = 1;", "maybe item 0,0,0 at 0..1"},
        {"if (sqrt((float)q[i]) > 2) p[0] = 1;", "maybe item 0,0,0 at 0..1"},
        {"if (get_local_id(0) == 0) p[0] = 1;", "item 0,0,0 at 0..1"},
        {"if (x + 1 > 0.5f) p[0] = 1;", "item 0,0,0 at 0..1"},

        {"if (q[i] > 0 && n) p[i] = 1;", "none"},
        {"if (q[i] & n) p[i] = 1;", "none"},
        {"int wanted = q[i] ? n : 0; if (wanted) p[i] = 1;", "none"},
        {"for (int j = 0; j < min(q[i], n); j++) p[j] = 1;", "none"},
        {"int j = q[i]; if (j >= 0 && j < n) p[j] = 1;", "none"},
        {"float v = q[i]; if (v > x && v < x) p[0] = 1;", "none"},
        {"if (fabs(as_float(q[i])) < x) p[0] = 1;", "none"},
        {"if (x * as_float(q[i]) > 0) p[0] = 1;", "unknown"},
        {"if (sin(x) > 0.5f) p[0] = 1;", "unknown"},
        {"if (q[i] && sin(x) > 0.5f) p[0] = 1;", "unknown"},
        {"if (get_local_id(0) == 3) p[0] = 1;", "unknown"},
        {"l[0] = n; barrier(1); if (l[0]) p[0] = 1;", "unknown"},
        {"int own[4] = {n, n, n, n}; if (own[i & 3]) p[0] = 1;", "unknown"},
        {"elsewhere(p);", "unknown"},
        {"elsewhere(p); p[3] = 1;", "item 0,0,0 at 3..4"},
    };
    g_autoptr(GString) source = g_string_new("void elsewhere(global char *);");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_string_append_printf(source,
                               "kernel void k%zu(global char *p, global int *q, int n, float x,"
                               "local int *l) { int i = get_global_id(0); %s }\n",
                               i, cases[i].body);
    LdcCode *code = analyze(source->str, "");
    int failures = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = g_strdup_printf("k%zu", i);
        Launch *launch = launch_kernel(code, name, 1 << 20, 0);
        set_int(launch, 2, 0);
        set_float(launch, 3, 0);
        const char *answer = find(launch, 0, LDC_WRITE, LDC_EXTENT_ANY);
        if (!g_str_equal(answer, cases[i].expected)) {
            print_error("%s\n  %s, not %s\n", cases[i].body, answer, cases[i].expected);
            failures++;
        }
    }
    assert_int_equal(failures, 0);
}

static void an_unknown_offset_is_no_overrun(void **state)
{
    (void)state;
    Launch *launch = launch_source("kernel void k(global int *p, global int *q, local int *l) {"
                                   "  p[q[get_global_id(0)]] = 1; l[get_local_id(0)] = 1; }",
                                   1 << 30, 0);
    assert_string_equal(find(launch, 0, LDC_WRITE, past(64)), "unknown");
    assert_string_equal(find(launch, 2, LDC_WRITE, past(64)), "unknown");
    launch->invocation.grid.local[0] = 32;
    assert_string_equal(find(launch, 2, LDC_WRITE, past(64)), "item 16,0,0 at 64..68");
}

static void a_chosen_pointer_is_resolved(void **state)
{
    (void)state;
    Launch *launch = launch_source("kernel void k(global char *a, global char *b, int n) {"
                                   "  int i = get_global_id(0);"
                                   "  global char *to = i < n ? a + i : b + (i - n);"
                                   "  *to = 1; }",
                                   100, 0);
    set_int(launch, 2, 60);
    assert_string_equal(find(launch, 0, LDC_WRITE, past(60)), "none");
    assert_string_equal(find(launch, 1, LDC_WRITE, LDC_EXTENT_ANY), "item 60,0,0 at 0..1");
    assert_string_equal(find(launch, 1, LDC_WRITE, past(40)), "none");
    set_int(launch, 2, 100);
    assert_string_equal(footprint(launch, 1), "nothing");
}

static void the_last_group_may_be_smaller(void **state)
{
    (void)state;
    LdcCode *code = analyze("kernel void k(global char *p) {"
                            "  p[get_group_id(0) * get_local_size(0) + get_local_id(0)] = 1; }",
                            "-cl-std=CL2.0");
    Launch *launch = launch_kernel(code, "k", 10, 8);
    assert_string_equal(find(launch, 0, LDC_WRITE, past(8)), "none");
}

static void a_true_overrun_outlasts_fruitless_searches(void **state)
{
    (void)state;
    Launch *launch =
        launch_source("kernel void k(global char *p, uint n, int at) {"
                      "  uint i = get_global_id(0); p[i * n - n * (i ^ at >> 30) + at] = 1; }",
                      1 << 24, 0);
    for (int n = 3; n < 2000; n++) {
        set_int(launch, 1, n);
        set_int(launch, 2, 0);
        assert_string_equal(find(launch, 0, LDC_WRITE, past(1)), "unknown");
    }
    set_int(launch, 2, 1);
    assert_string_equal(find(launch, 0, LDC_WRITE, past(1)), "item 0,0,0 at 1..2");
}

typedef struct {
    Launch *other;
    int visits, conflicts;
} Visitor;

static bool look_for_conflict(const LdcWitness *witness, void *data)
{
    Visitor *visitor = data;
    assert_true(witness->certain);
    assert_int_equal(witness->extent.begin, 2 * witness->item[0]);
    visitor->conflicts += !g_str_equal(find(visitor->other, 0, LDC_WRITE, witness->extent), "none");
    return ++visitor->visits < 30;
}

static void a_visitor_may_ask_about_the_same_kernel(void **state)
{
    (void)state;
    const char *source =
        "kernel void k(global char *p, int at) { p[2 * get_global_id(0) + at] = 1; }";
    Launch *even = launch_source(source, 100, 0);
    Visitor visitor = {.other = launch_source(source, 100, 0)};
    assert_ptr_equal(even->invocation.kernel, visitor.other->invocation.kernel);
    set_int(even, 1, 0);
    set_int(visitor.other, 1, 1);
    ldc_invocation_visit_accesses(&even->invocation, 0, LDC_WRITE, (LdcExtent){20, 40},
                                  look_for_conflict, &visitor);
    assert_int_equal(visitor.visits, 10);
    assert_int_equal(visitor.conflicts, 0);

    set_int(visitor.other, 1, 10);
    ldc_invocation_visit_accesses(&even->invocation, 0, LDC_WRITE, LDC_EXTENT_ANY,
                                  look_for_conflict, &visitor);
    assert_int_equal(visitor.visits, 30);
    assert_int_equal(visitor.conflicts, 15);
}

static const char *store_behind(const char *conditions)
{
    g_autofree char *source = g_strdup_printf(
        "kernel void k(global int *p, global int *q) { int i = get_global_id(0); %s p[i] = 1; }",
        conditions);
    return find(launch_source(source, 1, 1), 0, LDC_WRITE, LDC_EXTENT_ANY);
}

static void two_loads_of_one_element_agree(void **state)
{
    (void)state;
    assert_string_equal(store_behind("if (!q[i]) if (q[i])"), "none");
    assert_string_equal(store_behind("if (q[0] > 3 && q[get_global_id(0)] && q[0] < 2)"), "none");
    assert_string_equal(store_behind("if (!q[i]) if (q[i + 1])"), "maybe item 0,0,0 at 0..4");
    assert_string_equal(store_behind("if (q[i]) return; barrier(2); if (q[i])"),
                        "maybe item 0,0,0 at 0..4");
    assert_string_equal(store_behind("if (q[i]) return; q[q[1]] = 1; if (q[i])"),
                        "maybe item 0,0,0 at 0..4");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_loads_of_one_element_agree),
        cmocka_unit_test(one_bad_item_among_a_billion),
        cmocka_unit_test(bounds_tests_in_a_private_array),
        cmocka_unit_test(two_dimensions_with_an_offset),
        cmocka_unit_test(the_last_of_many_iterations),
        cmocka_unit_test(a_loop_that_strides_over_the_grid),
        cmocka_unit_test(what_decides_a_store),
        cmocka_unit_test(an_unknown_offset_is_no_overrun),
        cmocka_unit_test(a_chosen_pointer_is_resolved),
        cmocka_unit_test(the_last_group_may_be_smaller),
        cmocka_unit_test(a_true_overrun_outlasts_fruitless_searches),
        cmocka_unit_test(a_visitor_may_ask_about_the_same_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, release_fixture);
}
