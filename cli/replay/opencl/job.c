// Stages the program of an OpenCL capture, and fits the captured arguments to its kernel.
#include "cli/replay/opencl/job.h"

#include "analyzer/kernels/json.h"
#include "cli/common/errors.h"
#include "cli/common/installation.h"
#include "cli/replay/opencl/footprints.h"
#include "cli/replay/opencl/oclgrind.h"
#include "cli/replay/opencl/signature.h"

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

static bool match_parameters(LdcReplayJob *job, const char *folder, bool has_manifest,
                             GError **error)
{
    const char *source = job->settings->source, *name = ldc_json_string(job->manifest, "kernel");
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
    if (!(has_manifest ? ldc_signature_fit : ldc_signature_infer)(job->manifest, kernel, folder,
                                                                  error))
        return false;
    ldc_replay_capture_clear(&job->capture);
    return ldc_replay_capture_read(&job->capture, job->manifest, folder, error) &&
           (has_manifest || job->settings->is_deep ||
            ldc_footprints_check(&job->capture, kernel, !job->settings->repeat, error));
}

const LdcReplayInterface ldc_replay_opencl = {
    .name = "opencl",
    .title = "OpenCL",
    .kernel_key = "kernel",
    .runner = LDC_PART_OPENCL_RUNNER,
    .stage_program = stage_program,
    .free_state = free_state,
    .match_parameters = match_parameters,
    .examine = ldc_oclgrind_examine,
    .deep_verdict = LDC_REPLAY_SIMULATED,
};
