// The start of the driver, the making and the end of contexts, and the process's exit.
#include "preload/cuda/activity.h"
#include "preload/cuda/calls/faults.h"
#include "preload/cuda/sampling/sampling.h"

#include <stdlib.h>
#include <unistd.h>

static _Atomic pid_t started_process;

// A forked child has none of the threads that CUPTI would wait for.
static void finish(void)
{
    if (getpid() != started_process)
        return;
    sampling_end_process();
    faults_end();
    activity_flush();
}

static void initialized(struct cuda_call *call)
{
    if (call->status != CUDA_SUCCESS || atomic_exchange(&started_process, getpid()))
        return;
    if (settings.timing)
        activity_start();
    faults_start();
    atexit(finish);
}

static void retained(struct cuda_call *call)
{
    if (call->status == CUDA_SUCCESS)
        contexts_note_primary(ARGUMENT(CUdevice, call, 1), *ARGUMENT(CUcontext *, call, 0));
}

static void end(CUcontext context, bool is_asked_for)
{
    if (!context)
        return;
    sampling_end_context(context);
    faults_end();
    contexts_end(context, is_asked_for);
}

static void destroyed(struct cuda_call *call)
{
    if (call->status == CUDA_SUCCESS)
        end(ARGUMENT(CUcontext, call, 0), true);
}

static void reset(struct cuda_call *call)
{
    if (call->status == CUDA_SUCCESS)
        end(contexts_primary(ARGUMENT(CUdevice, call, 0)), true);
}

// The runtime releases its context at exit too, and what is left then has leaked.
static void released(struct cuda_call *call)
{
    CUdevice device = ARGUMENT(CUdevice, call, 0);
    int is_active = true;
    if (call->status == CUDA_SUCCESS)
        cuda.cuDevicePrimaryCtxGetState(device, &(unsigned){0}, &is_active);
    if (!is_active)
        end(contexts_primary(device), false);
}

static void green_made(struct cuda_call *call)
{
    if (call->status == CUDA_SUCCESS)
        contexts_note_green(*ARGUMENT(void **, call, 0),
                            contexts_primary(ARGUMENT(CUdevice, call, 2)));
}

static void green_converted(struct cuda_call *call)
{
    if (call->status == CUDA_SUCCESS)
        contexts_note_green(*ARGUMENT(void **, call, 0),
                            contexts_of_green(ARGUMENT(void *, call, 1)));
}

// The end of a context waits for all its commands.
const struct handler context_handlers[] = {
    {"cuInit", NULL, initialized, 0},
    {"cuDevicePrimaryCtxRetain", NULL, retained, 0},
    {"cuDevicePrimaryCtxRelease*", NULL, released, 0},
    {"cuDevicePrimaryCtxReset*", cuda_call_record_opaque, reset, 0},
    {"cuCtxDestroy*", cuda_call_record_opaque, destroyed, 0},
    {"cuGreenCtxCreate", NULL, green_made, 0},
    {"cuCtxFromGreenCtx", NULL, green_converted, 0},
    {0},
};
