// Tests the parameters and accesses of CUDA kernels, on the PTX of cuda/*.cu.
#include "tests/analyzer/kernels/fixture.h"

#include <lz4.h>
#include <zstd.h>

static LdcCompiler *compiler;
static GBytes *typical, *named;
static const uint64_t usual_sizes[] = {8, 8, 4};

static GBytes *read_image(const char *name)
{
    g_autofree char *path = g_build_filename(CUDA_DIRECTORY, name, NULL);
    char *text;
    size_t size;
    assert_true(g_file_get_contents(path, &text, &size, NULL));
    return g_bytes_new_take(text, size);
}

static int set_up(void **state)
{
    (void)state;
    compiler = ldc_compiler_new(HELPER_DIRECTORY);
    typical = read_image("typical.ptx");
    named = read_image("named.ptx");
    return 0;
}

static int tear_down(void **state)
{
    ldc_compiler_free(compiler);
    g_bytes_unref(typical);
    g_bytes_unref(named);
    return release_fixture(state);
}

// Four blocks of 16 threads, for a kernel that takes (out, in, n). Valid until the next call.
static Launch *launch_in(GBytes *image, const char *symbol, int32_t n)
{
    static Launch launch;
    launch = (Launch){
        .invocation = {ldc_compiler_find_cuda_kernel(
                           compiler,
                           &(LdcCudaKernel){
                               .image = image, .symbol = symbol, .sizes = usual_sizes, .count = 3}),
                       {.dimensions = 1, .global = {64}, .local = {16}},
                       launch.arguments}};
    set_int(&launch, 2, n);
    return &launch;
}

static void test_footprints(void **state)
{
    (void)state;
    static const struct {
        const char *symbol;
        int32_t n;
        const char *out, *in;
    } cases[] = {
        {"saxpy", 50, "reads 0..200, writes 0..200", "reads 0..200"},
        {"saxpy", 0, "nothing", "nothing"},
        {"stride", 1000, "writes 0..4000", "reads 0..4000"},
        {"rows", 3, "writes 0..256", "reads 0..768"},
        {"rows", 100, "writes 0..256", "reads 0..25600"},
        {"rows", 103, "writes 0..256", "reads 0..26368"},
        {"columns", 66, "writes 0..256", "reads 0..17416"},
        {"stencil", 4, "writes 20..44", "reads 4..60"},
        {"tiles", 160, "writes 0..256", "reads 0..2560"},
        {"reduce", 40, "reads 0..16, writes 0..16", "reads 0..160"},
        {"histogram", 40, "reads 0..1024, writes 0..1024", "reads 0..40"},
        {"vectors", 0, "writes 0..1024", "reads 0..1020"},
        {"scatter", 0, "writes any", "reads 0..256"},
        {"_Z5callsPfS_i", 2, "writes 8..264", "writes 0..4"},
        {"recurses", 2, "writes 0..4", "lost"},
        {"traps", 10, "writes 0..40", "reads 0..4"},
        {"guards", 10, "writes 0..40", "reads 0..4"},
        {"discards", 0, "writes 0..4", "lost"},
        {"variable", 3, "reads 0..4", "reads 12..16"},
        {"folds", 7, "writes 0..28", "reads 0..40"},
        {"wraps", 7, "writes 0..28", "reads 0..40"},
        {"_Z6eitherPfS_i", 9, "writes 0..256", "nothing"},
        {"_Z6eitherPfS_i", 1, "nothing", "writes 0..256"},
    };
    g_autoptr(GString) wrong = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Launch *launch = launch_in(typical, cases[i].symbol, cases[i].n);
        const char *reason = ldc_kernel_code_unanalyzed(launch->invocation.kernel);
        for (size_t parameter = 0; parameter < 2; parameter++) {
            const char *found = reason ? reason : footprint(launch, parameter);
            if (!g_str_equal(found, parameter ? cases[i].in : cases[i].out))
                g_string_append_printf(wrong, "%s(%d), %zu: %s\n", cases[i].symbol, cases[i].n,
                                       parameter, found);
        }
    }
    assert_string_equal(wrong->str, "");
}

static void test_witnesses(void **state)
{
    (void)state;
    assert_string_equal(find(launch_in(typical, "saxpy", 50), 0, LDC_WRITE, past(196)),
                        "item 49,0,0 at 196..200");
    assert_string_equal(find(launch_in(typical, "rows", 103), 1, LDC_READ, past(26364)),
                        "item 63,0,0 at 26364..26368");
    assert_string_equal(find(launch_in(typical, "rows", 103), 1, LDC_READ, past(26368)), "none");

    // The line is the kernel's own, not that of atomicAdd in the toolkit's header.
    LdcWitness witness;
    assert_int_equal(ldc_invocation_find_access(&launch_in(typical, "reduce", 1)->invocation, 0,
                                                LDC_WRITE, past(0), &witness),
                     LDC_SEARCH_FOUND);
    assert_string_equal(witness.file, "typical.cu");
    assert_int_equal(witness.line, 34);
}

