// What a launch may touch, for each way in which a kernel can touch memory.
#include "tests/analyzer/kernels/fixture.h"

typedef struct {
    const char *body, *expected;
} Case;

// Each body is a kernel of its own, launched with 128 work-items in groups of 16, and n = 100.
static void check_cases(const char *preamble, const char *type, const char *options,
                        const Case *cases, size_t count)
{
    g_autoptr(GString) source = g_string_new(preamble);
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(source,
                               "kernel void k%zu(global %s *p, int n, global int *q, local %s *l)"
                               "{ int i = get_global_id(0); %s }\n",
                               i, type, type, cases[i].body);
    LdcCode *code = analyze(source->str, options);
    int failures = 0;
    for (size_t i = 0; i < count; i++) {
        g_autofree char *name = g_strdup_printf("k%zu", i);
        Launch *launch = launch_kernel(code, name, 128, 16);
        set_int(launch, 1, 100);
        if (!g_str_equal(footprint(launch, 0), cases[i].expected)) {
            print_error("%s\n  %s, not %s\n", cases[i].body, footprint(launch, 0),
                        cases[i].expected);
            failures++;
        }
    }
    assert_int_equal(failures, 0);
}

static void branches_narrow_indices(void **state)
{
    (void)state;
    static const Case cases[] = {
        {"p[i] = 1;", "writes 0..128"},
        {"if (i >= n) return; p[i]++;", "reads 0..100, writes 0..100"},
        {"int at = 2 * i + 1; if (i < n) p[at] = 1;", "writes 1..200"},
        {"if (i < n) p[get_global_id(0)] = 1;", "writes 0..100"},
        {"if (i + 2 < n) p[i] = 1;", "writes 0..98"},
        {"if (3 * i < n) p[i] = 1;", "writes 0..34"},
        {"if ((uint)(i - 1) < n) p[i - 1] = 1;", "writes 0..100"},
        {"bool inside = i > 3 && i < n; if (inside) p[i] = 1;", "writes 4..100"},
        {"if (!inside(i, n)) return; p[i] = 1;", "writes 1..100"},
        {"if ((i > 3) & (i < n)) p[i] = 1;", "writes 4..100"},
        {"if (i < 2 || i >= n) return; p[i] = 1;", "writes 2..100"},
        {"*q = i > 0 ? p[i - 1] : 0;", "reads 0..127"},
        {"if (i) p[i - 1] = 1;", "writes 0..127"},
        {"if (n > 100) p[i] = 1;", "nothing"},
        {"switch (i) { case 5: p[i] = 1; break; case 9: p[i] = 2; }", "writes 5..10"},
        {"int j = q[i]; if (j >= 0 && j < n) p[j] = 1;", "writes 0..100"},
        {"p[q[i]] = 1;", "writes any"},
    };
    check_cases("bool inside(int i, int n) { return i > 0 && i < n; }", "char", "", cases,
                G_N_ELEMENTS(cases));
}

static void arithmetic_is_followed(void **state)
{
    (void)state;
    static const Case cases[] = {
        {"p[min(i + 1, n - 1)] = 1;", "writes 1..100"},
        {"p[clamp(i - 5, 0, n - 1)] = 1;", "writes 0..100"},
        {"p[mad24(i, n, 3)] = 1;", "writes 3..12704"},
        {"volatile int kept = i; p[kept] = 1;", "writes 0..128"},
        {"p[abs(i - n)] = 1;", "writes 0..101"},
        {"p[select(1, 7, n > 3)] = 1;", "writes 7..8"},
        {"p[(i + 1) % get_global_size(0)] = 1;", "writes 0..128"},
        {"p[(i >> 2) + (i & 3)] = 1;", "writes 0..35"},
        {"p[(char)(i + 100)] = 1;", "writes -128..128"},
        {"p[(uchar)(i - 200)] = 1;", "writes 56..184"},
        {"p[(uint)i - 1] = 1;", "writes 0..4294967296"},
        {"p[get_global_id(0) - 1] = 1;", "writes -1..127"},
        {"p[get_local_id(0) + 100 * get_group_id(0)] = 1;", "writes 0..716"},
        {"p[(int)(i * 0.5f)] = 1;", "writes 0..64"},
        {"int2 at = (int2)(i, n) * 2; p[at.x + at.y] = 1;", "writes 200..455"},
        {"p[as_uchar4(n).x + as_uchar4(n).y] = 1;", "writes 100..101"},
        {"p[table[i % 3]] = 1;", "writes 4..10"},
        {"global char *end = p + n; p[end - p] = 1;", "writes 100..101"},
    };
    check_cases("constant int table[] = {4, 9, 6};", "char", "", cases, G_N_ELEMENTS(cases));
}

