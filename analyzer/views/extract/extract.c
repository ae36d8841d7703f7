// The view that writes captures as folders, each byte as it arrives.
#include "analyzer/model/text.h"
#include "analyzer/views/extract/manifests.h"
#include "analyzer/views/extract/programs.h"
#include "analyzer/views/view.h"

#include <inttypes.h>

enum { MAX_TOLD = 10 };

typedef struct {
    LdcDraft draft; // not opened where `path` exists
    char *path;
    GStrv stems;
} Job;

typedef struct {
    char *folder, *program_of;
    LdcOutput *output, problems;
    GHashTable *jobs;        // by command
    GHashTable *strays;      // a command to its LdcStray array, if it has one
    GHashTable *ordinals;    // a process to its place among those of its rank that have captures
    GHashTable *processes;   // a rank to the count of those
    GHashTable *specialized; // the set of processes that have set a specialization constant
    GHashTable *links;       // the set of sites that have linked a program with options
    uint64_t written, absent, failures;

    bool has_kernel; // for `program_of`
    LdcBuild *build;
} Extract;

G_GNUC_PRINTF(2, 3) static void say(Extract *extract, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    ldc_output_format(&extract->problems, "ldchecker: %s", text);
    ldc_output_end_line(&extract->problems);
}

static size_t ordinal_of(Extract *extract, const LdcProcess *process)
{
    size_t ordinal = GPOINTER_TO_SIZE(g_hash_table_lookup(extract->ordinals, process));
    if (!ordinal) {
        void *rank = GINT_TO_POINTER(process->rank);
        ordinal = GPOINTER_TO_SIZE(g_hash_table_lookup(extract->processes, rank)) + 1;
        g_hash_table_insert(extract->processes, rank, LDC_KEY(ordinal));
        g_hash_table_insert(extract->ordinals, (void *)process, LDC_KEY(ordinal));
    }
    return ordinal;
}

static char *choose_path(Extract *extract, const LdcCommand *command)
{
    const LdcProcess *process = command->call.process;
    const char *prefix = g_getenv("LD_KERNEL_SUBDIR_PREFIX");
    if (!prefix || !*prefix)
        prefix = command->launch.capture->prefix;
    g_autoptr(GString) name = g_string_new(NULL);
    g_autofree char *plain = ldc_file_name(prefix);
    if (*prefix)
        g_string_append_printf(name, "%s_", plain);
    if (process->rank >= 0)
        g_string_append_printf(name, "rank%d_", process->rank);
    if (ordinal_of(extract, process) > 1)
        g_string_append_printf(name, "process%zu_", ordinal_of(extract, process));
    g_string_append_printf(name, "%" PRIu64, command->launch.number);
    g_autofree char *kernel = ldc_file_name(command->launch.name);
    return g_build_filename(extract->folder, kernel, name->str, NULL);
}

static Job *job_of(Extract *extract, LdcCommand *command)
{
    Job *job = g_hash_table_lookup(extract->jobs, command);
    if (job)
        return job;
    job = g_new(Job, 1);
    *job = (Job){.path = choose_path(extract, command),
                 .stems = ldc_capture_file_stems(&command->launch)};
    if (g_file_test(job->path, G_FILE_TEST_EXISTS))
        g_set_error(&job->draft.error, G_FILE_ERROR, G_FILE_ERROR_EXIST,
                    "'%s' exists; remove it, or set LD_KERNEL_SUBDIR_PREFIX", job->path);
    else
        ldc_draft_open(&job->draft, extract->folder);
    g_hash_table_insert(extract->jobs, ldc_command_hold(command), job);
    return job;
}

static void job_free(void *data)
{
    Job *job = data;
    ldc_draft_clear(&job->draft);
    g_free(job->path);
    g_strfreev(job->stems);
    g_free(job);
}

