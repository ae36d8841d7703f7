// `ldchecker replay`: runs captured launches again, each in a process of its own.
#include <signal.h>
#include <stdlib.h>

#include "analyzer/kernels/json.h"
#include "analyzer/model/text.h"
#include "cli/common/errors.h"
#include "cli/common/installation.h"
#include "cli/common/messages.h"
#include "cli/common/scratch.h"
#include "cli/launcher/signals.h"
#include "cli/options/options.h"
#include "cli/replay/folder.h"
#include "cli/replay/interface.h"

enum { MAX_REPEATS = 100000, MAX_LOG_LINES = 30, DEFAULT_SECONDS = 60, MAX_SECONDS = 1000000 };

static volatile sig_atomic_t interruption;

static void note_interruption(int number)
{
    interruption = number;
}

static void say_failure(const LdcReplayJob *job, const GError *error)
{
    ldc_say("%s", error->message);
    const char *log = ldc_json_string(job->result, "log");
    g_auto(GStrv) lines = g_strsplit(log ? log : "", "\n", MAX_LOG_LINES + 1);
    for (size_t i = 0; lines[i] && i < MAX_LOG_LINES; i++)
        if (*g_strchomp(lines[i]))
            ldc_say("  | %s", g_strdelimit(lines[i], "\t", ' '));
}

static LdcReplayVerdict judge(LdcReplayJob *job, LdcDeepFindings *deep, GError **error)
{
    if (job->settings->is_deep) {
        LdcReplayVerdict verdict = job->interface->examine(deep, job, error);
        if (verdict == LDC_REPLAY_FAILED || interruption)
            return LDC_REPLAY_FAILED;
        ldc_replay_print_head(job, "ran");
        return verdict;
    }
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autoptr(GError) failure = NULL;
    if (ldc_replay_run(job, words, &failure))
        return interruption ? LDC_REPLAY_FAILED : ldc_replay_report(job, error);
    if (!ldc_json_flag(job->result, "faulted") || !job->interface->check_outcome ||
        job->interface->check_outcome(job, error))
        g_propagate_error(error, g_steal_pointer(&failure));
    return LDC_REPLAY_FAILED;
}

static void print_summary(const unsigned *counts, guint total, const LdcDeepFindings *deep)
{
    static const char *const words[] = {[LDC_REPLAY_MATCHED] = "matched",
                                        [LDC_REPLAY_DIFFERED] = "differed",
                                        [LDC_REPLAY_UNCOMPARED] = "not compared",
                                        [LDC_REPLAY_SIMULATED] = "simulated",
                                        [LDC_REPLAY_PARTLY_SIMULATED] = "simulated in part",
                                        [LDC_REPLAY_SANITIZED] = "sanitized",
                                        [LDC_REPLAY_FAILED] = "not replayed"};
    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t i = 0; i < LDC_REPLAY_VERDICTS; i++)
        if (counts[i])
            g_string_append_printf(line, "%s%u %s", line->len ? ", " : "", counts[i], words[i]);
    if (counts[LDC_REPLAY_SIMULATED] || counts[LDC_REPLAY_PARTLY_SIMULATED] ||
        counts[LDC_REPLAY_SANITIZED])
        g_string_append_printf(line, ", %u error%s", deep->findings->len,
                               ldc_plural(deep->findings->len));
    if (counts[LDC_REPLAY_FAILED] < total)
        ldc_replay_print("ldchecker: %u capture%s: %s", total, ldc_plural(total), line->str);
}

static int replay_all(const LdcReplaySettings *settings, const GPtrArray *folders)
{
    unsigned counts[LDC_REPLAY_VERDICTS] = {0};
    // An interface that cannot run here is reported once, not for each of its captures.
    g_autoptr(GHashTable) unavailable = g_hash_table_new(NULL, NULL);
    g_auto(LdcDeepFindings) deep = ldc_deep_findings_new();
    for (guint i = 0; i < folders->len; i++) {
        g_autoptr(GError) error = NULL;
        g_auto(LdcReplayJob) job;
        bool is_ready = ldc_replay_prepare(&job, settings, folders->pdata[i], &error) &&
                        !interruption && !g_hash_table_contains(unavailable, job.interface);
        counts[is_ready ? judge(&job, &deep, &error) : LDC_REPLAY_FAILED]++;
        if (interruption)
            return LDC_EXIT_TROUBLE;
        if (error)
            say_failure(&job, error);
        if (job.is_unavailable)
            g_hash_table_add(unavailable, (void *)job.interface);
    }
    ldc_deep_findings_print(&deep);
    print_summary(counts, folders->len, &deep);
    if (counts[LDC_REPLAY_FAILED])
        return LDC_EXIT_TROUBLE;
    return counts[LDC_REPLAY_DIFFERED] || deep.findings->len ? LDC_EXIT_FINDINGS : 0;
}

