// `ldchecker run`: records a program, then checks the trace on standard error.
#include <signal.h>

#include "cli/checking.h"
#include "cli/messages.h"
#include "cli/options.h"
#include "cli/recording.h"

static bool passes_check(const char *directory, const LdcChecking *checking)
{
    g_autoptr(GError) error = NULL;
    LdcOutcome outcome;
    if (ldc_checking_run(checking, directory, NULL, "stderr", &outcome, &error))
        return outcome.failures == 0;
    ldc_say("%s", error->message);
    return false;
}

int ldc_run_main(const LdcVerb *verb, char **arguments)
{
    g_autofree char *error_exitcode = NULL;
    g_autofree char *relay = NULL;
    gboolean is_live = false;
    const GOptionEntry entries[] = {
        {"live", 0, 0, G_OPTION_ARG_NONE, &is_live,
         "Also print launches and findings while the program runs", NULL},
        {"relay", 0, G_OPTION_FLAG_HIDDEN, LDC_OPTION_VALUE, &relay, NULL, NULL},
        {"error-exitcode", 0, 0, LDC_OPTION_VALUE, &error_exitcode,
         "Exit with N if there is an error or a warning", "N"},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(LdcChecking) checking = {0};
    g_auto(LdcRecording) recording = {0};
    g_autoptr(GError) error = NULL;
    g_autoptr(GOptionContext) context = ldc_options_new(verb, entries);
    ldc_checking_add_options(&checking, context);
    unsigned failure_status = 0;
    if (!ldc_recording_parse(&recording, context, verb, arguments, &error) ||
        !ldc_option_number("--error-exitcode", error_exitcode, 0, 255, &failure_status, &error) ||
        !ldc_checking_prepare(&checking, &error))
        return ldc_report(error, LDC_EXIT_NOT_RECORDED);
    if (relay) {
        ldc_say(
            "run checks a trace on this host; use 'record --relay', and 'check' on the relay's");
        return LDC_EXIT_NOT_RECORDED;
    }

    recording.live = is_live ? &checking : NULL;
    int status;
    if (!ldc_recording_run(&recording, &status, &error))
        return ldc_report(error, status);
    // The status is the program's even if whoever read standard error has gone.
    signal(SIGPIPE, SIG_IGN);
    if (is_live)
        ldc_say("the program has ended; checking the whole trace");
    bool passed = passes_check(recording.directory, &checking);
    ldc_say("the trace is in %s", recording.directory);
    return passed || failure_status == 0 ? status : (int)failure_status;
}
