// Stages the program of an OpenCL capture, and fits the captured arguments to its kernel.
#include "cli/replay/opencl/job.h"

#include "analyzer/kernels/json.h"
#include "cli/common/errors.h"
#include "cli/common/installation.h"
#include "cli/replay/opencl/footprints.h"
#include "cli/replay/opencl/signature.h"
#include "cli/replay/simulation.h"

static bool stage_program(LdcReplayJob *job, json_object *program, const char *folder,
                          const char *replacement, GError **error)
{
    LdcStagedProgram *staged = job->state = g_new0(LdcStagedProgram, 1);
    if (!ldc_program_stage(staged, program, folder, replacement, job->scratch, error))
        return false;
    job->program = json_object_get(staged->description);
    return true;
}

static void free_state(void *state)
{
    ldc_staged_program_clear(state);
    g_free(state);
}

static bool fit_arguments(LdcReplayJob *job, LdcKernelCode *kernel, const char *folder,
                          bool has_manifest, GError **error)
{
    if (!(has_manifest ? ldc_signature_fit : ldc_signature_infer)(job->manifest, kernel, folder,
                                                                  error))
        return false;
    ldc_replay_capture_clear(&job->capture);
    return ldc_replay_capture_read(&job->capture, job->manifest, folder, error);
}

static bool match_parameters(LdcReplayJob *job, const char *folder, bool has_manifest,
                             GError **error)
{
    const char *source = job->settings->source, *name = ldc_replay_symbol(job->manifest);
    const LdcStagedProgram *program = job->state;
    for (guint i = 0; i < program->dropped->len; i++)
        ldc_replay_note(job, "the build option '%s' was left out",
                        (char *)program->dropped->pdata[i]);
    if (!source)
        return true;
    g_autoptr(GError) cause = NULL;
    g_autoptr(LdcCode) code = ldc_signature_analyze(job->settings->compiler, program, &cause);
    if (!code && !has_manifest)
        return ldc_fail(error, "'%s' has no manifest, and the parameters in '%s' are unknown: %s",
                        folder, source, cause->message);
    if (!code) {
        ldc_replay_note(job, "arguments were matched by place, and their types not checked: %s",
                        cause->message);
        return true;
    }
    LdcKernelCode *kernel = ldc_code_find_kernel(code, name);
    if (!kernel)
        return ldc_fail(error, "'%s' has no kernel '%s', which '%s' needs", source, name, folder);
    return fit_arguments(job, kernel, folder, has_manifest, error) &&
           (has_manifest || job->settings->is_deep ||
            ldc_footprints_check(&job->capture, kernel, !job->settings->repeat, error));
}

static const char *name_header(const LdcReplayJob *job, const char *path)
{
    const GPtrArray *files = ((const LdcStagedProgram *)job->state)->files;
    for (guint i = 0; i < files->len; i++) {
        const LdcStagedFile *file = files->pdata[i];
        if (g_str_equal(file->copy, basename(path)))
            return file->name;
    }
    return path;
}

static bool simulate(LdcDeepFindings *deep, LdcReplayJob *job, LdcReplayVerdict *verdict,
                     GError **error)
{
    const char *folder = job->capture.folder, *name = ldc_replay_symbol(job->manifest);
    const LdcStagedProgram *program = job->state;
    job->is_unavailable = job->settings->device;
    if (job->settings->device)
        return ldc_fail(error, "--deep runs OpenCL on a simulated device; leave out --device");
    if (program->files->len == 0 && program->modules->len == 0)
        return ldc_fail(error,
                        "'%s' holds no source or SPIR-V, which --deep needs; give it with --source",
                        folder);
    g_autoptr(GError) cause = NULL;
    g_autoptr(LdcCode) code = ldc_signature_analyze(job->settings->compiler, program, &cause);
    LdcKernelCode *kernel = code ? ldc_code_find_kernel(code, name) : NULL;
    const char *obstacle = !code     ? cause->message
                           : !kernel ? "the program has no such kernel"
                                     : ldc_kernel_code_unanalyzed(kernel);
    if (!obstacle && !fit_arguments(job, kernel, folder, true, error))
        return false;
    if (!obstacle && (*verdict = ldc_replay_simulate(deep, job, kernel)) != LDC_REPLAY_FAILED)
        return true;
    return ldc_fail(error, "'%s': kernel '%s' cannot be simulated: %s", folder, job->capture.kernel,
                    obstacle ? obstacle
                             : "it is too large, or has code that the simulator cannot run");
}

static LdcReplayVerdict examine(LdcDeepFindings *deep, LdcReplayJob *job, GError **error)
{
    LdcReplayVerdict verdict = LDC_REPLAY_FAILED;
    return simulate(deep, job, &verdict, error) ? verdict : LDC_REPLAY_FAILED;
}

const LdcReplayInterface ldc_replay_opencl = {
    .name = "opencl",
    .title = "OpenCL",
    .runner = LDC_PART_OPENCL_RUNNER,
    .stage_program = stage_program,
    .free_state = free_state,
    .match_parameters = match_parameters,
    .name_header = name_header,
    .examine = examine,
};