static int replay(LdcReplaySettings settings, const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) folders = ldc_find_captures(path, &error);
    g_autofree char *runner = folders ? ldc_layout_find(LDC_PART_OPENCL_RUNNER, &error) : NULL;
    // Ctrl-C may end a kernel that hangs, and its runner is then no failure to report.
    signal(SIGPIPE, note_interruption);
    signal(SIGINT, note_interruption);
    g_autofree char *scratch = runner ? ldc_scratch_make(0, &error) : NULL;
    if (!scratch)
        return ldc_report(error, LDC_EXIT_TROUBLE);
    g_autofree char *helpers = g_path_get_dirname(runner);
    g_autoptr(LdcCompiler) compiler = ldc_compiler_new(helpers);
    settings.scratch = scratch;
    settings.compiler = compiler;
    // While it is ignored, children leave no status to wait for.
    signal(SIGCHLD, SIG_DFL);
    int status = replay_all(&settings, folders);
    if (interruption)
        ldc_die_of(interruption);
    return status;
}

int ldc_replay_main(const LdcVerb *verb, char **arguments)
{
    g_autofree char *device = NULL, *source = NULL, *rtol = NULL, *atol = NULL, *repeat = NULL;
    g_autofree char *time_limit = NULL;
    gboolean is_deep = false;
    const GOptionEntry entries[] = {
        {"device", 0, 0, LDC_OPTION_VALUE, &device,
         "A device's number, 'cpu', 'gpu', or a part of its name or its platform's", "D"},
        {"source", 0, 0, LDC_OPTION_VALUE, &source,
         "Take the kernel from this file, or from this trace", "FILE|DIR"},
        {"rtol", 0, 0, LDC_OPTION_VALUE, &rtol, "Relative tolerance for floating point", "X"},
        {"atol", 0, 0, LDC_OPTION_VALUE, &atol, "Absolute tolerance for floating point", "X"},
        {"repeat", 0, 0, LDC_OPTION_VALUE, &repeat,
         "Run N times: tell the time, and whether the runs agree", "N"},
        {"deep", 0, 0, G_OPTION_ARG_NONE, &is_deep,
         "Simulate each launch, and look for races, divergent barriers and overruns", NULL},
        {"time-limit", 0, 0, LDC_OPTION_VALUE, &time_limit,
         "For --deep: give up a capture after so many seconds (default: 60)", "S"},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(GOptionContext) context = ldc_options_new(verb, entries);
    g_autofree char *path = ldc_options_parse_operand(context, verb, arguments, &error);
    LdcReplaySettings settings = {
        .is_deep = is_deep, .device = device, .time_limit = DEFAULT_SECONDS};
    if (!path || !ldc_option_real("--rtol", rtol, &settings.tolerance.relative, &error) ||
        !ldc_option_real("--atol", atol, &settings.tolerance.absolute, &error) ||
        !ldc_option_number("--time-limit", time_limit, 1, MAX_SECONDS, &settings.time_limit,
                           &error) ||
        !ldc_option_number("--repeat", repeat, 1, MAX_REPEATS, &settings.repeat, &error))
        return ldc_report(error, LDC_EXIT_TROUBLE);
    g_autofree char *real_source = source ? realpath(source, NULL) : NULL;
    if (source && !real_source)
        ldc_fail_errno(&error, "cannot read '%s'", source);
    else if (is_deep && repeat)
        ldc_fail(&error, "--deep takes no time and compares nothing; leave out --repeat");
    else if (time_limit && !is_deep)
        ldc_fail(&error, "--time-limit is for --deep");
    settings.source = real_source;
    return error ? ldc_report(error, LDC_EXIT_TROUBLE) : replay(settings, path);
}