static void test_early_load_is_no_first_read(void **state)
{
    (void)state;
    assert_string_equal(find_first_read(launch_in(typical, "saxpy", 1), 0, past(0)),
                        "item 0,0,0 at 0..4");
    assert_string_equal(find_first_read(launch_in(typical, "rows", 8), 1, (LdcExtent){4, 8}),
                        "item 0,0,0 at 4..8");
    assert_string_equal(find_first_read(launch_in(typical, "reduce", 1), 1, past(0)),
                        "item 0,0,0 at 0..4");
    Launch *launch = launch_in(typical, "_Z5picksPfPKfi", 0);
    assert_string_equal(footprint(launch, 1), "reads 0..256");
    assert_string_equal(find_first_read(launch, 1, past(0)), "unknown");
}

static void test_padding_is_no_first_read(void **state)
{
    (void)state;
    Launch *launch = launch_in(typical, "_Z4copyP4SpanPKS_i", 0);
    assert_string_equal(footprint(launch, 1), "reads 0..1024");
    assert_string_equal(find_first_read(launch, 1, (LdcExtent){12, 16}), "unknown");
    launch = launch_in(typical, "_Z4copyPiPKii", 0);
    assert_string_equal(find_first_read(launch, 1, (LdcExtent){12, 16}), "item 3,0,0 at 12..16");
}

static void test_stored_pointers(void **state)
{
    (void)state;
    assert_false(
        ldc_kernel_code_follows_stored_pointers(launch_in(typical, "tiles", 0)->invocation.kernel));
    assert_true(ldc_kernel_code_follows_stored_pointers(
        launch_in(typical, "variable", 0)->invocation.kernel));
    Launch *launch = launch_in(typical, "saxpy", 0);
    launch->invocation.kernel =
        ldc_compiler_find_cuda_kernel(compiler, &(LdcCudaKernel){.image = typical,
                                                                 .symbol = "_Z5spans4SpanPf",
                                                                 .sizes = (uint64_t[]){16, 8},
                                                                 .count = 2});
    set_bytes(launch, 0, (int32_t[]){0, 0, 5, 0}, 16);
    assert_true(ldc_kernel_code_follows_stored_pointers(launch->invocation.kernel));
    assert_string_equal(footprint(launch, 1), "writes 0..20");
}

static void test_stored_values(void **state)
{
    (void)state;
    static const struct {
        const char *symbol, *stores;
    } cases[] = {
        {"from_constant", "7: variable"}, {"from_device", "8: variable"},
        {"from_literal", "9: constant"},  {"through_shared", "10: makes"},
        {"from_sine", "11: makes"},       {"second_of_two", "14: passes, 15: makes"},
    };
    g_autoptr(GBytes) image = read_image("values.ptx");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_string_equal(stores_to(launch_in(image, cases[i].symbol, 3), 0, (LdcExtent){0, 4}),
                            cases[i].stores);
}

// As "const float* arg0 -> 4", with the size of the value or of what is pointed to.
static void assert_parameters(GBytes *image, const char *symbol, const uint64_t *sizes,
                              size_t count, const char *expected)
{
    const LdcParameter *parameters = ldc_kernel_code_parameters(
        ldc_compiler_find_cuda_kernel(
            compiler,
            &(LdcCudaKernel){.image = image, .symbol = symbol, .sizes = sizes, .count = count}),
        &count);
    g_autoptr(GString) text = g_string_new(NULL);
    for (const LdcParameter *at = parameters; at < parameters + count; at++) {
        g_string_append_printf(text, "%s%s %s %s%zu", text->len ? ", " : "", at->spelling, at->name,
                               at->kind == LDC_PARAMETER_GLOBAL ? "->" : "", at->type->size);
        assert_int_equal(at->is_const, g_str_has_prefix(at->spelling, "const"));
    }
    assert_string_equal(text->str, expected);
}

static void test_parameters(void **state)
{
    (void)state;
    assert_parameters(NULL, "_ZN6solver5blendIdEEvNS_4SpanET_sPK6float4", (uint64_t[]){16, 8, 2, 8},
                      4,
                      "solver::Span arg0 16, double arg1 8, short arg2 2, const float4* arg3 ->16");
    assert_parameters(NULL, "_Z1kP6__halfS0_mb4int34PairIifE", (uint64_t[]){8, 8, 8, 1, 12, 8}, 6,
                      "__half* arg0 ->2, __half* arg1 ->2, unsigned long arg2 8, bool arg3 1, int3 "
                      "arg4 12, Pair<int, float> arg5 8");
    assert_parameters(NULL, "_Z1kPfi", (uint64_t[]){8, 8}, 2, "bytes arg0 8, bytes arg1 8");
    assert_parameters(NULL, "saxpy", usual_sizes, 3, "bytes arg0 8, bytes arg1 8, bytes arg2 4");
    assert_parameters(typical, "saxpy", usual_sizes, 3,
                      "float* arg0 ->4, float* arg1 ->4, int arg2 4");
    assert_parameters(named, "_Z4fillPffi", (uint64_t[]){8, 4, 4}, 3,
                      "float* out ->4, float value 4, int count 4");
}

