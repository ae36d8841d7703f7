// Options, headers, linking and device macros; and what is refused.
#include "llvm.h"
#include "tests/analyzer/kernels/fixture.h"

#include <glib/gstdio.h>
#include <unistd.h>

#define STORE_AT(index) "kernel void k(global char *p) { p[" index "] = 1; }\n"

static const char *stored_by(LdcCode *code)
{
    return footprint(launch_kernel(code, "k", 1, 1), 0);
}

static void assert_one_line_with(const GError *error, const char *part)
{
    if (!error || !strstr(error->message, part) || strchr(error->message, '\n'))
        fail_msg("'%s' is not one line with '%s'", error ? error->message : "", part);
}

static void assert_refused(LdcUnit unit, const char *part)
{
    g_autoptr(GError) error = NULL;
    assert_null(analyze_units(&unit, 1, &test_target, &error));
    assert_one_line_with(error, part);
}

static void options_define_macros(void **state)
{
    (void)state;
    const char *source =
        "#ifdef GONE\n#error\n#endif\n" STORE_AT("A + B + sizeof(C) + D + sizeof(E)");
    LdcCode *code = analyze(source, "-DA -D B=10 -D C=\"unsigned short\" -DGONE -U GONE -DD='d' "
                                    "-DE=\\\"abc\\\" -cl-mad-enable -Werror -O3 -cl-nv-verbose");
    assert_string_equal(stored_by(code), "writes 117..118");
    assert_string_equal(stored_by(analyze(STORE_AT("__OPENCL_C_VERSION__"), NULL)),
                        "writes 120..121");
    assert_string_equal(stored_by(analyze(STORE_AT("__OPENCL_C_VERSION__"), "-cl-std=CL3.0")),
                        "writes 300..301");
}

static void the_device_defines_macros(void **state)
{
    (void)state;
    LdcUnit unit = {
        .source = "#if defined cl_khr_fp16 || defined cl_khr_subgroup_ballot\n#error\n#endif\n"
                  "#ifndef __IMAGE_SUPPORT__\n" STORE_AT(
                      "__OPENCL_VERSION__ + sizeof(size_t) + cl_made_up") "#endif\n",
        .options = "-cl-std=CL2.0"};
    LdcTarget target = {"OpenCL 2.1 small", "cl_made_up", 32, false};
    assert_string_equal(stored_by(analyze_units(&unit, 1, &target, NULL)), "writes 215..216");
}

static void a_newer_language_is_tried(void **state)
{
    (void)state;
    assert_string_equal(
        stored_by(analyze("kernel void k(global atomic_int *p) { atomic_init(p, 1); }", "")),
        "writes 0..4");
}

static void headers_come_from_the_trace(void **state)
{
    (void)state;
    const LdcHeader headers[] = {
        {"/project/include/put.h", "#include \"../near.h\"\n#line 70\nvoid put(global char *p) {\n"
                                   "\tp[NEAR + HERE + EMBEDDED] = 1;\n}"},
        {"/project/near.h", "#define NEAR 1"},
        {"/project/run/here.h", "#define HERE 2"},
        {"given/embedded.h", "#define EMBEDDED 4"},
    };
    LdcUnit unit = {.source =
                        "#include \"here.h\"\n#include \"given/embedded.h\"\n#include <put.h>\n"
                        "kernel void k(global char *p) { put(p); }",
                    .options = "-I ../include",
                    .directory = "/project/run",
                    .headers = headers,
                    .header_count = G_N_ELEMENTS(headers)};
    Launch *launch = launch_kernel(analyze_units(&unit, 1, &test_target, NULL), "k", 1, 1);
    LdcWitness witness;
    assert_int_equal(
        ldc_invocation_find_access(&launch->invocation, 0, LDC_WRITE, past(7), &witness),
        LDC_SEARCH_FOUND);
    assert_string_equal(witness.file, "/project/include/put.h");
    assert_int_equal(witness.line, 4);
    assert_string_equal(witness.text, "p[NEAR + HERE + EMBEDDED] = 1;");
}

static void files_on_disk_are_out_of_reach(void **state)
{
    (void)state;
    g_autofree char *path = NULL;
    close(g_file_open_tmp("ldchecker-XXXXXX.h", &path, NULL));
    g_autofree char *include = g_strdup_printf("#include \"%s\"", path);
    g_autofree char *response_file = g_strconcat("@", path, NULL);
    g_autofree char *forced = g_strconcat("-include ", path, NULL);
    assert_refused((LdcUnit){.source = include}, "file not found");
    assert_refused((LdcUnit){.source = "", .options = response_file}, "not supported");
    assert_refused((LdcUnit){.source = "", .options = forced}, "not supported");
    assert_int_equal(g_unlink(path), 0);
}

static void units_are_linked(void **state)
{
    (void)state;
    const LdcUnit units[] = {
        {.source = "inline int one(void) { return 1; } void put(global char *);"
                   "kernel void k(global char *p) { put(p + one()); }"},
        {.source =
             "inline int one(void) { return 1; }\nvoid put(global char *p) { p[AT] = one(); }",
         .options = "-DAT=5"},
    };
    Launch *launch = launch_kernel(analyze_units(units, 2, &test_target, NULL), "k", 1, 1);
    assert_string_equal(footprint(launch, 0), "writes 6..7");
    LdcWitness witness;
    ldc_invocation_find_access(&launch->invocation, 0, LDC_WRITE, LDC_EXTENT_ANY, &witness);
    assert_string_equal(witness.text, "void put(global char *p) { p[AT] = one(); }");
}