static void on_captured(void *extract, LdcCommand *command, size_t index, LdcMoment moment,
                        const void *bytes, size_t size)
{
    Job *job = job_of(extract, command);
    g_autofree char *file = ldc_capture_file_name(job->stems[index], moment);
    ldc_draft_append(&job->draft, file, bytes, size);
}

// Whether a launch is captured is known only later, when its allocations may be gone.
static void note_strays(void *data, LdcCommand *command)
{
    Extract *extract = data;
    bool has_raw_pointers =
        command->kind == LDC_COMMAND_LAUNCH && ldc_command_api(command)->has_raw_pointers;
    LdcStray *strays = has_raw_pointers ? ldc_find_strays(command) : NULL;
    if (strays)
        g_hash_table_insert(extract->strays, command, strays);
}

static void note_program_call(void *data, const LdcCall *call)
{
    Extract *extract = data;
    if (call->status != 0 || call->record->kind != LDC_RECORD_CALL)
        return;
    if (call->function->role == LDC_ROLE_SPECIALIZATION)
        g_hash_table_add(extract->specialized, call->process);
    if (call->function->link_options &&
        ldc_word(call->record->as.call.arguments, call->function->link_options))
        g_hash_table_add(extract->links, (void *)ldc_location_site(call->location));
}

// A trace of release 1.0 has neither the constants' values, nor which build they went into.
static bool may_be_specialized(const Extract *extract, const LdcCommand *command)
{
    const LdcBuild *build = command->launch.build;
    if (!build || ldc_build_origin(build) != LDC_ORIGIN_IL)
        return false;
    const GArray *texts = ldc_build_texts(build);
    for (guint i = 0; i < texts->len; i++) {
        if (g_array_index(texts, LdcText, i).role == LDC_TEXT_CONSTANTS)
            return false;
    }
    return g_hash_table_contains(extract->specialized, command->call.process);
}

static void on_retired(void *data, LdcCommand *command)
{
    Extract *extract = data;
    g_autofree void *strays = NULL;
    g_hash_table_steal_extended(extract->strays, command, NULL, &strays);
    if (command->kind != LDC_COMMAND_LAUNCH || !command->launch.capture)
        return;
    g_autofree char *absence = command->launch.name
                                   ? ldc_capture_explain_absence(command->launch.capture)
                                   : g_strdup("the trace does not hold the kernel's making");
    if (absence) {
        if (++extract->absent <= MAX_TOLD)
            say(extract, "%s was not captured: %s", ldc_command_text(command), absence);
        return;
    }
    Job *job = job_of(extract, command);
    g_autoptr(GPtrArray) missing = g_ptr_array_new_with_free_func(g_free);
    if (may_be_specialized(extract, command))
        g_ptr_array_add(missing, g_strdup("the values of the specialization constants"));
    const LdcBuild *build = command->launch.build;
    if (build && g_hash_table_contains(extract->links, ldc_build_location(build)))
        g_ptr_array_add(missing, g_strdup("the options of the link"));
    ldc_capture_complete(&job->draft, command, job->stems, strays, missing);
    if (ldc_draft_publish(&job->draft, job->path)) {
        extract->written++;
        ldc_output_format(extract->output, "%s%s", job->path, missing->len ? " (incomplete)" : "");
        ldc_output_end_line(extract->output);
        for (guint i = 0; i < missing->len; i++)
            say(extract, "%s lacks %s", ldc_command_text(command), (char *)missing->pdata[i]);
    } else if (++extract->failures <= MAX_TOLD) {
        say(extract, "%s was not written: %s", ldc_command_text(command),
            job->draft.error->message);
    }
    g_hash_table_remove(extract->jobs, command);
}

static void note_kernel(Extract *extract, const char *name, LdcBuild *build)
{
    if (g_strcmp0(name, extract->program_of) != 0)
        return;
    LdcBuild *previous = extract->build;
    extract->has_kernel = true;
    extract->build = ldc_build_ref(build);
    ldc_build_unref(previous);
}