static void test_debug_build(void **state)
{
    (void)state;
    Launch *launch = launch_in(typical, "saxpy", 5);
    launch->invocation.kernel = ldc_compiler_find_cuda_kernel(
        compiler,
        &(LdcCudaKernel){
            .image = named, .symbol = "_Z4fillPffi", .sizes = (uint64_t[]){8, 4, 4}, .count = 3});
    assert_string_equal(footprint(launch, 0), "writes 0..20");
}

static void test_unanalyzed(void **state)
{
    (void)state;
    Launch *launch = launch_in(NULL, "_Z1kPfS_i", 0);
    assert_non_null(strstr(ldc_kernel_code_unanalyzed(launch->invocation.kernel), "has no PTX"));
    assert_string_equal(footprint(launch, 0), "lost");
    assert_string_equal(find(launch, 0, LDC_READ, past(0)), "unknown");
    assert_string_equal(find_first_read(launch, 0, past(0)), "unknown");
    assert_string_equal(
        ldc_kernel_code_unanalyzed(launch_in(typical, "absent", 0)->invocation.kernel),
        "its module's PTX does not define it");
    assert_string_equal(
        ldc_kernel_code_unanalyzed(launch_in(typical, "_Z5spans4SpanPf", 0)->invocation.kernel),
        "its PTX has other parameters than its launch");
}

static void test_demangling_is_bounded(void **state)
{
    (void)state;
    g_autofree char *plain = ldc_demangle("_Z5scaleIfEvPT_i");
    assert_string_equal(plain, "void scale<float>(float*, int)");
    g_autoptr(GString) doubling = g_string_new("_Z1k1AIiiE");
    for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
        g_string_append_printf(doubling, "S_IS%c_S%c_E", *digit, *digit);
    g_autofree char *stars = g_strnfill(8000, 'P'), *deep = g_strconcat("_Z1k", stars, "i", NULL);
    const char *kept[] = {doubling->str, deep, "_Z", "i"};
    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++) {
        g_autofree char *text = ldc_demangle(kept[i]);
        assert_string_equal(text, kept[i]);
    }
}

static GBytes *pack(bool with_zstd, size_t cut)
{
    size_t size;
    const char *text = g_bytes_get_data(typical, &size);
    enum { HEADERS = 80 };
    char *image = g_malloc0(HEADERS + size);
    uint32_t packed = (uint32_t)(with_zstd ? ZSTD_compress(image + HEADERS, size, text, size, 1)
                                           : (size_t)LZ4_compress_default(text, image + HEADERS,
                                                                          (int)size, (int)size));
    uint32_t words[HEADERS / 4] = {
        0xba55ed50,           0x100001,  64 + packed,
        [4] = 0x1010001,      64,        packed,
        [8] = packed,         [11] = 75, [14] = with_zstd ? 0x8011 : 0x2011,
        [18] = (uint32_t)size};
    memcpy(image, words, sizeof words);
    return g_bytes_new_take(image, HEADERS + packed - cut);
}

static void test_fat_binaries(void **state)
{
    (void)state;
    for (int with_zstd = 0; with_zstd < 2; with_zstd++) {
        g_autoptr(GBytes) whole = pack(with_zstd, 0);
        g_autoptr(GBytes) cut = pack(with_zstd, 1);
        assert_string_equal(footprint(launch_in(whole, "saxpy", 2), 1), "reads 0..8");
        assert_string_equal(
            ldc_kernel_code_unanalyzed(launch_in(cut, "saxpy", 2)->invocation.kernel),
            "its module's image is damaged");
    }
}

static void test_damaged_text_does_not_end_the_helper(void **state)
{
    (void)state;
    static const char signs[] = "{}[](),;:@!%.-+0 _";
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (int round = 0; round < 24; round++) {
        size_t size;
        const char *original = g_bytes_get_data(round % 4 ? typical : named, &size);
        char *text = g_memdup2(original, size);
        for (int i = 0; i < 60; i++)
            text[g_rand_int_range(random, 0, (int)size)] =
                signs[g_rand_int_range(random, 0, sizeof signs - 1)];
        g_autoptr(GBytes) image = g_bytes_new_take(text, size);
        const char *reason = ldc_kernel_code_unanalyzed(
            launch_in(image, round % 2 ? "_Z5callsPfS_i" : "reduce", 1)->invocation.kernel);
        if (reason && strstr(reason, "ldchecker-compile"))
            fail_msg("round %d: %s", round, reason);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_footprints),
        cmocka_unit_test(test_witnesses),
        cmocka_unit_test(test_early_load_is_no_first_read),
        cmocka_unit_test(test_padding_is_no_first_read),
        cmocka_unit_test(test_stored_pointers),
        cmocka_unit_test(test_parameters),
        cmocka_unit_test(test_debug_build),
        cmocka_unit_test(test_unanalyzed),
        cmocka_unit_test(test_demangling_is_bounded),
        cmocka_unit_test(test_stored_values),
        cmocka_unit_test(test_fat_binaries),
        cmocka_unit_test(test_damaged_text_does_not_end_the_helper),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
