// Turns Oclgrind's reports into findings like those of `check`: one for each cause, with a count.
#include "cli/replay/opencl/oclgrind.h"

#include <inttypes.h>
#include <string.h>

#include "analyzer/kernels/json.h"
#include "analyzer/model/text.h"
#include "cli/common/errors.h"
#include "cli/replay/opencl/oclgrind_log.h"
#include "cli/replay/opencl/program.h"

#define LOG_NAME "oclgrind.log"
#define MAX_REPORTS "100000"

// An address holds the number of its allocation, counted from 1, above the offset.
enum { OFFSET_BITS = 48 };

typedef struct {
    LdcDeepFindings *deep;
    LdcReplayJob *job;
    LdcOclgrindReport report;
    const LdcReplayArgument *argument; // that the report's address lies in or near; or NULL
    int64_t offset;
} Reading;

static void add_command(GStrvBuilder *words, const LdcReplayJob *job, const char *program)
{
    // A setting such as OCLGRIND_QUICK would let a fault pass.
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (g_str_has_prefix(*name, "OCLGRIND_") && !g_str_equal(*name, "OCLGRIND_PCH_DIR"))
            g_unsetenv(*name);
    g_autofree char *log = g_build_filename(job->scratch, LOG_NAME, NULL);
    // The simulated device must take whatever the real one did.
    g_strv_builder_add_many(words, program, "--data-races", "--log", log, "--max-errors",
                            MAX_REPORTS, "--max-wgsize", "8192", "--local-mem-size", "16777216",
                            "--constant-mem-size", "1073741824", "--global-mem-size", "2147483647",
                            NULL);
}

static void quote(LdcDeepFinding *finding, const LdcReplayJob *job, const LdcOclgrindSide *side)
{
    const LdcStagedProgram *program = job->state;
    for (guint i = 0; i < program->files->len && side->line; i++) {
        const LdcStagedFile *file = program->files->pdata[i];
        if (!g_str_equal(file->name, basename(side->file)))
            continue;
        const char *start = file->text;
        for (unsigned line = 1; line < side->line && *start; line++) {
            start = strchrnul(start, '\n');
            start += *start != '\0';
        }
        g_autofree char *text = g_strndup(start, strcspn(start, "\n"));
        g_ptr_array_add(finding->lines,
                        g_strdup_printf("%s, line %u:   %s",
                                        file->is_header ? file->name : job->capture.kernel,
                                        side->line, g_strdelimit(g_strstrip(text), "\t", ' ')));
    }
}

// Returns a new finding for the caller to describe, or NULL where an earlier one has the same
// cause.
static LdcDeepFinding *add(Reading *reading, const LdcRule *rule, const char *subject)
{
    const LdcReplayCapture *capture = &reading->job->capture;
    const LdcOclgrindSide *one = &reading->report.sides[0], *other = &reading->report.sides[1];
    if (other->line && other->line < one->line) {
        one = &reading->report.sides[1];
        other = &reading->report.sides[0];
    }
    g_autofree char *cause =
        g_strdup_printf("%s %s:%u %s:%u", subject, one->file, one->line, other->file, other->line);
    LdcDeepFinding *finding = ldc_deep_findings_add(reading->deep, capture, rule, cause, 1);
    if (!finding)
        return NULL;
    quote(finding, reading->job, one);
    if (other->line != one->line || !g_str_equal(other->file, one->file))
        quote(finding, reading->job, other);
    return finding;
}

static size_t allocated_argument(const LdcReplayJob *job, uint64_t number)
{
    size_t count;
    json_object *allocations = ldc_json_array(job->result, "allocations", &count);
    json_object *entry =
        number >= 1 && number <= count ? json_object_array_get_idx(allocations, number - 1) : NULL;
    return entry ? json_object_get_uint64(entry) : SIZE_MAX;
}

// "'field'" or "local memory". Only global allocations can be told apart.
static char *locate(Reading *reading)
{
    const char *heading = reading->report.heading, *digits = strstr(heading, "address 0x");
    reading->argument = NULL;
    if (strstr(heading, " local "))
        return g_strdup("local memory");
    if (strstr(heading, " private "))
        return g_strdup("private memory");
    uint64_t address = digits ? g_ascii_strtoull(digits + strlen("address "), NULL, 16) : 0;
    // Rounded to the nearest allocation, since a negative offset borrows from the allocation's
    // number.
    uint64_t number = (address + (UINT64_C(1) << (OFFSET_BITS - 1))) >> OFFSET_BITS;
    size_t index = allocated_argument(reading->job, number);
    if (index >= reading->job->capture.count)
        return g_strdup("global memory");
    reading->argument = &reading->job->capture.arguments[index];
    reading->offset = (int64_t)(address - (number << OFFSET_BITS));
    return g_strdup_printf("'%s'", reading->argument->name);
}

static char *actor_text(const Reading *reading, const LdcOclgrindSide *side)
{
    return side->has_item
               ? g_strconcat("work-item ",
                             ldc_item_text(side->item, reading->job->capture.dimensions), NULL)
               : g_strdup("a work-group");
}

