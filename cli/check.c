// `ldchecker check`: prints a trace's findings.
#include "cli/messages.h"
#include "cli/options.h"
#include "cli/reading.h"

int ldc_check_main(const LdcVerb *verb, char **arguments)
{
    static const char *const formats[] = {"text", "json", NULL};
    g_autofree char *format = NULL;
    gboolean notes = false;
    const GOptionEntry entries[] = {
        {"format", 0, 0, LDC_OPTION_VALUE, &format, "Text (the default), or one JSON object",
         "text|json"},
        {"notes", 0, 0, G_OPTION_ARG_NONE, &notes, "Also report what is legal but often a slip",
         NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(GOptionContext) context = ldc_options_new(verb, entries);
    g_autofree char *directory = ldc_options_parse_operand(context, verb, arguments, &error);
    if (!directory || !ldc_option_choice("--format", format, formats, &error))
        return ldc_report(error, LDC_EXIT_TROUBLE);

    const LdcParameterValue parameters[] = {
        {"format", .text = format},
        {"notes", .flag = notes},
        {0},
    };
    LdcOutcome outcome;
    if (!ldc_read_trace(directory, "check", parameters, &outcome, &error))
        return ldc_report(error, LDC_EXIT_TROUBLE);
    return outcome.failures > 0 ? LDC_EXIT_FINDINGS : 0;
}
