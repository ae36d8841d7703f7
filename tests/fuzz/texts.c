// Mutated input for each parser of text. A parser either takes it, or says why not.
#include "tests/unit.h"

#include <glib/gstdio.h>
#include <string.h>

#include "analyzer/symbols/symbols.h"
#include "analyzer/views/check/suppressions.h"
#include "analyzer/views/filter.h"
#include "preload/opencl/sources/headers.h"
#include "tests/fuzz/mutation.h"

#define SITES "ldchecker-sites.json"
#define HEADER "cycle.h"

static void write_file(const char *name, const char *text)
{
    assert_true(g_file_set_contents_full(name, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

static void filters(void **state)
{
    for (guint32 round = mutation_rounds(5000); round > 0; round--) {
        g_autofree char *text = mutation_of(*state, "blend:1-3,damp,*:18446744073709551615,:2");
        g_autoptr(GError) error = NULL;
        g_autoptr(LdcFilter) filter = ldc_filter_parse(text, &error);
        assert_true(!filter != !error);
        if (filter && g_str_has_prefix(text, "blend:1-3,"))
            assert_true(ldc_filter_matches(filter, "blend", 2));
    }
}

static void suppressions(void **state)
{
    for (guint32 round = mutation_rounds(2000); round > 0; round--) {
        g_autofree char *text = mutation_of(
            *state, "# why\nrule:leak kernel=p*a*d_? file:'a b/*.c'\nrace function:\"f\\\"\"\n");
        g_autoptr(GError) error = NULL;
        g_autoptr(LdcSuppressions) parsed = ldc_suppressions_parse(text, "text", &error);
        assert_true(!parsed != !error);
        g_autofree char *kernel = mutation_of(*state, "pad_x");
        g_autofree char *file = mutation_of(*state, "src/a b/c.c");
        LdcSubject subject = {.rule = "leak", .kernel = kernel, .file = file};
        if (parsed)
            ldc_suppressions_match(parsed, &subject);

        // Whatever a finding's names are, the line made for it must match it.
        g_autofree char *line = ldc_subject_to_suppression(&subject);
        g_autoptr(LdcSuppressions) own = ldc_suppressions_parse(line, "line", NULL);
        if (!own || !ldc_suppressions_match(own, &subject))
            fail_msg("'%s' misses kernel '%s' in '%s'", line, kernel, file);
    }
}

static void stored_sites(void **state)
{
    for (guint32 round = mutation_rounds(1000); round > 0; round--) {
        g_autofree char *text = mutation_of(
            *state, "{\"sites\":[{\"module\":\"m\",\"build_id\":\"ab\",\"offset\":1,\"frames\":"
                    "[{\"file\":\"a%20b.c\",\"line\":7,\"function\":\"f\"},{\"line\":0}]}]}");
        write_file(SITES, text);
        g_autoptr(GError) error = NULL;
        g_autoptr(LdcSymbols) symbols = ldc_symbols_new();
        bool is_loaded = ldc_symbols_load(symbols, ".", &error);
        assert_true(is_loaded == !error);
        assert_true(ldc_symbols_resolve(symbols, &(LdcAddress){"m", "ab", 1}).count > 0);
    }
}

// The scanner's one tie to the rest of the shim.
void build_add_text(struct build *build, enum trace_text_kind role, const char *name,
                    const char *contents)
{
    struct text text = {0,           role, g_strdup(name), g_strdup(contents), strlen(contents),
                        build->texts};
    build->texts = g_memdup2(&text, sizeof text);
}

static void includes(void **state)
{
    write_file(HEADER, "#include \"./x/../" HEADER "\"\n");
    guint32 found = 0;
    for (guint32 round = mutation_rounds(1000); round > 0; round--) {
        g_autofree char *source =
            mutation_of(*state, "#define S(a, ...) #a\n#define J(a, b) S(a ## b) /* */\n"
                                "#if __has_include(J(X, .h))\n# include \\\n<./" HEADER
                                ">\n#include S(" HEADER ")\n#include");
        g_autofree char *options = mutation_of(*state, "-I a -I\"b c\" -DX=1 -Id/e/.. -I");
        struct build build = {0};
        build_add_text(&build, TRACE_text_source, "", source);
        headers_collect(&build, options);
        guint32 copies = 0;
        for (struct text *text = build.texts, *next; text; text = next) {
            next = text->next;
            copies += g_str_has_suffix(text->name, "/" HEADER) ? 1 : 0;
            g_free(text->name);
            g_free(text->contents);
            g_free(text);
        }
        assert_in_range(copies, 0, 1);
        found += copies;
    }
    assert_true(found > 0);
}

static int enter_scratch(void **state)
{
    *state = g_rand_new_with_seed(1);
    g_autofree char *folder = g_dir_make_tmp("ldchecker-test-XXXXXX", NULL);
    return folder ? g_chdir(folder) : -1;
}

static int leave_scratch(void **state)
{
    g_rand_free(*state);
    g_autofree char *folder = g_get_current_dir();
    g_remove(SITES);
    g_remove(HEADER);
    return g_chdir("/") || g_rmdir(folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(filters), cmocka_unit_test(suppressions),
                                       cmocka_unit_test(stored_sites), cmocka_unit_test(includes)};
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
