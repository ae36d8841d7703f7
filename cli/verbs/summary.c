// Takes a format and a rank from the command line to the verb's sink.
#include "cli/verbs/summary.h"

#include "cli/common/messages.h"
#include "cli/options/options.h"
#include "cli/reader/reading.h"

int ldc_print_summary(const LdcVerb *verb, char **arguments, const char *formats,
                      const char *format_help)
{
    g_auto(GStrv) choices = g_strsplit(formats, "|", -1);
    g_autofree char *format = NULL;
    g_autofree char *rank = NULL;
    const GOptionEntry entries[] = {
        {"format", 0, 0, LDC_OPTION_VALUE, &format, format_help, formats},
        LDC_RANK_OPTION(&rank),
        LDC_DEBUGINFOD_OPTION,
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(GOptionContext) context = ldc_options_new(verb, entries);
    g_autofree char *directory = ldc_options_parse_operand(context, verb, arguments, &error);
    const LdcParameterValue parameters[] = {
        {"format", .text = format}, {"rank", .text = rank}, {0}};
    LdcOutcome outcome;
    if (!directory ||
        !ldc_option_choice("--format", format, (const char *const *)choices, &error) ||
        !ldc_read_trace(directory, verb->name, parameters, &outcome, &error))
        return ldc_report(error, LDC_EXIT_TROUBLE);
    return 0;
}
