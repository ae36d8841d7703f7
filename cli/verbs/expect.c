// `ldchecker expect`: holds a trace to a file of expected events, or writes such a file.
#include "analyzer/views/expect/report.h"
#include "cli/common/messages.h"
#include "cli/options/options.h"
#include "cli/reader/reading.h"

int ldc_expect_main(const LdcVerb *verb, char **arguments)
{
    g_autofree char *rank = NULL;
    gboolean generates = g_strv_contains((const char *const *)arguments, "--generate");
    const GOptionEntry entries[] = {
        {"generate", 0, 0, G_OPTION_ARG_NONE, &generates,
         "Print a starting file for this trace, in place of reading one", NULL},
        LDC_RANK_OPTION(&rank),
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(GOptionContext) context = ldc_options_new(verb, entries);
    g_auto(GStrv) operands =
        ldc_options_parse_operands(context, verb, arguments, generates ? 1 : 2, &error);
    g_autofree char *text = operands && operands[1] ? ldc_script_read(operands[1], &error) : NULL;
    if (!operands || error)
        return ldc_report(error, LDC_EXIT_TROUBLE);

    const LdcParameterValue parameters[] = {
        {"expectations", .text = text},
        {"expectations-name", .text = operands[1]},
        {"rank", .text = rank},
        {0},
    };
    LdcOutcome outcome;
    if (!ldc_read_trace(operands[0], "expect", parameters, &outcome, &error))
        return ldc_report(error, LDC_EXIT_TROUBLE);
    if (outcome.failures == LDC_EXPECT_UNDECIDED)
        return LDC_EXIT_TROUBLE;
    return outcome.failures > 0 ? LDC_EXIT_FINDINGS : 0;
}