static void loops_are_bounded(void **state)
{
    (void)state;
    static const Case cases[] = {
        {"for (int j = 0; j < n; j++) p[j] = 1;", "writes 0..100"},
        {"for (int j = n - 1; j >= 0; j--) p[j] = 1;", "writes 0..100"},
        {"for (uint j = n; j > 0; j--) p[j - 1] = 1;", "writes 0..100"},
        {"for (size_t j = i; j < n; j += get_global_size(0)) p[j] = 1;", "writes 0..100"},
        {"for (int j = 0; j < n; j += 8) p[j + 7] = 1;", "writes 7..104"},
        {"for (int j = 0; j < n && q[j]; j++) p[j] = 1;", "writes 0..100"},
        {"for (int j = 0; j < n; j++, p += 3) *p = 1;", "writes 0..298"},
        {"for (global char *end = p + n; p < end; p++) *p = 1;", "writes 0..100"},
        {"int j = 0; do p[j] = 1; while (++j < n);", "writes 0..100"},
        {"for (int s = 8; s > 0; s >>= 1) if (i < s) p[i + s] = 1;", "writes 1..16"},
        {"for (int y = 0; y < 4; y++) for (int x = 0; x < n; x++) p[y * n + x] = 1;",
         "writes 0..400"},
        {"for (int j = n; j < 100; j++) p[j] = 1;", "nothing"},
        {"int j = 0; if (q[0]) goto in; top: j++; in: if (j < n) { p[5] = 1; goto top; }",
         "writes 5..6"},
        {"p[1] = 1; for (;;) p[2] = 1;", "writes 1..3"},
    };
    check_cases("", "char", "", cases, G_N_ELEMENTS(cases));
}

static void components_are_apart(void **state)
{
    (void)state;
    static const Case fours[] = {
        {"p[0].y = 1;", "writes 4..8"},
        {"p[0].zw = (float2)(1, 2);", "writes 8..16"},
        {"p[0].hi.x = 1;", "writes 8..12"},
        {"p[0][n - 98] = 1;", "writes 8..12"},
        {"*q = p[0][n - 98];", "reads 8..12"},
        {"*q = p[1].z;", "reads 24..28"},
        {"p[0].y += 1;", "reads 4..8, writes 4..8"},
        {"float4 v = *p; v.x = 1; *p = v;", "reads 4..16, writes 0..16"},
    };
    check_cases("", "float4", "", fours, G_N_ELEMENTS(fours));
    static const Case threes[] = {
        {"p[1] = p[0];", "reads 0..12, writes 16..28"},
        {"p[0] = (float3)(1, 2, 3);", "writes 0..12"},
        {"p[0].z = 1;", "writes 8..12"},
    };
    check_cases("", "float3", "", threes, G_N_ELEMENTS(threes));
}

