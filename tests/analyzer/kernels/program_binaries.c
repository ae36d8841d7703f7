// Tests kernels in the form of PTX that NVIDIA's OpenCL driver gives as a program's binary.
#include "tests/analyzer/kernels/faults.h"
#include "tracepoints/code_formats.h"

// out[get_global_id(0)] = tile[get_local_id(0) + shift] = table[get_num_groups(0)];
static const char text[] =
    "//\n// A comment\n//\n.version 8.7\n.target sm_90, texmode_independent\n"
    ".address_size 64\n"
    ".entry k(.param .u64 .ptr .global .align 4 out, .param .u64 .ptr .const .align 4 table,\n"
    "         .param .u64 .ptr .shared .align 4 tile, .param .u32 shift,\n"
    "         .param .align 4 .b8 unused[12]) {\n"
    "  .reg .b32 %r<10>; .reg .b64 %rd<10>;\n"
    "  ld.param.u64 %rd1, [out]; ld.param.u64 %rd2, [table]; ld.param.u64 %rd3, [tile];\n"
    "  ld.param.u32 %r1, [shift];\n"
    "  mov.b32 %r2, %envreg3; mov.u32 %r3, %ntid.x; mov.u32 %r4, %ctaid.x; mov.u32 %r5, %tid.x;\n"
    "  mad.lo.s32 %r6, %r4, %r3, %r2; add.s32 %r6, %r6, %r5;\n"
    "  mov.b32 %r7, %envreg6; mul.wide.s32 %rd4, %r7, 4; add.s64 %rd4, %rd2, %rd4;\n"
    "  ld.const.u32 %r8, [%rd4];\n"
    "  add.s32 %r9, %r5, %r1; mul.wide.s32 %rd5, %r9, 4; add.s64 %rd5, %rd3, %rd5;\n"
    "  st.shared.u32 [%rd5], %r8;\n"
    "  mul.wide.s32 %rd6, %r6, 4; add.s64 %rd6, %rd1, %rd6; st.global.u32 [%rd6], %r8;\n"
    "  ret;\n}\n"
    ".entry draws(.param .surfref picture) { ret; }\n";

static void test_kernel_is_analyzed(void **state)
{
    (void)state;
    assert_true(trace_is_ptx(text, sizeof text));
    LdcCompiler *compiler = ldc_compiler_new(HELPER_DIRECTORY);
    g_autoptr(GBytes) binary = g_bytes_new_static(text, sizeof text);
    assert_null(ldc_compiler_find_ptx_kernel(compiler, binary, "draws"));
    assert_null(ldc_compiler_find_ptx_kernel(compiler, binary, "absent"));
    Launch launch = {
        .invocation = {ldc_compiler_find_ptx_kernel(compiler, binary, "k"),
                       {.dimensions = 1, .global = {64}, .local = {16}, .offset = {10}},
                       launch.arguments}};
    assert_non_null(launch.invocation.kernel);
    size_t count;
    const LdcParameter *parameters = ldc_kernel_code_parameters(launch.invocation.kernel, &count);
    assert_int_equal(count, 5);
    assert_int_equal(parameters[2].kind, LDC_PARAMETER_LOCAL);
    assert_int_equal(parameters[4].type->size, 12);
    set_int(&launch, 3, 0);
    assert_string_equal(footprint(&launch, 0), "writes 40..296");
    assert_string_equal(footprint(&launch, 1), "reads 16..20");
    assert_string_equal(faults_of(simulate(&launch, 0, NULL)), "none");
    set_int(&launch, 3, BUFFER_BYTES / 4 - 15);
    assert_string_equal(faults_of(simulate(&launch, 0, NULL)), "bounds arg2");
    ldc_compiler_free(compiler);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_kernel_is_analyzed)};
    return cmocka_run_group_tests(tests, NULL, release_fixture);
}