static char *access_text(const Reading *reading, const LdcOclgrindSide *side)
{
    g_autofree char *actor = actor_text(reading, side);
    bool writes = side->is_store || g_str_has_prefix(reading->report.heading, "Write-write");
    const char *verb = writes ? "writes" : side->is_load ? "reads" : "touches";
    return side->line ? g_strdup_printf("%s %s in line %u", actor, verb, side->line)
                      : g_strdup_printf("%s %s", actor, verb);
}

static void add_race(Reading *reading)
{
    g_autofree char *memory = locate(reading);
    LdcDeepFinding *finding = add(reading, &ldc_rule_kernel_race, memory);
    if (!finding)
        return;
    g_autofree char *one = access_text(reading, &reading->report.sides[0]);
    g_autofree char *other = access_text(reading, &reading->report.sides[1]);
    finding->message =
        g_strdup_printf("kernel '%s' races on %s: %s what %s, and nothing orders them",
                        reading->job->capture.kernel, memory, one, other);
    finding->fix = strstr(reading->report.heading, " local ")
                       ? "put barrier(CLK_LOCAL_MEM_FENCE) between the two, or use an atomic"
                       : "use an atomic or a second launch; barrier(CLK_GLOBAL_MEM_FENCE) orders "
                         "one work-group only";
}

static void add_overrun(Reading *reading)
{
    g_autofree char *memory = locate(reading);
    const char *verb =
        g_str_has_prefix(reading->report.heading, "Invalid write") ? "writes" : "reads";
    g_autofree char *subject = g_strconcat(verb, memory, NULL);
    LdcDeepFinding *finding = add(reading, &ldc_rule_kernel_out_of_bounds, subject);
    if (!finding)
        return;
    g_autofree char *actor = actor_text(reading, &reading->report.sides[0]);
    const LdcReplayArgument *argument = reading->argument;
    g_autofree char *where = argument
                                 ? g_strdup_printf(" (%s), at byte %" PRId64,
                                                   ldc_size_text(argument->size), reading->offset)
                                 : g_strdup("");
    finding->message = g_strdup_printf("kernel '%s' %s outside %s%s, in %s",
                                       reading->job->capture.kernel, verb, memory, where, actor);
    finding->fix = "check the index, and the data that it comes from";
}

static void add_divergence(Reading *reading)
{
    const LdcOclgrindReport *report = &reading->report;
    const char *kernel = reading->job->capture.kernel;
    const char *point = strstr(report->heading, "(barrier)") ? "barrier" : "asynchronous copy";
    LdcDeepFinding *finding = add(reading, &ldc_rule_barrier_divergence, point);
    if (!finding)
        return;
    finding->message =
        *report->arrivals
            ? g_strdup_printf("in kernel '%s', only %s work-items of work-group %s reach a barrier",
                              kernel, report->arrivals, report->group)
            : g_strdup_printf("in kernel '%s', the work-items of work-group %s do not all reach "
                              "the same %s",
                              kernel, report->group, point);
    finding->fix = "move it out of the branch or loop, so that the whole work-group reaches it";
}

static bool read_log(LdcDeepFindings *deep, LdcReplayJob *job, GError **error)
{
    g_autofree char *path = g_build_filename(job->scratch, LOG_NAME, NULL);
    FILE *log = fopen(path, "re");
    if (!log)
        return ldc_fail_errno(error, "'%s': Oclgrind left no log", job->capture.folder);
    Reading reading = {.deep = deep, .job = job};
    const char *heading = reading.report.heading;
    bool is_sound = true, has_other = false;
    while (is_sound && ldc_oclgrind_next(log, &reading.report)) {
        if (strstr(heading, " data race at "))
            add_race(&reading);
        else if (g_str_has_prefix(heading, "Invalid ") && strstr(heading, " of size "))
            add_overrun(&reading);
        else if (g_str_has_prefix(heading, "Work-group divergence"))
            add_divergence(&reading);
        else if (strstr(heading, "FATAL ERROR"))
            is_sound = ldc_fail(error, "'%s': Oclgrind cannot simulate the kernel: %s",
                                job->capture.folder, reading.report.detail);
        else if (strstr(heading, "suppressing further"))
            ldc_replay_note(job, "Oclgrind stopped at " MAX_REPORTS " reports: there may be more");
        else if (!has_other) {
            has_other = true;
            ldc_replay_note(job, "Oclgrind also says, of line %u: %s", reading.report.sides[0].line,
                            heading);
        }
    }
    fclose(log);
    if (job->capture.local[0] == 0)
        ldc_replay_note(job, "the local size is open, so the device's work-groups may differ "
                             "from those simulated; set one in problem_size");
    return is_sound;
}

bool ldc_oclgrind_examine(LdcDeepFindings *deep, LdcReplayJob *job, GError **error)
{
    g_autofree char *program = g_find_program_in_path("oclgrind");
    job->is_unavailable = job->settings->device || !program;
    if (job->settings->device)
        return ldc_fail(error, "--deep runs OpenCL on a simulated device; leave out --device");
    if (!program)
        return ldc_fail(error, "--deep needs oclgrind on the PATH; install the package oclgrind");
    const LdcStagedProgram *staged = job->state;
    if (staged->files->len == 0)
        return ldc_fail(error, "'%s' holds no source, which --deep needs; give it with --source",
                        job->capture.folder);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    add_command(words, job, program);
    return ldc_replay_run(job, words, error) && read_log(deep, job, error);
}
