// The faults inside small kernels of OpenCL C, and the correct kernels that are most like them.
#include "tests/analyzer/kernels/faults.h"

typedef struct {
    const char *faults, *body;
} Case;

#define LOCAL "barrier(CLK_LOCAL_MEM_FENCE);"
#define GLOBAL "barrier(CLK_GLOBAL_MEM_FENCE);"

// All cases are kernels of one program. Each runs in 4 groups of 16, with n = 16.
static void check_cases(const Case *cases, size_t count, const void *contents)
{
    g_autoptr(GString) source = g_string_new("typedef struct { char c; int a[2]; int b; } S;\n"
                                             "constant int table[4] = {1, 2, 3, 1024};\n");
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(
            source,
            "kernel void k%zu(global int *out, global int *in, int n, read_only image2d_t image) "
            "{\n"
            "local int tile[16]; int t = get_local_id(0), i = get_global_id(0); %s }\n",
            i, cases[i].body);
    LdcCode *code = analyze(source->str, "");
    unsigned failures = 0;
    for (size_t i = 0; i < count; i++) {
        g_autofree char *name = g_strdup_printf("k%zu", i);
        Launch *launch = launch_kernel(code, name, 64, 16);
        set_int(launch, 2, 16);
        const char *found = faults_of(simulate(launch, 0, contents));
        if (!g_str_equal(found, cases[i].faults)) {
            print_error("'%s', not '%s', in: %s\n", found, cases[i].faults, cases[i].body);
            failures++;
        }
    }
    assert_int_equal(failures, 0);
}

static void test_races(void **state)
{
    (void)state;
    static const Case cases[] = {
        {"race tile", "tile[t] = i; out[i] = tile[15 - t];"},
        {"none", "tile[t] = i;" LOCAL "out[i] = tile[15 - t];"},
        {"race tile", "tile[t] = i;" GLOBAL "out[i] = tile[15 - t];"},
        {"race out", "out[i] = i;" LOCAL "in[i] = out[i ^ 1];"},
        {"none", "out[i] = i;" GLOBAL "in[i] = out[i ^ 1];"},
        {"race out", "out[i] = i;" GLOBAL "in[i] = out[i ^ 16];"},
        {"race out", "out[0] = i;"},
        {"open", "out[0] = in[i];"},
        {"open", "out[0] = in[i] - in[i];"},
        {"none", "out[0] = n; out[1 + t] = in[t] * 3;"},
        {"none", "out[0] = 1; in[i] = out[0];"},
        {"open", "out[0] = (int)tanh(100.0f + i);"},
        {"none", "((global char *)out)[i] = i;"},
        {"none",
         "global int4 *p = (global int4 *)out + i / 2; if (i % 2) p->x = i; else p->zw = i;"},
        {"none", "int4 v = vload4(0, out + i); out[i] = v.x + 1;"},
        {"none", "atomic_add(out, i);"},
        {"race out", "if (i == 0) out[0] = 0; atomic_inc(out);"},
        {"race out", "atomic_inc(out); if (i == 63) in[0] = out[0];"},
        {"none", "int seen = out[0], old; do { old = seen; seen = atomic_cmpxchg(out, old, old + "
                 "i); } while (seen != old);"},
        {"open", "while (atomic_cmpxchg(in, 0, 1)) {} out[0] += i; atomic_xchg(in, 0);"},
        {"open", "if (in[i] == i) out[0] = i;"},
        {"none", "if (in[i] == i) out[0] = 1;"},
        {"none", "if (in[i]) out[i] = 1; else if (in[0]) out[i] += 2;"},
        {"open", "out[in[i] & 63] = i;"},
        {"none", "atomic_inc(out + (in[i] & 63));"},
        {"open", "for (int j = 0; j < in[i]; j++) out[j] = i;"},
        {"none", "tile[t] = in[i];" LOCAL "int j = t ^ 1, a = tile[t];" LOCAL
                 "if (t < j && a > tile[j]) { tile[t] = tile[j]; tile[j] = a; }"},
        {"open", "tile[t] = in[i];" LOCAL "if (tile[t] > 0) tile[t ^ 1] = 0;"},
        {"race out", "if (i == 0) { out[0] = 1; if (in[0]) out[0] = 2; } else in[i] = out[0];"},
        {"race out", "int x = in[i] > 0 ? in[i] : 0; out[0] += x;"},
        {"open", "tile[t] = i; if (n == in[0])" LOCAL "out[i] = tile[15 - t];"},
    };
    check_cases(cases, G_N_ELEMENTS(cases), NULL);
}

