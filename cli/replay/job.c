// Brings a capture and a program together, and hands them to the runner.
#include "cli/replay/job.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyzer/kernels/json.h"
#include "cli/common/child.h"
#include "cli/common/errors.h"
#include "cli/common/files.h"
#include "cli/common/installation.h"
#include "cli/reader/reading.h"
#include "cli/replay/folder.h"
#include "cli/replay/interface.h"
#include "cli/replay/protocol.h"

void ldc_replay_note(LdcReplayJob *job, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(job->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

// In gpuTrace's layout, the path tells the kernel and the launch's number.
static json_object *manifest_from_path(const char *folder)
{
    g_autofree char *path = realpath(folder, NULL);
    g_autofree char *parent = g_path_get_dirname(path ? path : folder);
    g_autofree char *kernel = g_path_get_basename(parent);
    g_autofree char *name = g_path_get_basename(path ? path : folder);
    const char *separator = strrchr(name, '_');
    json_object *manifest = json_object_new_object();
    ldc_json_set_string(manifest, "kernel", kernel);
    guint64 number;
    if (g_ascii_string_to_unsigned(separator ? separator + 1 : name, 10, 0, INT64_MAX, &number,
                                   NULL))
        ldc_json_set_size(manifest, "number", number);
    return manifest;
}

static bool choose_interface(LdcReplayJob *job, const char *folder, GError **error)
{
    const char *name = ldc_json_string(job->manifest, "interface");
    size_t version = ldc_json_size(job->manifest, "version");
    g_autoptr(GString) known = g_string_new(NULL);
    for (const LdcReplayInterface *const *each = ldc_replay_interfaces; *each; each++) {
        if ((version == 1 || version == 2) && g_strcmp0(name, (*each)->name) == 0) {
            job->interface = *each;
            return true;
        }
        g_string_append_printf(known, "%s%s", known->len ? " or " : "", (*each)->name);
    }
    return ldc_fail(error, "'%s/%s' is not a manifest of 'version' 1 or 2 and 'interface' %s",
                    folder, LDC_CAPTURE_MANIFEST, known->str);
}

static bool read_manifest(LdcReplayJob *job, const char *folder, GError **error)
{
    job->manifest = ldc_capture_json(folder, LDC_CAPTURE_MANIFEST, error);
    if (!job->manifest || !choose_interface(job, folder, error))
        return false;
    size_t count;
    json_object *missing = ldc_json_array(job->manifest, "missing", &count);
    for (size_t i = 0; i < count; i++)
        ldc_replay_note(job, "the capture is incomplete: %s",
                        json_object_get_string(json_object_array_get_idx(missing, i)));
    return ldc_replay_capture_read(&job->capture, job->manifest, folder, error) &&
           (!job->interface->check_capture || job->interface->check_capture(job, error));
}

// The trace is read once for each kernel.
static bool stage_from_trace(LdcReplayJob *job, const char *kernel, GError **error)
{
    const char *trace = job->settings->source;
    g_autofree char *key = g_compute_checksum_for_string(G_CHECKSUM_SHA256, kernel, -1);
    g_autofree char *folder = g_build_filename(job->settings->scratch, key, NULL);
    const LdcParameterValue parameters[] = {
        {.name = "folder", .text = folder}, {.name = "program-of", .text = kernel}, {0}};
    LdcOutcome outcome;
    if (!ldc_capture_has(folder, "program.json") &&
        !ldc_read_trace(trace, "extract", parameters, &outcome, error))
        return false;
    if (!ldc_capture_has(folder, "program.json"))
        return ldc_fail(error, "'%s' holds no program with the kernel '%s'", trace, kernel);
    g_autoptr(json_object) program = ldc_capture_json(folder, "program.json", error);
    return program && job->interface->stage_program(job, program, folder, NULL, error);
}

static bool stage(LdcReplayJob *job, const char *folder, GError **error)
{
    const char *source = job->settings->source;
    if (source && g_file_test(source, G_FILE_TEST_IS_DIR))
        return stage_from_trace(job, ldc_replay_symbol(job->manifest), error);
    return job->interface->stage_program(job, json_object_object_get(job->manifest, "program"),
                                         folder, source, error);
}

bool ldc_replay_prepare(LdcReplayJob *job, const LdcReplaySettings *settings, const char *folder,
                        GError **error)
{
    *job = (LdcReplayJob){.settings = settings,
                          .interface = ldc_replay_interfaces[0],
                          .scratch = g_build_filename(settings->scratch, "job", NULL),
                          .notes = g_ptr_array_new_with_free_func(g_free)};
    if (mkdir(job->scratch, 0700) != 0)
        return ldc_fail_errno(error, "cannot make '%s'", job->scratch);
    bool has_manifest = ldc_capture_has(folder, LDC_CAPTURE_MANIFEST);
    if (!has_manifest && !settings->source)
        return ldc_fail(error, "'%s/%s' is missing; give the kernel's program with --source",
                        folder, LDC_CAPTURE_MANIFEST);
    if (!has_manifest)
        job->manifest = manifest_from_path(folder);
    else if (!read_manifest(job, folder, error))
        return false;
    return stage(job, folder, error) &&
           (!job->interface->match_parameters ||
            job->interface->match_parameters(job, folder, has_manifest, error));
}

static bool write_job(const LdcReplayJob *job, GError **error)
{
    const LdcReplaySettings *settings = job->settings;
    g_autofree char *folder = realpath(job->capture.folder, NULL);
    g_autoptr(json_object) request = json_object_new_object();
    ldc_json_set_string(request, "folder", folder);
    json_object_object_add(request, "manifest", json_object_get(job->manifest));
    json_object_object_add(request, "program", json_object_get(job->program));
    ldc_json_set_string(request, "device", settings->device);
    ldc_json_set_size(request, "repeat", settings->repeat);
    ldc_json_set_flag(request, "deep", settings->is_deep);
    json_object_object_add(request, "rtol", json_object_new_double(settings->tolerance.relative));
    json_object_object_add(request, "atol", json_object_new_double(settings->tolerance.absolute));
    return ldc_scratch_write_json(job->scratch, LDC_REPLAY_JOB, request, error);
}

static char *find_runner(LdcReplayJob *job, GError **error)
{
    char *runner = ldc_layout_find(job->interface->runner, error);
    job->is_unavailable = !runner;
    if (!runner && job->interface->runner_needs)
        g_prefix_error(error, "%s is replayed only by a build that found %s; ",
                       job->interface->title, job->interface->runner_needs);
    return runner;
}

bool ldc_replay_run(LdcReplayJob *job, GStrvBuilder *words, GError **error)
{
    const char *folder = job->capture.folder;
    g_autofree char *runner = find_runner(job, error);
    if (!runner || !write_job(job, error))
        return false;
    // An earlier run's result must not pass for this one's.
    g_autofree char *earlier = g_build_filename(job->scratch, LDC_REPLAY_RESULT, NULL);
    unlink(earlier);
    g_strv_builder_add_many(words, runner, job->scratch, NULL);
    g_auto(GStrv) command = g_strv_builder_end(words);
    g_auto(LdcChild) child = ldc_child_run((const char *const *)command, NULL);
    json_object_put(job->result);
    job->result = ldc_capture_json(job->scratch, LDC_REPLAY_RESULT, child.failure ? NULL : error);
    job->is_unavailable = ldc_json_flag(job->result, "no_device");
    const char *failure = ldc_json_string(job->result, "error");
    if (failure)
        return ldc_fail(error, "'%s': %s", folder, failure);
    if (!child.failure)
        return job->result;
    g_autofree char *doing = ldc_capture_text(job->scratch, LDC_REPLAY_STAGE, NULL);
    return doing ? ldc_fail(error, "'%s': the driver crashed while %s: %s", folder, doing,
                            child.failure)
                 : ldc_fail(error, "'%s': %s does not start: %s", folder, job->interface->title,
                            child.failure);
}

void ldc_replay_job_clear(LdcReplayJob *job)
{
    ldc_remove_tree(job->scratch);
    ldc_replay_capture_clear(&job->capture);
    if (job->state)
        job->interface->free_state(job->state);
    json_object_put(job->program);
    json_object_put(job->result);
    json_object_put(job->manifest);
    g_ptr_array_unref(job->notes);
    g_free(job->scratch);
}