static void on_object_made(void *extract, LdcProcess *process, const LdcObject *object)
{
    (void)process;
    const LdcKernel *kernel = (const LdcKernel *)object;
    if (object->kind == LDC_OBJECT_KERNEL)
        note_kernel(extract, kernel->name, kernel->build);
}

static void on_enqueued(void *extract, LdcCommand *command)
{
    if (command->kind != LDC_COMMAND_LAUNCH)
        return;
    note_kernel(extract, command->launch.name, command->launch.build);
    note_kernel(extract, command->launch.symbol, command->launch.build);
}

static bool write_program(Extract *extract)
{
    g_autofree char *path = g_canonicalize_filename(extract->folder, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    g_auto(LdcDraft) draft = {0};
    ldc_draft_open(&draft, parent);
    json_object *program = ldc_program_write(&draft, extract->build);
    if (!program) {
        say(extract, "the trace holds no %s '%s'",
            extract->has_kernel ? "source or binary of the kernel" : "kernel", extract->program_of);
        return false;
    }
    ldc_draft_write_json(&draft, "program.json", program);
    json_object_put(program);
    if (!ldc_draft_publish(&draft, path))
        say(extract, "%s", draft.error->message);
    return !draft.error;
}

static void *extract_open(LdcModel *model, const LdcViewOptions *options, LdcOutput *output,
                          GError **error)
{
    static const LdcObserver of_captures = {.called = note_program_call,
                                            .enqueued = note_strays,
                                            .captured = on_captured,
                                            .retired = on_retired};
    static const LdcObserver of_programs = {.object_made = on_object_made, .enqueued = on_enqueued};
    if (options->folder && !*options->folder) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "the folder's name is empty");
        return NULL;
    }
    Extract *extract = g_new(Extract, 1);
    *extract = (Extract){.folder = g_strdup(options->folder ? options->folder : "kernel_test_data"),
                         .program_of = g_strdup(options->program_of),
                         .output = output,
                         .jobs = g_hash_table_new_full(NULL, NULL, ldc_command_drop, job_free),
                         .strays = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                         .ordinals = g_hash_table_new(NULL, NULL),
                         .processes = g_hash_table_new(NULL, NULL),
                         .specialized = g_hash_table_new(NULL, NULL),
                         .links = g_hash_table_new(NULL, NULL)};
    ldc_output_init(&extract->problems, stderr);
    ldc_model_subscribe(model, options->program_of ? &of_programs : &of_captures, extract);
    return extract;
}

static uint64_t extract_finish(void *data, const LdcTotals *totals)
{
    Extract *extract = data;
    if (extract->program_of)
        return !write_program(extract);
    if (extract->absent > MAX_TOLD)
        say(extract, "%" PRIu64 " launches in all were not captured", extract->absent);
    if (extract->failures > MAX_TOLD)
        say(extract, "%" PRIu64 " launches in all were not written", extract->failures);
    g_autoptr(GPtrArray) gaps = ldc_view_describe_gaps(totals);
    for (guint i = 0; i < gaps->len; i++)
        say(extract, "%s", (char *)gaps->pdata[i]);
    bool lacks_start = totals->joined || totals->processes < totals->recording.processes;
    if (!extract->written && !extract->absent && !extract->failures)
        say(extract,
            "the trace holds no capture; record with a --capture FILTER that matches a launch%s",
            lacks_start ? ", and with no --ring that is too small for it" : "");
    return extract->failures + !extract->written;
}

static void extract_free(void *data)
{
    Extract *extract = data;
    g_hash_table_unref(extract->jobs);
    g_hash_table_unref(extract->strays);
    g_hash_table_unref(extract->ordinals);
    g_hash_table_unref(extract->processes);
    g_hash_table_unref(extract->specialized);
    g_hash_table_unref(extract->links);
    ldc_build_unref(extract->build);
    ldc_output_clear(&extract->problems);
    g_free(extract->folder);
    g_free(extract->program_of);
    g_free(extract);
}

const LdcViewClass ldc_extract_view = {extract_open, extract_finish, extract_free};
