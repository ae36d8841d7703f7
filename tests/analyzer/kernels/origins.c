// Where a line of a program's text is said to be written. The line in question is always `x;`.
#include "analyzer/kernels/code.h"
#include "cli/common/files.h"
#include "tests/unit.h"

#include <sys/stat.h>

#define FIVE "a;\nb;\nc;\nd;\ne;\n"

// `folder` may be NULL.
static void assert_origin(const char *text, const char *folder, const char *expected)
{
    g_autoptr(LdcCode) code = ldc_code_new_empty();
    ldc_code_add_file(code, NULL, text);
    if (folder)
        ldc_code_add_hint(code, folder);
    unsigned line = 1;
    for (const char *at = text; strncmp(at, "x;", 2) != 0; at++)
        line += *at == '\n';
    LdcWitness witness = {0};
    ldc_code_locate(code, 0, line, &witness);
    LdcSourceLine origin = ldc_witness_origin(&witness);
    g_autofree char *found =
        g_strdup_printf("%s:%u", origin.file ? basename(origin.file) : "", origin.line);
    assert_string_equal(found, expected);
}

static void a_directive_counts_only_where_it_is_sure_to_be_compiled(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"#line 70\n\nx;", ":71"},
        {"  # 7 \"a\\\"b.cl\" 2\r\nx;", "a\"b.cl:7"},
        {"#line 1 \"a.cl\"\n#line 9\nx;\n#line 1 \"b.cl\"", "a.cl:9"},
        {"/*\n#line 70\n*/\nx;", ":4"},
        {"// /*\n\"/*\";\n#line 70\nx;", ":70"},
        {"#line 1 \"a.cl\"\n#if A\n#endif\nx;", "a.cl:3"},
        {"#ifndef A\n#line 1 \"a.cl\"\nx;\n#endif", "a.cl:1"},
        {"#line 1 \"a.cl\"\n#if A\n#line 1 \"b.cl\"\n#else\nx;", "a.cl:4"},
        {"#if 0\n#line 70\n#endif\nx;", ":4"},
        {"#if 0\n#line 1 \"a.cl\"\n#endif\n#line 9\nx;", ":5"},
        {"#if 0\n#line 1 \"a.cl\"\n#endif\n#line 9 \"b.cl\"\nx;", "b.cl:9"},
        {"#endif\n#else\n#line 99999999999999999999999\n\nx;", ":5"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_origin(cases[i][0], NULL, cases[i][1]);
}

static void a_file_is_named_only_where_its_text_is_the_same(void **state)
{
    (void)state;
    // The program's text, the file's, and the answer.
    static const char *const cases[][3] = {
        {"p;\nq;\na;\nx;\nr;\n", "#include <p>\n\n  a;\r\n  x;\r\n", "f.cl:4"},
        {"p;a;\nx;\nb;q;", "a;\nx;\nb;", "f.cl:2"},
        {"a;\nx;\nb;", "import it\n\ntext = '''a;\nx;\nb;'''\nuse(text)\n", "f.cl:4"},
        {"p;\n" FIVE FIVE "x;\n" FIVE FIVE, "q;\nq;\n" FIVE FIVE "x;\n" FIVE FIVE "q;", "f.cl:13"},
        {"p;\n" FIVE "x;\n" FIVE, "q;\nq;\n" FIVE "x;\n" FIVE "q;", ":7"},
        {"a;\nx;", "p;\na;\nx;\nq;\na;\nx;\n", ":2"},
    };
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(folder, "f.cl", NULL);
    g_autofree char *pipe = g_build_filename(folder, "blocks.cl", NULL);
    assert_int_equal(mkfifo(pipe, 0600), 0);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_true(g_file_set_contents(path, cases[i][1], -1, NULL));
        assert_origin(cases[i][0], folder, cases[i][2]);
    }
    ldc_remove_tree(folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_directive_counts_only_where_it_is_sure_to_be_compiled),
        cmocka_unit_test(a_file_is_named_only_where_its_text_is_the_same)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