static void test_meetings(void **state)
{
    (void)state;
#define COPY "event_t e = async_work_group_copy(tile, in, 16, 0);"
    static const Case cases[] = {
        {"left", "if (i >= 60) return;" LOCAL},
        {"none", "if (i >= 48) return;" LOCAL},
        {"elsewhere", "if (t) { " LOCAL " out[i] = 1; } else { " LOCAL " }"},
        {"left", "for (int j = 0; j < t; j++)" LOCAL},
        {"open", "if (in[i]) return;" LOCAL},
        {"open", "if (t && in[0]) return;" LOCAL},
        {"none", COPY "wait_group_events(1, &e); out[i] = tile[15 - t];"},
        {"race tile", COPY LOCAL "out[i] = tile[15 - t]; wait_group_events(1, &e);"},
        {"no wait", COPY},
        {"arguments",
         "event_t e = async_work_group_copy(tile, in + t, 16, 0); wait_group_events(1, &e);"},
    };
    check_cases(cases, G_N_ELEMENTS(cases), NULL);
}

static void test_bounds(void **state)
{
    (void)state;
#define SAMPLER(mode) "const sampler_t s = CLK_FILTER_NEAREST | CLK_ADDRESS_" mode ";"
    static const Case cases[] = {
        {"bounds tile", "tile[t + 1] = 0;"},
        {"bounds tile", "tile[t - 1] = 0;"},
        {"none", "local int *p = tile - 1; p[t + 1] = 0;"},
        {"bounds a", "int a[16]; for (int j = 0; j <= n; j++) a[j] = j; out[i] = a[t];"},
        {"bounds table", "out[i] = table[t];"},
        {"bounds in", "out[i] = in[table[t % 4]];"},
        {"open", "int a[4] = {0}; out[i] = a[in[i]];"},
        {"member s", "S s = {0}; out[i] = s.a[t % 3];"},
        {"none", "S s = {0}; int *end = &s.a[n / 8]; out[i] = end[-1];"},
        {"null", "global int *p = t < n - 1 ? out : 0; p[i] = 0;"},
        {"pixel image", "out[i] = read_imagei(image, (int2)(t, 0)).x;"},
        {"pixel image", SAMPLER("NONE") "out[i] = read_imagei(image, s, (int2)(0, t - 1)).x;"},
        {"none", SAMPLER("CLAMP") "out[i] = read_imagei(image, s, (int2)(t, 0)).x;"},
        {"none", "if (t < get_image_width(image)) out[i] = read_imagei(image, (int2)(t, 0)).x;"},
        {"bounds tile", "tile[(int)(t * 1.3f)] = 0;"},
        {"open", "tile[(int)(t / 15.0f * 16)] = 0;"},
        {"alignment in", "out[i] = ((global int2 *)(in + 1))[i].x;"},
        {"none", "out[i] = vload2(i, in + 1).x;"},
        {"overflow in", "out[i] = in[(i + 2) * 0x40000000 * 4];"},
        {"none", "out[i] = in[(i + 2u) * 0x40000000 * 4];"},
        {"none", "out[i] = in[i * 1103515245 & 63] + i * 1103515245;"},
        {"none", "out[i] = in[(uchar)(i * 1103515245)];"},
        {"overflow in", "out[i] = in[mul24(i << 23, 0)];"},
    };
    check_cases(cases, G_N_ELEMENTS(cases), NULL);
}

