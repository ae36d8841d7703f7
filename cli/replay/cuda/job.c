// Checks a CUDA capture and its module before a driver sees them.
#include "cli/replay/cuda/job.h"

#include <string.h>

#include "analyzer/apis/cuda/modules.h"
#include "analyzer/kernels/json.h"
#include "analyzer/model/text.h"
#include "cli/common/errors.h"
#include "cli/common/installation.h"
#include "cli/replay/cuda/relocation.h"
#include "cli/replay/cuda/sanitizer.h"
#include "cli/replay/folder.h"
#include "cli/replay/protocol.h"
#include "cli/replay/simulation.h"

#define MALFORMED "'%s/" LDC_CAPTURE_MANIFEST "' is malformed: "

// Refuses a capture that no CUDA launch could have left, or that surely cannot be relocated.
static bool check_capture(const LdcReplayJob *job, GError **error)
{
    const LdcReplayCapture *capture = &job->capture;
    if (!ldc_json_string(job->manifest, "symbol") ||
        ldc_json_size(job->manifest, "shared") > INT_MAX)
        return ldc_fail(error, MALFORMED "it needs a 'symbol' and a size for 'shared'",
                        capture->folder);
    for (size_t i = 0; i < capture->count; i++) {
        LdcReplayKind kind = capture->arguments[i].kind;
        size_t start = ldc_json_size(capture->arguments[i].description, "of");
        bool is_end = kind == LDC_REPLAY_END && start < capture->count &&
                      capture->arguments[start].kind == LDC_REPLAY_BUFFER;
        if (kind != LDC_REPLAY_VALUE && kind != LDC_REPLAY_BUFFER && kind != LDC_REPLAY_NULL &&
            !is_end)
            return ldc_fail(error, MALFORMED "the 'kind' of '%s' is not one of CUDA's",
                            capture->folder, capture->arguments[i].name);
    }
    for (unsigned i = 0; i < capture->dimensions; i++) {
        size_t block = capture->local[i], threads = capture->global[i];
        if (!block || block > INT_MAX || threads % block || threads / block > INT_MAX)
            return ldc_fail(error,
                            "'%s/" LDC_CAPTURE_SIZES "' does not suit CUDA: each global size must "
                            "be a multiple of a block's, and less than 2^31 times that",
                            capture->folder);
    }
    return ldc_cuda_check_relocation(capture, false, error);
}

static const char *module_name(json_object *program)
{
    size_t count;
    json_object *units = ldc_json_array(program, "units", &count);
    return count == 1 && g_strcmp0(ldc_json_string(program, "origin"), "module") == 0
               ? ldc_json_string(json_object_array_get_idx(units, 0), "file")
               : NULL;
}

static bool stage_module(LdcReplayJob *job, json_object *program, const char *folder,
                         const char *replacement, GError **error)
{
    const char *name = replacement ? replacement : module_name(program);
    if (!name)
        return ldc_fail(error, "'%s' holds no module; give one with --source", job->capture.folder);
    g_autoptr(GBytes) file = ldc_capture_map(replacement ? "/" : folder, name, error);
    if (!file)
        return false;
    size_t size;
    const char *bytes = g_bytes_get_data(file, &size);
    if (size >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0) {
        bytes += 3;
        size -= 3;
    }
    g_autofree char *path = g_build_filename(replacement ? "/" : folder, name, NULL);
    if (!ldc_module_format(bytes, size))
        return ldc_fail(error,
                        "'%s' is not PTX, a cubin or a fat binary; nvcc makes those with -ptx, "
                        "-cubin and -fatbin",
                        path);
    if (ldc_module_is_cut(bytes, size))
        return ldc_fail(error, "'%s' is cut short", path);
    // The driver is told no size, and takes PTX up to a zero.
    g_autoptr(GString) image = g_string_new_len(bytes, (gssize)size);
    return ldc_scratch_write(job->scratch, LDC_REPLAY_MODULE, image->str, size + 1, error);
}

static bool check_outcome(const LdcReplayJob *job, GError **error)
{
    return ldc_cuda_check_relocation(&job->capture, true, error);
}

static void note_gaps(LdcReplayJob *job)
{
    const LdcReplayCapture *capture = &job->capture;
    for (size_t i = 0; i < capture->count; i++) {
        const LdcReplayArgument *argument = &capture->arguments[i];
        bool is_lowest = argument->origin > 0;
        for (size_t other = 0; other < capture->count; other++)
            is_lowest &= capture->arguments[other].first_view != argument->first_view ||
                         capture->arguments[other].origin >= argument->origin;
        if (is_lowest)
            ldc_replay_note(job,
                            "the %s before '%s' in its allocation were not captured, so a negative "
                            "index reads zeros",
                            ldc_size_text(argument->origin), argument->name);
    }
    if (ldc_json_flag(job->result, "has_constants"))
        ldc_replay_note(job, "the module's __constant__ variables were not captured, and have "
                             "their initial values");
}

static LdcKernelCode *find_code(const LdcReplayJob *job)
{
    const LdcReplayCapture *capture = &job->capture;
    g_autoptr(GBytes) image = ldc_capture_map(job->scratch, LDC_REPLAY_MODULE, NULL);
    g_autofree uint64_t *sizes = g_new(uint64_t, capture->count);
    for (size_t i = 0; i < capture->count; i++)
        sizes[i] = capture->arguments[i].kind == LDC_REPLAY_VALUE ? capture->arguments[i].size
                                                                  : sizeof(uint64_t);
    return ldc_compiler_find_cuda_kernel(
        job->settings->compiler,
        &(LdcCudaKernel){.image = image,
                         .symbol = ldc_json_string(job->manifest, "symbol"),
                         .sizes = sizes,
                         .count = capture->count});
}

// The simulator needs PTX, and cannot follow a pointer that is not a parameter.
static LdcReplayVerdict examine(LdcDeepFindings *deep, LdcReplayJob *job, GError **error)
{
    LdcKernelCode *kernel = find_code(job);
    LdcReplayVerdict verdict =
        ldc_kernel_code_unanalyzed(kernel) || ldc_kernel_code_follows_stored_pointers(kernel)
            ? LDC_REPLAY_FAILED
            : ldc_replay_simulate(deep, job, kernel);
    return verdict == LDC_REPLAY_FAILED && ldc_sanitizer_examine(deep, job, error)
               ? LDC_REPLAY_SANITIZED
               : verdict;
}

// The runner compares the arguments with the parameters, as only the driver knows a cubin's.
const LdcReplayInterface ldc_replay_cuda = {
    .name = "cuda",
    .title = "CUDA",
    .runner = LDC_PART_CUDA_RUNNER,
    .runner_needs = LDC_CUDA_NEEDS,
    .check_capture = check_capture,
    .stage_program = stage_module,
    .check_outcome = check_outcome,
    .note_gaps = note_gaps,
    .examine = examine,
};
