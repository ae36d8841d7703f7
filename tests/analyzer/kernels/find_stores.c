// Which stores may have left a value, and where a NaN in it can come from.
#include "tests/analyzer/kernels/fixture.h"

// The stores to p[5]. The body starts at line 2.
static const char *stores_of(const char *before, const char *body)
{
    g_autofree char *source =
        g_strdup_printf("%s kernel void k(global float *p, global float *q, global const int *c) {"
                        "  int i = get_global_id(0); float x = q[i];\n%s }",
                        before, body);
    return stores_to(launch_kernel(analyze(source, "-cl-std=CL2.0"), "k", 1 << 20, 64), 0,
                     (LdcExtent){20, 24});
}

static void only_some_operations_make_a_nan(void **state)
{
    (void)state;
    const char *const making[] = {"sqrt(x)",           "x / q[0]",        "exp(x) - exp(q[0])",
                                  "exp(x) * q[0]",     "sin(exp(x))",     "as_float(c[i] << 3)",
                                  "c[i] ? log(x) : 0", "x - INFINITY * x"};
    const char *const passing[] = {"x",      "x * q[0]",    "x * q[0] + q[1]",   "x / 3",
                                   "1 / x",  "exp(x)",      "fmax(x, 0.f)",      "c[i] / c[0]",
                                   "sin(x)", "sqrt(x) > 1", "vload2(i * 3, q).y"};
    for (size_t i = 0; i < G_N_ELEMENTS(making) + G_N_ELEMENTS(passing); i++) {
        bool makes = i < G_N_ELEMENTS(making);
        g_autofree char *body =
            g_strdup_printf("p[i] = %s;", makes ? making[i] : passing[i - G_N_ELEMENTS(making)]);
        if (!g_str_equal(stores_of("", body), makes ? "2: makes" : "2: passes"))
            fail_msg("%s", body);
    }
}

static void a_store_that_updates_a_nan_does_not_make_it(void **state)
{
    (void)state;
    assert_string_equal(stores_of("", "p[i] *= x;\nif (c[0] == 1) p[i] += 1;\n"
                                      "if (c[0] == 2) p[i] = sqrt(-x);"),
                        "2: passes, 3: passes, 4: makes");
    assert_string_equal(stores_of("", "p[i] = sqrt(x);\np[i] *= 2;"), "2: makes, 3: passes");
}

static void a_nan_is_followed_through_memory(void **state)
{
    (void)state;
    assert_string_equal(stores_of("", "q[i] = sqrt(x);\np[i] = q[i];"), "3: makes");
    assert_string_equal(stores_of("", "local float t[64]; t[i % 64] = log(x); barrier(1);\n"
                                      "p[i] = t[0];"),
                        "3: makes");
    assert_string_equal(stores_of("", "float t[4] = {0, NAN};\np[i] = t[c[i]];"), "3: constant");
}

static void stores_of_other_elements_and_overwritten_ones_are_left_out(void **state)
{
    (void)state;
    assert_string_equal(stores_of("", "if (i < 5) p[i] = log(x);\nelse p[i] = sqrt(x);"),
                        "3: makes");
    assert_string_equal(stores_of("", "p[i] = log(x);\np[i] = sqrt(x);"), "3: makes");
    assert_string_equal(stores_of("", "p[i] = log(x);\nif (c[i]) p[i] = sqrt(x);"),
                        "2: makes, 3: makes");
    assert_string_equal(stores_of("", "p[c[i]] = log(x);\np[i] = sqrt(x);"), "2: makes, 3: makes");
}

static void constants_and_variables_are_told(void **state)
{
    (void)state;
    assert_string_equal(stores_of("constant float t[200] = {[150] = NAN};", "p[i] = 2 * t[i];"),
                        "2: constant");
    assert_string_equal(
        stores_of("constant struct { int n; float4 v; } t[] = {{1, NAN}};", "p[i] = t[c[i]].v.y;"),
        "2: constant");
    assert_string_equal(stores_of("constant uint t[] = {1, 0x7fc00000};", "p[i] = as_float(t[i]);"),
                        "2: constant");
    assert_string_equal(stores_of("constant float t[] = {1, -1};", "p[i] = sqrt(t[i]);"),
                        "2: makes");
    assert_string_equal(stores_of("constant float t[] = {1, NAN};", "q[i] = t[i]; p[i] = log(x);"),
                        "2: makes");
    assert_string_equal(
        stores_of("global float kept; kernel void set(float x) { kept = x; }", "p[i] = kept;"),
        "2: variable");
    assert_string_equal(stores_of("", "p[i] = x < 0 ? nan(0u) : x;"), "2: constant");
    assert_string_equal(stores_of("", "vstore2((float2)x < 0 ? (float2)NAN : (float2)x, i, p);"),
                        "2: constant");
    assert_string_equal(stores_of("", "p[i] = c[i] ? NAN : sqrt(x);"), "2: makes constant");
}

static void a_constant_counts_for_the_work_items_that_take_it(void **state)
{
    (void)state;
    const char *before = "constant float t[8] = {1, 2, 3, NAN}; global float scale[2] = {2, 3};";
    const char *const others[] = {
        "p[i] = i > 1000 ? NAN : sqrt(x);",
        "p[i] = select(sqrt(x), NAN, i == 4);",
        "float r = sqrt(x); if (i == 0) r = NAN; p[i] = r;",
        "p[i] = t[0] * sqrt(x);",
        "p[i] = t[i % 8] * sqrt(x);",
        "p[i] = scale[1] * sqrt(x);",
        "float m = NAN; for (int j = 0; j < 8; j++) m = fmax(m, q[j]); p[i] = sqrt(x) / m;"};
    const char *const taken[] = {"p[i] = i == 5 ? NAN : sqrt(x);",
                                 "p[i] = select(NAN, sqrt(x), i == 4);",
                                 "p[i] = t[(i - 2) % 8] * sqrt(x);"};
    const char *const either[] = {
        "p[i] = t[c[i] & 7] * sqrt(x);", "p[i] = (float2)(NAN, sqrt(x))[c[0]];",
        "float m = NAN; for (int j = 0; j < c[i]; j++) m = fmax(m, q[j]); p[i] = sqrt(x) / m;",
        "local float s[1]; if (i == 0) *s = NAN; barrier(1); p[i] = *s * sqrt(x);"};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        if (!g_str_equal(stores_of(before, others[i]), "2: makes"))
            fail_msg("%s", others[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(taken); i++)
        if (!g_str_equal(stores_of(before, taken[i]), "2: constant"))
            fail_msg("%s", taken[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(either); i++)
        if (!g_str_equal(stores_of(before, either[i]), "2: makes constant"))
            fail_msg("%s", either[i]);
}

static void a_lost_pointer_may_store_anything(void **state)
{
    (void)state;
    assert_string_equal(stores_of("void unseen(global float *);", "p[i] = x; unseen(p);"),
                        "2: passes, 0: makes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_some_operations_make_a_nan),
        cmocka_unit_test(a_store_that_updates_a_nan_does_not_make_it),
        cmocka_unit_test(a_nan_is_followed_through_memory),
        cmocka_unit_test(stores_of_other_elements_and_overwritten_ones_are_left_out),
        cmocka_unit_test(constants_and_variables_are_told),
        cmocka_unit_test(a_constant_counts_for_the_work_items_that_take_it),
        cmocka_unit_test(a_lost_pointer_may_store_anything),
    };
    return cmocka_run_group_tests(tests, NULL, release_fixture);
}
