// Runs a captured launch on a CUDA device.
#include "cli/replay/runner/cuda.h"

#include "cli/common/errors.h"

static bool read_shape(LdcRunner *runner, GError **error)
{
    const LdcReplayCapture *capture = runner->capture;
    for (unsigned i = 0; i < 3; i++) {
        bool is_given = i < capture->dimensions;
        runner->block[i] = is_given ? (unsigned)capture->local[i] : 1;
        runner->grid[i] = is_given ? (unsigned)(capture->global[i] / capture->local[i]) : 1;
    }
    runner->shared = (unsigned)ldc_json_size(capture->manifest, "shared");
    // A kernel must opt in to more than 48 KiB of dynamic shared memory.
    return !runner->shared ||
           ldc_cuda_check(ldc_cuda.cuFuncSetAttribute(
                              runner->function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                              (int)runner->shared),
                          error, "give '%s' %u bytes of shared memory", capture->kernel,
                          runner->shared);
}

// The whole allocation is made again, so that each pointer keeps its alignment and its distance
// from the others, and a negative index stays inside.
static size_t allocation_size(const LdcReplayCapture *capture, size_t first)
{
    size_t size = 0;
    for (size_t i = first; i < capture->count; i++)
        if (capture->arguments[i].first_view == first)
            size = MAX(size, capture->arguments[i].origin + capture->arguments[i].size);
    return size;
}

static CUdeviceptr allocation_of(const LdcRunner *runner, size_t index)
{
    return runner->pointers[index] - runner->capture->arguments[index].origin;
}

static bool bind_arguments(LdcRunner *runner, GError **error)
{
    const LdcReplayCapture *capture = runner->capture;
    json_object *addresses = ldc_json_add_array(runner->result, "addresses");
    for (size_t i = 0; i < capture->count; i++) {
        const LdcReplayArgument *argument = &capture->arguments[i];
        if (ldc_replay_is_memory(argument)) {
            CUdeviceptr start = 0;
            if (argument->first_view != i)
                start = allocation_of(runner, argument->first_view);
            else if (!ldc_cuda_check(ldc_cuda.cuMemAlloc(&start, allocation_size(capture, i)),
                                     error, "allocate '%s'", argument->name))
                return false;
            runner->pointers[i] = start + argument->origin;
        }
        runner->parameters[i] = argument->kind == LDC_REPLAY_VALUE
                                    ? (void *)g_bytes_get_data(argument->in, NULL)
                                    : &runner->pointers[i];
        json_object_array_add(addresses, json_object_new_uint64(runner->pointers[i]));
    }
    for (size_t i = 0; i < capture->count; i++) {
        size_t start = ldc_json_size(capture->arguments[i].description, "of");
        if (capture->arguments[i].kind == LDC_REPLAY_END)
            runner->pointers[i] = runner->pointers[start] + capture->arguments[start].size;
    }
    return true;
}

LdcRunner *ldc_runner_open(const LdcReplayCapture *capture, json_object *job, json_object *result,
                           GError **error)
{
    static LdcRunner runner;
    runner = (LdcRunner){.capture = capture,
                         .result = result,
                         .pointers = g_new0(CUdeviceptr, capture->count),
                         .parameters = g_new0(void *, capture->count)};
    if (!ldc_cuda_open_device(&runner, ldc_json_string(job, "device"), error)) {
        ldc_json_set_flag(result, "no_device", true);
        return NULL;
    }
    bool is_ready =
        ldc_cuda_load_kernel(&runner, error) && read_shape(&runner, error) &&
        bind_arguments(&runner, error) &&
        ldc_cuda_check(ldc_cuda.cuEventCreate(&runner.start, 0), error, "make an event") &&
        ldc_cuda_check(ldc_cuda.cuEventCreate(&runner.end, 0), error, "make an event");
    return is_ready ? &runner : NULL;
}

static bool fill(const LdcRunner *runner, GError **error)
{
    const LdcReplayCapture *capture = runner->capture;
    for (size_t i = 0; i < capture->count; i++) {
        const LdcReplayArgument *argument = &capture->arguments[i];
        CUresult status = CUDA_SUCCESS;
        if (!ldc_replay_is_memory(argument))
            continue;
        if (argument->first_view == i)
            status = ldc_cuda.cuMemsetD8(allocation_of(runner, i), 0, allocation_size(capture, i));
        if (status == CUDA_SUCCESS && argument->in)
            status = ldc_cuda.cuMemcpyHtoD(runner->pointers[i],
                                           g_bytes_get_data(argument->in, NULL), argument->size);
        if (!ldc_cuda_check(status, error, "fill '%s'", argument->name))
            return false;
    }
    return true;
}

bool ldc_runner_launch(LdcRunner *runner, uint64_t *nanoseconds, GError **error)
{
    const char *kernel = runner->capture->kernel;
    const unsigned *grid = runner->grid, *block = runner->block;
    if (!fill(runner, error))
        return false;
    CUresult status = ldc_cuda.cuEventRecord(runner->start, NULL);
    if (status == CUDA_SUCCESS)
        status =
            ldc_cuda.cuLaunchKernel(runner->function, grid[0], grid[1], grid[2], block[0], block[1],
                                    block[2], runner->shared, NULL, runner->parameters, NULL);
    // Where launches block, as under a sanitizer, the kernel's own fault comes back here.
    if (status < CUDA_ERROR_ILLEGAL_ADDRESS || status == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES)
        if (!ldc_cuda_check(status, error, "launch '%s' with the sizes of problem_size", kernel))
            return false;
    if (status == CUDA_SUCCESS && !(status = ldc_cuda.cuEventRecord(runner->end, NULL)))
        status = ldc_cuda.cuCtxSynchronize();
    ldc_json_set_flag(runner->result, "faulted", status != CUDA_SUCCESS);
    if (status == CUDA_ERROR_ILLEGAL_ADDRESS)
        return ldc_fail(error,
                        "'%s' touched memory that the capture does not hold: by an overrun, or "
                        "through a stored pointer, which cannot be relocated; --deep tells which",
                        kernel);
    float milliseconds = 0;
    bool has_run = ldc_cuda_check(status, error, "run '%s' to its end", kernel) &&
                   ldc_cuda_check(ldc_cuda.elapsed_time(&milliseconds, runner->start, runner->end),
                                  error, "time '%s'", kernel);
    *nanoseconds = (uint64_t)(1e6 * milliseconds);
    return has_run;
}

bool ldc_runner_read(LdcRunner *runner, size_t argument, void *bytes, GError **error)
{
    const LdcReplayArgument *read = &runner->capture->arguments[argument];
    return ldc_cuda_check(ldc_cuda.cuMemcpyDtoH(bytes, runner->pointers[argument], read->size),
                          error, "read '%s'", read->name);
}
