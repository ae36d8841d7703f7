// Runs the runner under each tool of compute-sanitizer. A log without its closing summary does not
// count as clean.
#include "cli/replay/cuda/sanitizer.h"

#include <string.h>

#include "analyzer/kernels/json.h"
#include "cli/common/errors.h"
#include "cli/replay/cuda/sanitizer_findings.h"

#define NAME "compute-sanitizer"
#define MAX_REPORTS "1000"

// A divergent barrier can hang the others, so it is looked for first.
static const char *const tools[] = {"synccheck", "memcheck", "racecheck"};

typedef struct {
    LdcDeepFindings *deep;
    LdcReplayJob *job;
    const char *program;
    bool has_found;
    GError *failure; // why a tool could not check the whole launch
} Examination;

char *ldc_sanitizer_find(void)
{
    char *path = g_find_program_in_path(NAME);
    return path ? path : g_find_program_in_path("/usr/local/cuda/bin/" NAME);
}

static bool run_tool(const Examination *examination, const char *tool, const char *log,
                     GError **error)
{
    // It expands "%p" and the like in a file's name.
    g_autoptr(GString) pattern = g_string_new(log);
    g_string_replace(pattern, "%", "%%", 0);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, examination->program, "--tool", tool, "--log-file", pattern->str,
                            "--demangle", "no", "--show-backtrace", "device", "--report-api-errors",
                            "no", "--print-limit", MAX_REPORTS, NULL);
    // Without a gap, an overrun would land in the next allocation unseen.
    if (g_str_equal(tool, "memcheck"))
        g_strv_builder_add_many(words, "--padding", "1048576", NULL);
    return ldc_replay_run(examination->job, words, error);
}

// Returns false where there is no use in going on.
static bool read_reports(Examination *examination, const char *tool, const GArray *reports,
                         GError **error)
{
    LdcReplayJob *job = examination->job;
    const LdcSanitizerReport *other = NULL;
    bool has_ended = false;
    for (guint i = 0; i < reports->len; i++) {
        const LdcSanitizerReport *report = &g_array_index(reports, LdcSanitizerReport, i);
        if (report->kind == LDC_SANITIZER_SUMMARY)
            has_ended = true;
        else if (report->kind == LDC_SANITIZER_LIMIT)
            ldc_replay_note(job, "%s stopped at " MAX_REPORTS " reports: there may be more", tool);
        else if (report->kind == LDC_SANITIZER_OTHER)
            other = other ? other : report;
        else if (!(examination->has_found =
                       ldc_sanitizer_add_finding(examination->deep, job, report, error)))
            return false;
    }
    if (other || !has_ended)
        g_clear_error(&examination->failure);
    if (other)
        ldc_fail(&examination->failure, "'%s': " NAME "'s %s says: %s%s%s", job->capture.folder,
                 tool, other->heading, *other->detail ? ": " : "", other->detail);
    else if (!has_ended)
        ldc_fail(&examination->failure, "'%s': " NAME "'s %s did not finish", job->capture.folder,
                 tool);
    return true;
}

static bool examine(Examination *examination, const char *tool, GError **error)
{
    LdcReplayJob *job = examination->job;
    g_autofree char *path = g_strconcat(job->scratch, "/", tool, ".log", NULL);
    g_autoptr(GError) failure = NULL;
    bool has_run = run_tool(examination, tool, path, &failure);
    bool has_faulted = ldc_json_flag(job->result, "faulted");
    FILE *log = fopen(path, "re");
    g_autoptr(GArray) reports = log ? ldc_sanitizer_parse(log) : NULL;
    if (log)
        fclose(log);
    if (!has_run && !has_faulted) {
        // A tool that refuses the device makes the runner's first call fail, with no reason.
        const LdcSanitizerReport *first = reports && reports->len ? (void *)reports->data : NULL;
        if (first && first->kind == LDC_SANITIZER_OTHER && !ldc_json_string(job->result, "log") &&
            !strstr(first->heading, "Target application"))
            return ldc_fail(error, "%s; " NAME " says: %s", failure->message, first->heading);
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    if (!reports)
        return ldc_fail(error, "'%s': " NAME " left no log", job->capture.folder);
    if (has_faulted && !examination->failure)
        examination->failure = g_steal_pointer(&failure);
    return read_reports(examination, tool, reports, error);
}

bool ldc_sanitizer_examine(LdcDeepFindings *deep, LdcReplayJob *job, GError **error)
{
    g_autofree char *program = ldc_sanitizer_find();
    if (!program) {
        job->is_unavailable = true;
        return ldc_fail(error, "--deep needs " NAME " on the PATH; it is in the CUDA toolkit");
    }
    Examination examination = {.deep = deep, .job = job, .program = program};
    bool is_sound = true, is_stopped = false;
    for (size_t i = 0; i < G_N_ELEMENTS(tools) && is_sound && !is_stopped; i++) {
        is_sound = examine(&examination, tools[i], error);
        is_stopped = examination.has_found && ldc_json_flag(job->result, "faulted");
    }
    g_autoptr(GError) failure = examination.failure;
    if (is_stopped)
        ldc_replay_note(job, "the kernel was stopped at its fault, so there may be others");
    else if (is_sound && failure && examination.has_found)
        ldc_replay_note(job, "%s", failure->message);
    else if (is_sound && failure)
        is_sound = ldc_fail(error, "%s", failure->message);
    return is_sound;
}