static void test_unset_values(void **state)
{
    (void)state;
    static const Case cases[] = {
        {"unset tile", "out[i] = tile[t];"},
        {"unset tile", "if (tile[t]) out[i] = 1;"},
        {"unset tile", "out[i] = in[tile[t]];"},
        {"unset", "int sum; for (int j = 0; j < n; j++) sum += in[j]; out[i] = sum;"},
        {"unset a", "int a[4]; a[t % 2] = 1; out[i] = a[t % 4];"},
        {"none", "if (t < 8) tile[t] = 1; int x = tile[t] + 1; out[i] = t < 8 ? x : 0;"},
        {"none", "out[i] = tile[t] * (n - 16);"},
        {"none", "int4 v; v.x = i; ((global int4 *)out)[i] = v;"},
        {"none", "S s; s.c = 1; s.a[0] = s.a[1] = s.b = i; ((global S *)out)[i] = s;"},
        {"none", "S s[2]; s[t % 2].c = 1; s[t % 2].a[0] = s[t % 2].a[1] = s[t % 2].b = i; ((global "
                 "S *)out)[i] = s[t % 2];"},
        {"open", "if (in[i]) tile[t] = 1; out[i] = tile[t];"},
        {"open", "out[i] = in[i] ? tile[t] : 0;"},
    };
    check_cases(cases, G_N_ELEMENTS(cases), NULL);
}

static void test_contents_decide(void **state)
{
    (void)state;
    static const int32_t contents[BUFFER_BYTES / sizeof(int32_t)] = {[40] = 4};
    static const Case cases[] = {
        {"bounds a", "int a[4] = {0}; out[i] = a[in[i]];"},
        {"none", "int a[5] = {0}; out[i] = a[in[i]];"},
        {"left", "if (in[i]) return;" LOCAL},
        {"race out", "out[in[i]] = i;"},
        {"race out", "out[0] = in[i];"},
        {"none", "out[0] = in[i] / 8;"},
        {"none", "if (in[i]) out[0] = i;"},
        {"none", "out[1 + atomic_inc(out)] = i;"},
        {"bounds out", "tile[t] = in[i];" LOCAL "if (tile[15 - t]) out[256 * tile[15 - t]] = 1;"},
    };
    check_cases(cases, G_N_ELEMENTS(cases), contents);
}

static void test_the_witness_of_a_race(void **state)
{
    (void)state;
    Launch *launch = launch_source("kernel void k(global int *p) {\n"
                                   "    int x = p[get_global_id(0) + 1];\n"
                                   "    barrier(CLK_GLOBAL_MEM_FENCE);\n"
                                   "    p[get_global_id(0)] = x; }",
                                   32, 16);
    const LdcSimulation *simulation = simulate(launch, 0, NULL);
    assert_string_equal(faults_of(simulation), "race p");
    const LdcKernelFault *race = simulation->faults;
    assert_true(race->is_between_groups && race->place.direction == LDC_WRITE);
    assert_int_equal(race->place.witness.extent.begin, 16 * sizeof(int));
    assert_true(race->place.witness.item[0] == 16 && race->place.witness.line == 4);
    assert_true(race->other.witness.item[0] == 15 && race->other.witness.line == 2);
}

static void test_a_local_size_that_the_driver_chooses(void **state)
{
    (void)state;
    assert_string_equal(
        faults_of(
            simulate(launch_source("kernel void k(global int *p) { *p += 1; }", 64, 0), 0, NULL)),
        "race p");
    Launch *launch =
        launch_source("kernel void k(global int *p) { size_t i = get_global_id(0); p[i] = 1;" GLOBAL
                      "p[64 + i] = p[i ^ 1]; }",
                      64, 0);
    assert_string_equal(faults_of(simulate(launch, 0, NULL)), "open");
}

static void test_only_scalars_that_decide_spend_the_budget(void **state)
{
    (void)state;
    Launch *launch =
        launch_source("kernel void k(global int *p, int value, int end) { local int a[16];"
                      "for (int j = 0; j < end; j++) a[get_local_id(0)] = value; }",
                      16, 16);
    set_int(launch, 2, 1000);
    for (int i = 0; i < 1000; i++) {
        set_int(launch, 1, i);
        assert_string_equal(faults_of(simulate(launch, 0, NULL)), "none");
    }
    set_int(launch, 2, INT32_MAX);
    assert_string_equal(faults_of(simulate(launch, 0, NULL)), "open");
}

static void test_a_launch_past_the_budget_is_open(void **state)
{
    (void)state;
    Launch *launch = launch_source("kernel void k(global int *p, int end) { int i = "
                                   "get_global_id(0); if (i < end) p[i] = 1; }",
                                   16, 16);
    set_int(launch, 1, 0);
    assert_string_equal(faults_of(simulate(launch, 0, NULL)), "none");
    for (int end = 1; end < 5000; end++) {
        set_int(launch, 1, end);
        simulate(launch, 0, NULL);
    }
    assert_string_equal(faults_of(simulate(launch, 0, NULL)), "open");
}

