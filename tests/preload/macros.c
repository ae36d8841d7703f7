// What the operand of an #include may expand to.
#include "preload/opencl/sources/macros.h"
#include "tests/unit.h"

#include <glib.h>

static void add_file_name(const char *expansion, void *names)
{
    if (*expansion == '"' || *expansion == '<')
        g_string_append_printf(names, "%s;", expansion);
}

// `definitions` has one on each line.
static char *expand(const char *definitions, const char *text)
{
    struct macros macros = {0};
    g_auto(GStrv) lines = g_strsplit(definitions, "\n", -1);
    for (char **line = lines; *line; line++)
        macros_define(&macros, *line);
    GString *names = g_string_new(NULL);
    macros_expand(&macros, text, add_file_name, names);
    macros_clear(&macros);
    return g_string_free(names, FALSE);
}

#define STRINGS "S(x) #x\nXS(x) S(x)\n"

static void the_first_expansion_is_the_preprocessors(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"A B\nB \"a.h\"", "A", "\"a.h\";"},
        {"H <DIR/a.h>\nDIR lib", "H", "<lib/a.h>;"},
        {STRINGS "DIR /usr/my-lib/1.2", "XS( DIR/a.h )", "\"/usr/my-lib/1.2/a.h\";"},
        {STRINGS "DIR lib", "S(DIR/a.h)", "\"DIR/a.h\";"},
        {STRINGS "DIR my  lib", "XS(DIR/a.h)", "\"my lib/a.h\";"},
        {STRINGS "J(a, b) a ## b\nXJ(a, b) J(a, b)\nN 2", "XS(XJ(v, N).h)", "\"v2.h\";"},
        {STRINGS "J(a, b) a ## b\nN 2", "XS(J(v, N).h)", "\"vN.h\";"},
        {STRINGS "J(a, b, c) a ## b ## c", "XS(x/J(, b, ).h)", "\"x/b.h\";"},
        {"S(...) #__VA_ARGS__", "S(a,b.h)", "\"a,b.h\";"},
        {"PICK(a, rest...) rest", "PICK((1, 2), <a.h>)", "<a.h>;"},
        {"NAME() \"a.h\"", "NAME ()", "\"a.h\";"},
        {STRINGS "CALL XS", "CALL(a.h)", "\"a.h\";"},
        {STRINGS "lib lib/lib", "XS(lib.h)", "\"lib/lib.h\";"},
        {STRINGS "f(x) x", "XS(f/a.h)", "\"f/a.h\";"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *names = expand(cases[i][0], cases[i][1]);
        if (!g_str_has_prefix(names, cases[i][2]))
            fail_msg("%s gives %s", cases[i][1], names);
    }
}

static void each_definition_is_tried_and_none(void **state)
{
    (void)state;
    g_autofree char *names = expand("H <A/B>\nA x\nA y\nB z", "H");
    assert_string_equal(names, "<x/z>;<x/B>;<y/z>;<y/B>;<A/z>;<A/B>;");
}

static void broken_and_endless_macros_give_no_name(void **state)
{
    (void)state;
    g_autoptr(GString) doubling = g_string_new(NULL);
    for (int i = 0; i < 60; i++)
        g_string_append_printf(doubling, "M%d M%d M%d\n", i, i + 1, i + 1);
    const char *const cases[][2] = {
        {doubling->str, "M0"},  {"A B\nB A", "A"}, {"F(x", "F(1)"},       {"F(x) x", "F(1"},
        {"F(x) ## x #", "F()"}, {"F(", "F(1, 2)"}, {"F(x) x(x)", "F(F)"}, {"", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *names = expand(cases[i][0], cases[i][1]);
        assert_string_equal(names, "");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_expansion_is_the_preprocessors),
        cmocka_unit_test(each_definition_is_tried_and_none),
        cmocka_unit_test(broken_and_endless_macros_give_no_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
