// Functions of the program's that a stream runs. The trace is told when each begins and ends, since
// it may tell the host that earlier commands are complete, or hold back later ones.
#include "preload/core/isolation.h"
#include "preload/cuda/host_copies.h"
#include "preload/cuda/streams.h"

#include <stdlib.h>

struct host_function {
    void *function, *data;
    uint64_t token;
    struct copy_position position;
};

static struct host_function begin(void *data)
{
    ISOLATED;
    struct host_function own = *(struct host_function *)data;
    free(data);
    host_copies_complete(own.position);
    EMIT(callback, .kind = TRACE_callback_host, .handle = own.token);
    return own;
}

static void run_function(void *data)
{
    struct host_function own = begin(data);
    ((CUhostFn)own.function)(own.data);
    EMIT(callback_end, .handle = own.token);
}

static void run_callback(CUstream stream, CUresult status, void *data)
{
    struct host_function own = begin(data);
    ((CUstreamCallback)own.function)(stream, status, own.data);
    EMIT(callback_end, .handle = own.token);
}

// Both calls begin with the stream, the function and its data.
static void enqueue(struct cuda_call *call)
{
    static _Atomic uint64_t count;
    if (!streams_enter(call, ARGUMENT(CUstream, call, 0)))
        return;
    struct host_function *own = call->words[1] && recorder_is_on() ? malloc(sizeof *own) : NULL;
    // No object has such a handle.
    uint64_t token = ++count | UINT64_C(3) << 62;
    EMIT_CALL(call, command, .queue = WORD(call->stream), .kind = TRACE_command_host,
              .objects = {&token, own != NULL});
    if (!own)
        return;
    *own = (struct host_function){ARGUMENT(void *, call, 1), ARGUMENT(void *, call, 2), token,
                                  host_copies_position(call->stream)};
    call->words[1] =
        call->function == TRACE_FUNCTION_cuLaunchHostFunc ? WORD(run_function) : WORD(run_callback);
    call->words[2] = WORD(own);
    *HANDLER_STATE(void *, call) = own;
}

static void enqueued(struct cuda_call *call)
{
    if (call->status != CUDA_SUCCESS)
        free(*HANDLER_STATE(void *, call));
}

const struct handler host_function_handlers[] = {
    {"cuLaunchHostFunc", enqueue, enqueued, BEFORE_IS_URGENT},
    {"cuStreamAddCallback", enqueue, enqueued, BEFORE_IS_URGENT},
    {0},
};
