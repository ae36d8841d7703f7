// Suppressions as people write them, and as `check` does.
#include "analyzer/views/check/suppressions.h"
#include "tests/unit.h"

#include <string.h>

enum { SEEDS = 1000 };

#define PICK(random, array) (array)[g_rand_int_range(random, 0, G_N_ELEMENTS(array))]

static const LdcStackFrame frames[] = {{.module = "/usr/lib/libblas.so.1"},
                                       {.module = "/home/me/app"}};
static const LdcSubject subject = {.rule = "leak",
                                   .kernel = "blend",
                                   .file = "my src/main.c",
                                   .kernel_file = "/include/math.h",
                                   .function = "step",
                                   .frames = frames,
                                   .frame_count = G_N_ELEMENTS(frames)};

// For each keyword, three patterns that match the subject and then three that do not.
static const char *const words[][7] = {
    {"rule", "leak", "LEAK", "*", "race", "arg-*", "API-error"},
    {"Kernel", "blend", "b*d", "?lend", "blen", "Blend", "lend"},
    {"FILE", "main.c", "'my src/*.c'", "math.h", "ain.c", "src/main.c", "\"my src\""},
    {"function", "step", "s*", "\"step\"", "main", "step?", "blend"},
    {"library", "libblas.so*", "app", "/home/*", "libblas.so", "pp", "main.c"},
};

static bool append_random_line(GString *text, GRand *random)
{
    static const char *const blanks[] = {" ", "\t", "  "}, *const signs[] = {":", "="};
    static const char *const comments[] = {"", " ", " # it's rule:x", "\t#\xff"};
    bool has_words = false, all_match = true;
    for (size_t key = 0; key < G_N_ELEMENTS(words); key++) {
        if (g_rand_boolean(random))
            continue;
        int choice = g_rand_int_range(random, 1, 7);
        const char *blank = PICK(random, blanks);
        g_string_append_printf(text, "%s%s%s%s", blank, words[key][0], PICK(random, signs),
                               words[key][choice]);
        has_words = true;
        all_match &= choice <= 3;
    }
    g_string_append(text, PICK(random, comments));
    return has_words && all_match;
}

static void random_files_match_what_they_say(void **state)
{
    (void)state;
    static const char *const endings[] = {"\n", "\r\n", "\r"};
    static const char *const bad[] = {
        "rule:lake", "kernal:x", "file:", "file:'x", "kernel:a kernel:b", "leak blend"};
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GString) text = g_string_new(seed % 2 ? "\xef\xbb\xbf" : "");
        const char *ending = PICK(random, endings);
        int lines = g_rand_int_range(random, 1, 5);
        bool expected = false;
        for (int i = 0; i < lines; i++) {
            g_string_append(text, i ? ending : "");
            expected |= append_random_line(text, random);
        }
        g_autoptr(LdcSuppressions) parsed = ldc_suppressions_parse(text->str, "f", NULL);
        assert_non_null(parsed);
        assert_int_equal(ldc_suppressions_match(parsed, &subject), expected);

        g_string_append_printf(text, "%s%s%s", ending, PICK(random, bad), ending);
        g_autoptr(GError) error = NULL;
        g_autofree char *place = g_strdup_printf("f:%d: ", lines + 1);
        assert_null(ldc_suppressions_parse(text->str, "f", &error));
        assert_true(g_str_has_prefix(error->message, place));
    }
}

static char *random_name(GRand *random)
{
    static const char *const pieces[] = {"a",    "b.c",  " ", "#", "'",  "\"", "\\",
                                         "*",    "?",    ":", "=", "\n", "\r", "\t",
                                         "\033", "\xff", "é", "[", "$",  "/"};
    GString *name = g_string_new(NULL);
    for (int count = g_rand_int_range(random, 1, 8); count > 0; count--)
        g_string_append(name, PICK(random, pieces));
    return g_string_free(name, FALSE);
}

static void a_written_line_is_printable_and_matches_its_subject(void **state)
{
    (void)state;
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autofree char *kernel = random_name(random), *file = random_name(random),
                        *function = random_name(random), *module = random_name(random);
        LdcSubject own = {
            "race",          kernel, file, NULL, function, &(LdcStackFrame){.module = module},
            .frame_count = 1};
        g_autofree char *line = ldc_subject_to_suppression(&own);
        assert_true(g_utf8_validate(line, -1, NULL));
        assert_null(strpbrk(line, "\n\r\t\033"));
        g_autoptr(LdcSuppressions) parsed = ldc_suppressions_parse(line, "f", NULL);
        assert_non_null(parsed);
        assert_true(ldc_suppressions_match(parsed, &own));
        own.rule = "leak";
        assert_false(ldc_suppressions_match(parsed, &own));
    }
}

static void a_written_line_has_no_version_and_no_local_folder(void **state)
{
    (void)state;
    static const char *const libraries[][2] = {
        {"/usr/lib/libclblast.so.1.5.3", "libclblast.so*"},
        {"/usr/lib/libplain64.so", "libplain64.so"},
        {"/usr/lib/libgegl-0.4.so.0", "libgegl-*.so*"},
        {"/env/fast.libs/libfast-0a1b2c3d.so.2", "libfast-*.so*"},
        {"/env/_cl.cpython-311-x86_64-linux-gnu.so", "_cl.*.so"},
        {"/usr/bin/python3.11", "python*"},
    };
    static const char *const files[][2] = {
        {"src/main.c", "src/main.c"},
        {"/home/someone/project/main.c", "main.c"},
        {"../openmm-7.7.0/platforms/context.cpp", "platforms/context.cpp"},
        {"/env/lib/python3.11/site-packages/pyFAI/opencl/azim.py", "pyFAI/opencl/azim.py"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(libraries) + G_N_ELEMENTS(files); i++) {
        bool is_file = i >= G_N_ELEMENTS(libraries);
        const char *const *pair = is_file ? files[i - G_N_ELEMENTS(libraries)] : libraries[i];
        LdcSubject own = {"leak", .file = is_file ? pair[0] : NULL,
                          .frames = &(LdcStackFrame){.module = pair[0]}, .frame_count = !is_file};
        g_autofree char *line = ldc_subject_to_suppression(&own);
        assert_string_equal(strrchr(line, ':') + 1, pair[1]);
        g_autoptr(LdcSuppressions) parsed = ldc_suppressions_parse(line, "f", NULL);
        assert_true(ldc_suppressions_match(parsed, &own));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_files_match_what_they_say),
        cmocka_unit_test(a_written_line_has_no_version_and_no_local_folder),
        cmocka_unit_test(a_written_line_is_printable_and_matches_its_subject)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
