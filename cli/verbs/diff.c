// `ldchecker diff`: reads two traces in step, and reports the first launch at which they differ.
#include "analyzer/views/diff/diff.h"
#include "analyzer/views/diff/report.h"
#include "cli/common/errors.h"
#include "cli/common/messages.h"
#include "cli/options/options.h"
#include "cli/reader/reading.h"

// A map has a word for each run.
static GStrv split_map(const char *map)
{
    return g_strsplit(map, "=", 2);
}

static bool add_maps(LdcDiff *diff, char **maps, GError **error)
{
    for (char **map = maps; map && *map; map++) {
        g_auto(GStrv) names = split_map(*map);
        if (g_strv_length(names) != 2 || !*names[0] || !*names[1])
            return ldc_fail(error, "--map takes a kernel of A, '=' and a kernel of B, not '%s'",
                            *map);
        if (!ldc_diff_map(diff, names[0], names[1]))
            return ldc_fail(error, "--map '%s' names a kernel that is already mapped", *map);
    }
    return true;
}

// A name with a slip in it would else only show as launches without partners.
static void warn_of_idle_maps(const LdcDiff *diff, char **maps, char **directories)
{
    for (char **map = maps; map && *map; map++) {
        g_auto(GStrv) names = split_map(*map);
        for (size_t side = 0; side < 2; side++) {
            if (!ldc_diff_has_seen(diff, side, names[side]))
                ldc_say("--map: '%s' launches no kernel '%s'", directories[side], names[side]);
        }
    }
}

// One thread runs both graphs, as Babeltrace2 makes no promise to several.
static bool read_in_step(LdcDiff *diff, LdcRun *const runs[2], char **directories, const char *rank,
                         GError **error)
{
    const LdcParameterValue parameters[] = {{"rank", .text = rank}, {0}};
    LdcOutcome outcomes[] = {{.run = runs[0]}, {.run = runs[1]}};
    g_autoptr(LdcReading) a = ldc_reading_open(directories[0], error);
    g_autoptr(LdcReading) b = a ? ldc_reading_open(directories[1], error) : NULL;
    if (!b || !ldc_reading_start(a, "diff", parameters, &outcomes[0], error) ||
        !ldc_reading_start(b, "diff", parameters, &outcomes[1], error))
        return false;
    for (size_t open = 2; open > 0;) {
        size_t side = ldc_diff_lagging_side(diff);
        bool has_ended;
        if (!ldc_reading_step(side ? b : a, &has_ended, error)) {
            g_prefix_error(error, "'%s': ", directories[side]);
            return false;
        }
        for (LdcSummary *launch; (launch = ldc_run_take(runs[side]));)
            ldc_diff_add(diff, side, launch);
        if (has_ended) {
            ldc_diff_end(diff, side);
            open--;
        }
    }
    return true;
}

static bool print(const LdcDiffResult *result, char **directories, const char *format,
                  GError **error)
{
    LdcOutput output;
    ldc_output_init(&output, stdout);
    (g_strcmp0(format, "json") == 0 ? ldc_diff_print_json : ldc_diff_print_text)(
        &output, result, (const char *const *)directories);
    bool is_written = ldc_output_flush(&output, error);
    ldc_output_clear(&output);
    return is_written;
}

int ldc_diff_main(const LdcVerb *verb, char **arguments)
{
    static const char *const formats[] = {"text", "json", NULL};
    g_autofree char *format = NULL;
    g_autofree char *relative = NULL;
    g_autofree char *absolute = NULL;
    g_autofree char *rank = NULL;
    g_auto(GStrv) maps = NULL;
    const GOptionEntry entries[] = {
        {"rtol", 0, 0, LDC_OPTION_VALUE, &relative, "Floats may differ by X times A's value", "X"},
        {"atol", 0, 0, LDC_OPTION_VALUE, &absolute, "And by X more", "X"},
        {"map", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &maps,
         "Pair a kernel of A with one of B; may be repeated", "A=B"},
        LDC_RANK_OPTION(&rank),
        LDC_DEBUGINFOD_OPTION,
        {"format", 0, 0, LDC_OPTION_VALUE, &format, "Text (the default), or one object",
         "text|json"},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(GOptionContext) context = ldc_options_new(verb, entries);
    g_auto(GStrv) directories = ldc_options_parse_operands(context, verb, arguments, 2, &error);
    LdcTolerance tolerance = {0};
    if (!directories || !ldc_option_choice("--format", format, formats, &error) ||
        !ldc_option_real("--rtol", relative, &tolerance.relative, &error) ||
        !ldc_option_real("--atol", absolute, &tolerance.absolute, &error))
        return ldc_report(error, LDC_EXIT_TROUBLE);

    g_autoptr(LdcDiff) diff = ldc_diff_new(tolerance);
    g_autoptr(LdcRun) a = ldc_run_new();
    g_autoptr(LdcRun) b = ldc_run_new();
    LdcRun *const runs[] = {a, b};
    if (!add_maps(diff, maps, &error) || !read_in_step(diff, runs, directories, rank, &error))
        return ldc_report(error, LDC_EXIT_TROUBLE);
    warn_of_idle_maps(diff, maps, directories);
    const LdcDiffResult *result = ldc_diff_finish(diff, runs, &error);
    if (!result || !print(result, directories, format, &error))
        return ldc_report(error, LDC_EXIT_TROUBLE);
    return ldc_difference_launch(&result->first) ? LDC_EXIT_FINDINGS : 0;
}
