// `ldchecker run`: records a program, then checks the trace on standard error.
#include <signal.h>

#include "cli/common/errors.h"
#include "cli/common/files.h"
#include "cli/common/memory.h"
#include "cli/common/messages.h"
#include "cli/folder/folder.h"
#include "cli/folder/manifest.h"
#include "cli/launcher/recording.h"
#include "cli/options/checking.h"
#include "cli/options/options.h"
#include "plugins/reports.h"
#include "tracepoints/sizes.h"

enum { GATE = LDC_HAS_FINDING | LDC_IS_INCOMPLETE | LDC_NONE_ANALYZED };
enum { LEAST_KEPT_MEBIBYTES = 4 };

// Returns the conditions that fail the run. A trace that cannot be read may hold any of them.
static unsigned check(const char *directory, const LdcChecking *checking, LdcFollower *checker,
                      bool *has_finding)
{
    g_autoptr(GError) error = NULL;
    LdcOutcome outcome;
    if (!ldc_follower_finish_checking(checker, &outcome.failures)) {
        g_auto(LdcAccount) account = ldc_manifest_account(directory);
        if (account.is_pruned)
            ldc_say("the check of the whole run has failed, so this covers only what is kept; the "
                    "earlier findings are in " LDC_CHECK_REPORT ".txt");
        if (!ldc_checking_run(checking, directory, NULL, "stderr", &outcome, &error)) {
            ldc_say("%s", error->message);
            return checking->failing;
        }
        outcome.failures |=
            account.is_pruned ? LDC_IS_INCOMPLETE | ldc_follower_failures_so_far(checker) : 0;
    }
    *has_finding = outcome.failures & checking->failing & LDC_HAS_FINDING;
    return (unsigned)outcome.failures & checking->failing;
}

static void settle_folder(const char *directory, const LdcRecorded *recorded)
{
    if (recorded->is_named && recorded->is_empty) {
        ldc_remove_tree(directory);
        return;
    }
    if (recorded->is_named)
        ldc_folder_tell_of_pile();
    ldc_say("the trace is in %s", directory);
}

static int conclude(const char *directory, const LdcChecking *checking, LdcRecorded *recorded,
                    int failure_status)
{
    ldc_memory_refuse_with(recorded->status ? recorded->status : failure_status);
    bool has_finding = false;
    unsigned failures = check(directory, checking, &recorded->checker, &has_finding);
    ldc_follower_clear(&recorded->checker);
    bool fails = failure_status && failures && !recorded->end.was_interrupted &&
                 (has_finding || recorded->status == 0);
    if (fails)
        ldc_checking_explain(failures);
    settle_folder(directory, recorded);
    return fails ? failure_status : ldc_recorded_exit(recorded);
}

static bool settle_keep(LdcRecording *recording, const char *size, GError **error)
{
    if (recording->ring && (size || recording->is_live))
        return ldc_fail(error, "--ring goes with neither --live nor --keep");
    if (!size)
        return true;
    recording->keep_bytes = trace_parse_size(size);
    return recording->keep_bytes >= (uint64_t)LEAST_KEPT_MEBIBYTES << 20 ||
           ldc_fail(error, "--keep takes a size from %dM on, a whole number such as 64M, not '%s'",
                    LEAST_KEPT_MEBIBYTES, size);
}

int ldc_run_main(const LdcVerb *verb, char **arguments)
{
    g_autofree char *error_exitcode = NULL;
    g_autofree char *relay = NULL;
    g_autofree char *keep = NULL;
    g_auto(LdcRecording) recording = {0};
    const GOptionEntry entries[] = {
        {"live", 0, 0, G_OPTION_ARG_NONE, &recording.is_live,
         "Also print launches and findings while the program runs", NULL},
        {"keep", 0, 0, LDC_OPTION_VALUE, &keep,
         "Keep only the newest SIZE of the trace, and the findings and statistics of all of it",
         "SIZE"},
        {"relay", 0, G_OPTION_FLAG_HIDDEN, LDC_OPTION_VALUE, &relay, NULL, NULL},
        {"error-exitcode", 0, 0, LDC_OPTION_VALUE, &error_exitcode,
         "Exit with N at an error or a warning, an incomplete trace, or if no OpenCL kernel was "
         "analyzed",
         "N"},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(LdcChecking) checking = {.failing = GATE};
    g_autoptr(GError) error = NULL;
    g_autoptr(GOptionContext) context = ldc_options_new(verb, entries);
    ldc_checking_add_options(&checking, context);
    if (!ldc_recording_parse(&recording, context, verb, arguments, &error))
        return ldc_report(error, LDC_EXIT_NOT_RECORDED);
    unsigned failure_status = checking.fail_on ? LDC_EXIT_FINDINGS : 0;
    if (!ldc_option_number("--error-exitcode", error_exitcode, 0, 255, &failure_status, &error) ||
        !settle_keep(&recording, keep, &error) || !ldc_checking_prepare(&checking, &error))
        return ldc_report(error, LDC_EXIT_NOT_RECORDED);
    if (relay) {
        ldc_say(
            "run checks a trace on this host; use 'record --relay', and 'check' on the relay's");
        return LDC_EXIT_NOT_RECORDED;
    }

    recording.tells_stalls = true;
    recording.checking = &checking;
    LdcRecorded recorded;
    if (!ldc_recording_run(&recording, &recorded, &error))
        return ldc_report(error, recorded.status);
    // The status is the program's even if standard error can no longer be written.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (ldc_follower_has_told(&recorded.checker) || recording.is_live)
        ldc_say("the program has ended; this is the report of the whole run:");
    return conclude(recording.directory, &checking, &recorded, (int)failure_status);
}
