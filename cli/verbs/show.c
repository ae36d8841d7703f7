// `ldchecker show`: prints a trace for people or as JSON lines.
#include "cli/common/messages.h"
#include "cli/options/options.h"
#include "cli/reader/reading.h"

int ldc_show_main(const LdcVerb *verb, char **arguments)
{
    static const char *const formats[] = {"text", "json", NULL};
    g_autofree char *format = NULL;
    g_autofree char *kernel = NULL;
    g_autofree char *rank = NULL;
    g_autofree char *buffer = NULL;
    g_autofree char *last = NULL;
    gboolean names_only = false, calls = false, full = false;
    unsigned buffer_number, last_count;
    const GOptionEntry entries[] = {
        {"format", 0, 0, LDC_OPTION_VALUE, &format, "Text (the default), or one object a line",
         "text|json"},
        {"kernel", 0, 0, LDC_OPTION_VALUE, &kernel,
         "Only these launches: NAME, NAME:N or NAME:N-M, with commas", "FILTER"},
        {"names-only", 0, 0, G_OPTION_ARG_NONE, &names_only, "Leave out arguments and values",
         NULL},
        {"calls", 0, 0, G_OPTION_ARG_NONE, &calls, "Each call, with its arguments and result",
         NULL},
        {"full", 0, 0, G_OPTION_ARG_NONE, &full, "All values of each captured launch", NULL},
        {"buffer", 0, 0, LDC_OPTION_VALUE, &buffer, "Only the life of buffer #N", "N"},
        {"last", 0, 0, LDC_OPTION_VALUE, &last, "Only the last N launches", "N"},
        LDC_RANK_OPTION(&rank),
        LDC_DEBUGINFOD_OPTION,
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(GOptionContext) context = ldc_options_new(verb, entries);
    g_autofree char *directory = ldc_options_parse_operand(context, verb, arguments, &error);
    if (!directory || !ldc_option_choice("--format", format, formats, &error) ||
        !ldc_option_number("--buffer", buffer, 0, G_MAXUINT, &buffer_number, &error) ||
        !ldc_option_number("--last", last, 1, G_MAXUINT, &last_count, &error))
        return ldc_report(error, LDC_EXIT_TROUBLE);

    const LdcParameterValue parameters[] = {
        {"format", .text = format},
        {"kernel", .text = kernel},
        {"rank", .text = rank},
        {"names-only", .flag = names_only},
        {"full", .flag = full},
        {"calls", .flag = calls},
        {"buffer", .number = buffer ? &buffer_number : NULL},
        {"last", .number = last ? &last_count : NULL},
        {0},
    };
    LdcOutcome outcome;
    if (!ldc_read_trace(directory, "show", parameters, &outcome, &error))
        return ldc_report(error, LDC_EXIT_TROUBLE);
    return 0;
}