// Each fault lies only in groups that are far from the corners of a large grid.
static void test_work_groups_in_the_middle(void **state)
{
    (void)state;
    static const Case cases[] = {
        {"race p", "if (i == 77) p[1000] = 1; if (i == 300001) p[1000] = 2;"},
        {"race p", "if (i % 400000 < 1024) p[i % 400000] = i;"},
        {"left", "if (get_group_id(0) == 31337 && t) return;" LOCAL},
        {"bounds a", "int a[2] = {0}; a[i > 600000 && i < 600100 ? 2 : t % 2] = 1; x = a[0];"},
        {"none", "if (i < 1024) p[i] = i;"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *source = g_strdup_printf(
            "kernel void k(global int *p) { int i = get_global_id(0), t = get_local_id(0), x; %s }",
            cases[i].body);
        const LdcSimulation *simulation = simulate(launch_source(source, 1 << 20, 16), 0, NULL);
        assert_string_equal(faults_of(simulation), cases[i].faults);
        assert_false(simulation->has_all_groups);
    }
}

// The kernels of cuda/inside.cu take (out, in, n), and run in 2 blocks of 64, with n = 64.
static void test_ptx(void **state)
{
    (void)state;
    static const struct {
        const char *symbol, *faults;
    } cases[] = {
        {"flip", "race tile"},
        {"flip_synced", "none"},
        {"flip_in_warp", "none"},
        {"flip_across_warps", "race tile"},
        {"lock_step", "none"},
        {"scratch_reused", "race scratch"},
        {"in_place", "race arg0"},
        {"same_value", "none"},
        {"seeded_swap", "none"},
        {"cleared_and_counted", "race arg0"},
        {"hand_off", "open"},
        {"early_exit", "none"},
        {"two_barriers", "elsewhere"},
        {"past_shared", "bounds tile"},
        {"past_local", "bounds frame"},
        {"dynamic", "bounds line"},
        {"never_cleared", "unset sums"},
        {"misaligned", "alignment arg1"},
    };
    g_autofree char *text = NULL;
    assert_true(g_file_get_contents(CUDA_DIRECTORY "/inside.ptx", &text, NULL, NULL));
    g_autoptr(GBytes) image = g_bytes_new(text, strlen(text));
    g_autoptr(LdcCompiler) compiler = ldc_compiler_new(HELPER_DIRECTORY);
    unsigned failures = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Launch launch = {
            .invocation = {ldc_compiler_find_cuda_kernel(
                               compiler, &(LdcCudaKernel){.image = image,
                                                          .symbol = cases[i].symbol,
                                                          .sizes = (uint64_t[]){8, 8, 4},
                                                          .count = 3}),
                           {1, .global = {128, 1, 1}, .local = {64, 1, 1}},
                           launch.arguments}};
        set_int(&launch, 2, 64);
        const char *found = faults_of(simulate(&launch, 252, NULL));
        if (!g_str_equal(found, cases[i].faults)) {
            print_error("'%s', not '%s', in %s\n", found, cases[i].faults, cases[i].symbol);
            failures++;
        }
        if (g_str_equal(cases[i].symbol, "dynamic"))
            assert_string_equal(faults_of(simulate(&launch, 256, NULL)), "none");
    }
    assert_int_equal(failures, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_races),
        cmocka_unit_test(test_meetings),
        cmocka_unit_test(test_bounds),
        cmocka_unit_test(test_unset_values),
        cmocka_unit_test(test_contents_decide),
        cmocka_unit_test(test_the_witness_of_a_race),
        cmocka_unit_test(test_a_local_size_that_the_driver_chooses),
        cmocka_unit_test(test_only_scalars_that_decide_spend_the_budget),
        cmocka_unit_test(test_a_launch_past_the_budget_is_open),
        cmocka_unit_test(test_work_groups_in_the_middle),
        cmocka_unit_test(test_ptx)};
    return cmocka_run_group_tests(tests, NULL, release_fixture);
}