static void driver_macros_are_not_guessed(void **state)
{
    (void)state;
    const char *source =
        "#ifdef __NV_CL_C_VERSION\n#define WARP 32\n#else\n#define WARP 1\n#endif\n"
        "// #if __AMDGCN__ == 1\n"
        "kernel void same(global char *p) { p[0] = WARP; }\n" STORE_AT("WARP");
    LdcCode *code = analyze(source, "");
    assert_null(ldc_kernel_code_unanalyzed(ldc_code_find_kernel(code, "same")));
    Launch *launch = launch_kernel(code, "k", 1, 1);
    assert_non_null(
        strstr(ldc_kernel_code_unanalyzed(launch->invocation.kernel), "__NV_CL_C_VERSION"));
    assert_string_equal(footprint(launch, 0), "lost");
    assert_string_equal(find(launch, 0, LDC_WRITE, LDC_EXTENT_ANY), "unknown");
    assert_string_equal(stored_by(analyze(source, "-D__NV_CL_C_VERSION=120")), "writes 32..33");
    assert_string_equal(stored_by(analyze("#if __CUDA_ARCH__ == 350\n#endif\n" STORE_AT("0"), "")),
                        "lost");
}

static void a_drivers_own_default_language_is_not_guessed(void **state)
{
    (void)state;
    LdcUnit unit = {
        .source =
            "#if __OPENCL_C_VERSION__ >= 200\n#define AT 2\n#else\n#define AT 1\n"
            "#endif\nkernel void same(global char *p) { p[get_local_size(0)] = AT; }\n" STORE_AT(
                "AT")};
    LdcTarget pocl = {"OpenCL 3.0 PoCL HSTR: pthread", "", 64, true};
    LdcCode *code = analyze_units(&unit, 1, &pocl, NULL);
    assert_null(ldc_kernel_code_unanalyzed(ldc_code_find_kernel(code, "same")));
    assert_non_null(strstr(ldc_kernel_code_unanalyzed(ldc_code_find_kernel(code, "k")), "-cl-std"));
    assert_string_equal(stored_by(analyze(unit.source, "")), "writes 1..2");
    unit.options = "-cl-std=CL3.0";
    assert_string_equal(stored_by(analyze_units(&unit, 1, &pocl, NULL)), "writes 2..3");
}

static void a_function_may_have_a_builtins_name(void **state)
{
    (void)state;
    LdcCode *code = analyze("kernel void min(global char *p) { p[min(7, 9)] = 1; }", "");
    assert_string_equal(footprint(launch_kernel(code, "min", 1, 1), 0), "writes 7..8");
}

static void equal_input_is_compiled_once(void **state)
{
    (void)state;
    LdcCode *code = analyze(STORE_AT("AT"), "-DAT=1");
    assert_ptr_equal(code, analyze(STORE_AT("AT"), "-DAT=1"));
    assert_ptr_not_equal(code, analyze(STORE_AT("AT"), "-DAT=2"));
    assert_null(ldc_code_find_kernel(code, "absent"));
}

static void limits_are_named(void **state)
{
    (void)state;
    assert_refused((LdcUnit){.source = "\n" STORE_AT("AT")}, "source:2:");
    assert_refused((LdcUnit){.source = "#pragma clang __debug llvm_fatal_error"}, "crashed");
    g_autofree char *huge = g_strnfill((16 << 20) + 1, ' ');
    assert_refused((LdcUnit){.source = huge}, "larger than 16 MiB");

    g_autoptr(GString) source = g_string_new("kernel void k(int last");
    for (int i = 0; i < 1024; i++)
        g_string_append_printf(source, ", int p%d", i);
    assert_refused((LdcUnit){.source = g_string_append(source, ") {}")->str}, "1024 parameters");

    g_string_assign(source, "kernel void k(global int *p) {");
    for (int i = 0; i < 5001; i++)
        g_string_append(source, "if (*p) *p = 1;");
    LdcCode *code = analyze(g_string_append(source, "}")->str, "");
    assert_non_null(
        strstr(ldc_kernel_code_unanalyzed(ldc_code_find_kernel(code, "k")), "too large"));
}

static void missing_programs_are_named(void **state)
{
    (void)state;
    LdcUnit unit = {.source = STORE_AT("12345")};
    LdcCompiler *compiler = ldc_compiler_new("/nonexistent");
    g_autoptr(GError) error = NULL;
    assert_null(ldc_compiler_analyze(compiler, &unit, 1, &test_target, &error));
    ldc_compiler_free(compiler);
    assert_one_line_with(error, "/nonexistent/ldchecker-compile");

    g_autofree char *path = g_strdup(g_getenv("PATH"));
    g_setenv("PATH", "/nonexistent", true);
    assert_refused(unit, LDC_CLANG);
    g_setenv("PATH", path, true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(options_define_macros),
        cmocka_unit_test(the_device_defines_macros),
        cmocka_unit_test(a_newer_language_is_tried),
        cmocka_unit_test(headers_come_from_the_trace),
        cmocka_unit_test(files_on_disk_are_out_of_reach),
        cmocka_unit_test(units_are_linked),
        cmocka_unit_test(driver_macros_are_not_guessed),
        cmocka_unit_test(a_drivers_own_default_language_is_not_guessed),
        cmocka_unit_test(a_function_may_have_a_builtins_name),
        cmocka_unit_test(equal_input_is_compiled_once),
        cmocka_unit_test(limits_are_named),
        cmocka_unit_test(missing_programs_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, release_fixture);
}
