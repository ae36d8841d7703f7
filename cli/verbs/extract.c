// `ldchecker extract`: writes a trace's captured launches as files.
#include "cli/common/messages.h"
#include "cli/options/options.h"
#include "cli/reader/reading.h"

int ldc_extract_main(const LdcVerb *verb, char **arguments)
{
    g_autofree char *folder = NULL;
    g_autofree char *rank = NULL;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, LDC_OPTION_VALUE, &folder,
         "Add the captures to this folder (default: kernel_test_data)", "CAPTURES"},
        LDC_RANK_OPTION(&rank),
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(GOptionContext) context = ldc_options_new(verb, entries);
    g_autofree char *directory = ldc_options_parse_operand(context, verb, arguments, &error);
    const LdcParameterValue parameters[] = {
        {"folder", .text = folder}, {"rank", .text = rank}, {0}};
    LdcOutcome outcome;
    if (!directory || !ldc_read_trace(directory, "extract", parameters, &outcome, &error))
        return ldc_report(error, LDC_EXIT_TROUBLE);
    return outcome.failures ? LDC_EXIT_TROUBLE : 0;
}
