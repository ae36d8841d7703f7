// Takes the options of a check to the sink.
#include "cli/options/checking.h"

#include "analyzer/views/check/suppressions.h"
#include "cli/common/messages.h"
#include "cli/options/options.h"

// In the order of their bits.
static const char *const conditions[] = {"error",      "warning",   "incomplete",  "none-analyzed",
                                         "unanalyzed", "undecided", "no-launches", NULL};

void ldc_checking_clear(LdcChecking *checking)
{
    g_free(checking->fail_on);
    g_strfreev(checking->files);
    g_free(checking->suppressions);
    g_free(checking->rank);
}

void ldc_checking_add_options(LdcChecking *checking, GOptionContext *context)
{
    const GOptionEntry entries[] = {
        {"notes", 0, 0, G_OPTION_ARG_NONE, &checking->notes,
         "Also report what is legal but often a slip", NULL},
        {"suppress", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &checking->files,
         "Leave out the findings that a line of FILE matches; may be repeated", "FILE"},
        {"coverage", 0, 0, G_OPTION_ARG_NONE, &checking->coverage,
         "For each kernel, print what was not checked and why", NULL},
        {"fail-on", 0, 0, LDC_OPTION_VALUE, &checking->fail_on,
         "Fail on these, with commas: error, warning, incomplete, none-analyzed, unanalyzed, "
         "undecided, no-launches",
         "LIST"},
        G_OPTION_ENTRY_NULL,
    };
    g_option_context_add_main_entries(context, entries, NULL);
}

static bool parse_fail_on(LdcChecking *checking, GError **error)
{
    g_auto(GStrv) words = g_strsplit(*checking->fail_on ? checking->fail_on : ",", ",", -1);
    checking->failing = 0;
    for (char **word = words; *word; word++) {
        if (!ldc_option_choice("--fail-on", g_strstrip(*word), conditions, error))
            return false;
        for (unsigned bit = 0; conditions[bit]; bit++)
            checking->failing |= (unsigned)g_str_equal(*word, conditions[bit]) << bit;
    }
    return true;
}

bool ldc_checking_prepare(LdcChecking *checking, GError **error)
{
    if (checking->fail_on && !parse_fail_on(checking, error))
        return false;
    for (char **file = checking->files; file && *file; file++) {
        g_autofree char *text = ldc_suppressions_read(*file, error);
        if (!text)
            return false;
        g_autofree char *earlier = checking->suppressions;
        checking->suppressions = g_strconcat(text, "\n", earlier, NULL);
    }
    return true;
}

bool ldc_checking_run(const LdcChecking *checking, const char *directory, const char *format,
                      const char *output, LdcOutcome *outcome, GError **error)
{
    const LdcParameterValue parameters[] = {
        {"format", .text = format},
        {"output", .text = output},
        {"rank", .text = checking->rank},
        {"notes", .flag = checking->notes},
        {"coverage", .flag = checking->coverage},
        {"suppress-text", .text = checking->suppressions},
        {0},
    };
    return ldc_read_trace(directory, "check", parameters, outcome, error);
}

void ldc_checking_explain(unsigned failures)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (unsigned bit = 0; conditions[bit]; bit++) {
        if (failures >> bit & 1)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", conditions[bit]);
    }
    if (failures && !(failures & LDC_HAS_FINDING))
        ldc_say("failing on: %s (see --fail-on)", names->str);
}
