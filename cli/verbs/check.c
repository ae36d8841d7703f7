// `ldchecker check`: prints a trace's findings.
#include "cli/common/messages.h"
#include "cli/options/checking.h"
#include "cli/options/options.h"

int ldc_check_main(const LdcVerb *verb, char **arguments)
{
    static const char *const formats[] = {"text", "json", "sarif", NULL};
    g_autofree char *format = NULL;
    gboolean generates = false;
    g_auto(LdcChecking) checking = {.failing = LDC_HAS_FINDING};
    const GOptionEntry entries[] = {
        {"format", 0, 0, LDC_OPTION_VALUE, &format,
         "Text (the default), one JSON object, or SARIF 2.1.0", "text|json|sarif"},
        {"gen-suppressions", 0, 0, G_OPTION_ARG_NONE, &generates,
         "Print the findings as lines for --suppress", NULL},
        LDC_RANK_OPTION(&checking.rank),
        LDC_DEBUGINFOD_OPTION,
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(GOptionContext) context = ldc_options_new(verb, entries);
    ldc_checking_add_options(&checking, context);
    g_autofree char *directory = ldc_options_parse_operand(context, verb, arguments, &error);
    if (!directory || !ldc_option_choice("--format", format, formats, &error))
        return ldc_report(error, LDC_EXIT_TROUBLE);
    if (generates && format) {
        ldc_say("--gen-suppressions has a format of its own; leave out --format");
        return LDC_EXIT_TROUBLE;
    }

    LdcOutcome outcome;
    if (!ldc_checking_prepare(&checking, &error) ||
        !ldc_checking_run(&checking, directory, generates ? "suppressions" : format, NULL, &outcome,
                          &error))
        return ldc_report(error, LDC_EXIT_TROUBLE);
    unsigned failures = (unsigned)outcome.failures & checking.failing;
    ldc_checking_explain(failures);
    return failures ? LDC_EXIT_FINDINGS : 0;
}