static void builtins_touch_memory(void **state)
{
    (void)state;
    static const Case cases[] = {
        {"vstore3(vload3(1, p), 2, p);", "reads 12..24, writes 24..36"},
        {"vstore_half4(vload_half4(1, (global half *)p), 2, (global half *)p);",
         "reads 8..16, writes 16..24"},
        {"vstorea_half3((float3)1, 1, (global half *)p);", "writes 8..14"},
        {"atomic_inc((global int *)p + 1);", "reads 4..8, writes 4..8"},
        {"atomic_store((global atomic_int *)p, 1);", "writes 0..4"},
        {"*q = atomic_load((global atomic_int *)p);", "reads 0..4"},
        {"async_work_group_copy(l, p + 1, n, 0);", "reads 4..404"},
        {"async_work_group_strided_copy(p, l, n, 2, 0);", "writes 0..796"},
        {"sincos((float2)1, (global float2 *)p);", "writes 0..8"},
        {"frexp(1.0, (global int *)p);", "writes 0..4"},
        {"*(global Big *)p = *(global Big *)q;", "writes 0..400"},
        {"prefetch(p, 4); printf(\"%p\", p); *q = (ulong)p & 15;", "nothing"},
        {"*(global float *global *)q = p;", "lost"},
        {"*(global float *)((ulong)p + 4) = 1;", "lost"},
        {"elsewhere(p);", "lost"},
        {"enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{ *p = 1; });", "lost"},
    };
    check_cases("typedef struct { int all[100]; } Big; void elsewhere(global float *);", "float",
                "-cl-std=CL2.0", cases, G_N_ELEMENTS(cases));
}

static void float_scalars_decide(void **state)
{
    (void)state;
    Launch *launch = launch_source("kernel void k(global float *y, float beta) {"
                                   "  y[0] = beta != 0 ? beta * y[0] : 1; }",
                                   1, 1);
    assert_string_equal(footprint(launch, 0), "reads 0..4, writes 0..4");
    const float zeros[] = {0.0F, -0.0F}, others[] = {0.5F, -1e30F, __builtin_nanf("")};
    for (size_t i = 0; i < G_N_ELEMENTS(zeros); i++) {
        set_float(launch, 1, zeros[i]);
        assert_string_equal(footprint(launch, 0), "writes 0..4");
    }
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        set_float(launch, 1, others[i]);
        assert_string_equal(footprint(launch, 0), "reads 0..4, writes 0..4");
    }
}

static void structs_and_vectors_are_scalars(void **state)
{
    (void)state;
    Launch *launch = launch_source(
        "typedef struct { char tag; int at[2]; } S;"
        "int second(S s) { return s.at[1]; }"
        "kernel void k(global char *a, global char *b, global char *c, S s, S changed, int3 v) {"
        "  a[s.at[get_global_id(0)] + second(s)] = 1;"
        "  changed.at[0] += s.tag; b[changed.at[0]] = 1;"
        "  c[v.z] = 1; }",
        2, 1);
    set_bytes(launch, 3, (int32_t[]){3, 10, 20}, 12);
    set_bytes(launch, 4, (int32_t[]){0, 50, 60}, 12);
    set_bytes(launch, 5, (int32_t[]){1, 2, 7, 0}, 16);
    assert_string_equal(footprint(launch, 0), "writes 30..41");
    assert_string_equal(footprint(launch, 1), "writes 53..54");
    assert_string_equal(footprint(launch, 2), "writes 7..8");
    set_bytes(launch, 5, (int32_t[]){1, 2}, 8);
    assert_string_equal(footprint(launch, 2), "writes any");
}

static void a_called_kernel_changes_only_its_copy_of_a_struct(void **state)
{
    (void)state;
    Launch *launch = launch_source(
        "typedef struct { int at[2]; } S;"
        "kernel void inner(global char *b, S s) { s.at[0] += 5; b[s.at[0]] = 1; }"
        "kernel void k(global char *a, global char *b, S s) { inner(b, s); a[s.at[0]] = 1; }",
        1, 1);
    set_bytes(launch, 2, (int32_t[]){10, 20}, 8);
    assert_string_equal(footprint(launch, 0), "writes 10..11");
    assert_string_equal(footprint(launch, 1), "writes 15..16");
}

