// `ldchecker export`: writes a trace as a timeline, a report or a graph.
#include <signal.h>

#include "cli/common/messages.h"
#include "cli/launcher/signals.h"
#include "cli/options/checking.h"
#include "cli/options/options.h"

static volatile sig_atomic_t interruption;

static void note_interruption(int number)
{
    interruption = number;
}

// The first signal lets the sink remove its draft, and a second one acts at once.
static void catch_interruptions(void)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGTERM};
    const struct sigaction action = {.sa_handler = note_interruption,
                                     .sa_flags = (int)SA_RESETHAND};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        struct sigaction old;
        if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    }
}

// `file` is NULL for standard output.
static bool write_export(const char *directory, const char *sink, const char *file,
                         const LdcChecking *checking, GError **error)
{
    const LdcParameterValue parameters[] = {{"file", .text = file},
                                            {"rank", .text = checking->rank},
                                            {"suppress-text", .text = checking->suppressions},
                                            {0}};
    LdcOutcome outcome = {0};
    g_autoptr(LdcReading) reading = ldc_reading_open(directory, error);
    if (!reading)
        return false;
    if (file)
        catch_interruptions();
    bool is_well = ldc_reading_start(reading, sink, parameters, &outcome, error);
    for (bool has_ended = false; is_well && !has_ended && !interruption;)
        is_well = ldc_reading_step(reading, &has_ended, error);
    return is_well;
}

int ldc_export_main(const LdcVerb *verb, char **arguments)
{
    static const char *const formats[] = {"perfetto", "html", "dot", NULL};
    g_autofree char *format = NULL;
    g_autofree char *file = NULL;
    g_auto(LdcChecking) checking = {0};
    const GOptionEntry entries[] = {
        {"format", 0, 0, LDC_OPTION_VALUE, &format, "A timeline, a report, or a graph of commands",
         "perfetto|html|dot"},
        {"output", 'o', 0, LDC_OPTION_VALUE, &file, "Write this file; - is standard output",
         "FILE"},
        LDC_RANK_OPTION(&checking.rank),
        LDC_DEBUGINFOD_OPTION,
        {"suppress", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &checking.files,
         "Leave out the findings that a line of FILE matches; may be repeated", "FILE"},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(GOptionContext) context = ldc_options_new(verb, entries);
    g_autofree char *directory = ldc_options_parse_operand(context, verb, arguments, &error);
    if (!directory || !ldc_option_choice("--format", format, formats, &error))
        return ldc_report(error, LDC_EXIT_TROUBLE);
    if (!format || !file || !*file) {
        ldc_say("export needs %s", format ? "-o FILE" : "--format perfetto, html or dot");
        return LDC_EXIT_TROUBLE;
    }
    bool is_well =
        ldc_checking_prepare(&checking, &error) &&
        write_export(directory, format, g_str_equal(file, "-") ? NULL : file, &checking, &error);
    if (interruption)
        ldc_die_of(interruption);
    return is_well ? 0 : ldc_report(error, LDC_EXIT_TROUBLE);
}