static void null_pointers_are_tested(void **state)
{
    (void)state;
    Launch *launch = launch_source("kernel void k(global char *log, global char *out) {"
                                   "  if (log) log[100] = 1; else out[0] = 1; }",
                                   1, 1);
    assert_string_equal(footprint(launch, 0), "writes 100..101");
    assert_string_equal(footprint(launch, 1), "nothing");
    launch->arguments[0].is_null = true;
    assert_string_equal(footprint(launch, 0), "nothing");
    assert_string_equal(footprint(launch, 1), "writes 0..1");
}

static void stored_pointers_are_admitted(void **state)
{
    (void)state;
    LdcCode *code = analyze("typedef struct { global int *to; } Link;"
                            "kernel void chase(global Link *links) { *links->to = 1; }"
                            "kernel void plain(global int *p) { *p = 1; }",
                            "-cl-std=CL2.0");
    assert_true(ldc_kernel_code_follows_stored_pointers(ldc_code_find_kernel(code, "chase")));
    assert_false(ldc_kernel_code_follows_stored_pointers(ldc_code_find_kernel(code, "plain")));
    assert_string_equal(footprint(launch_kernel(code, "chase", 1, 1), 0), "reads 0..8");
}

static void images_have_no_extent(void **state)
{
    (void)state;
    Launch *launch = launch_source(
        "kernel void k(read_only image2d_t a, write_only image2d_t b, read_only image2d_t c) {"
        "  if (get_global_id(0) < get_image_width(c))"
        "    write_imagef(b, (int2)0, read_imagef(a, (int2)0)); }",
        4, 0);
    assert_string_equal(footprint(launch, 0), "reads any");
    assert_string_equal(footprint(launch, 1), "writes any");
    assert_string_equal(footprint(launch, 2), "nothing");
    assert_string_equal(find(launch, 1, LDC_WRITE, LDC_EXTENT_ANY), "item 0,0,0 at any");
}

static void the_grid_counts(void **state)
{
    (void)state;
    Launch *launch = launch_source(
        "kernel void k(global char *a, global char *b, local char *c) {"
        "  a[get_global_id(1) * get_global_size(0) + get_global_id(0)] = 1;"
        "  int group = get_group_id(0), size = get_local_size(0), id = get_local_id(0);"
        "  b[group * size + id] = 1; c[id] = 1; }",
        10, 0);
    assert_string_equal(footprint(launch, 0), "writes 0..10");
    launch->invocation.grid = (LdcGrid){.dimensions = 2, .global = {10, 4}, .offset = {5, 1}};
    assert_string_equal(footprint(launch, 0), "writes 15..55");
    assert_string_equal(footprint(launch, 1), "writes 0..10");
    assert_string_equal(footprint(launch, 2), "writes 0..10");
    launch->invocation.grid.local[0] = launch->invocation.grid.local[1] = 2;
    assert_string_equal(footprint(launch, 2), "writes 0..2");
    launch->invocation.grid.global[1] = 0;
    assert_string_equal(footprint(launch, 0), "nothing");
}

static void the_cache_tells_launches_apart(void **state)
{
    (void)state;
    Launch *launch = launch_source("kernel void k(global char *p, int at) { p[at] = 1; }", 1, 1);
    for (int i = 0; i < 3000; i++) {
        set_int(launch, 1, i % 1000);
        assert_int_equal(ldc_invocation_footprints(&launch->invocation)->extents[LDC_WRITE].begin,
                         i % 1000);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(branches_narrow_indices),
        cmocka_unit_test(arithmetic_is_followed),
        cmocka_unit_test(loops_are_bounded),
        cmocka_unit_test(components_are_apart),
        cmocka_unit_test(builtins_touch_memory),
        cmocka_unit_test(float_scalars_decide),
        cmocka_unit_test(structs_and_vectors_are_scalars),
        cmocka_unit_test(a_called_kernel_changes_only_its_copy_of_a_struct),
        cmocka_unit_test(null_pointers_are_tested),
        cmocka_unit_test(stored_pointers_are_admitted),
        cmocka_unit_test(images_have_no_extent),
        cmocka_unit_test(the_grid_counts),
        cmocka_unit_test(the_cache_tells_launches_apart),
    };
    return cmocka_run_group_tests(tests, NULL, release_fixture);
}
