// Finds each function's handler, and records what all calls have in common.
#include "preload/cuda/entry/dispatch.h"

#include "preload/core/debug.h"
#include "preload/core/isolation.h"
#include "preload/core/peek.h"
#include "preload/core/stacks.h"
#include "preload/core/status.h"
#include "preload/core/stops.h"
#include "preload/cuda/calls/faults.h"
#include "preload/cuda/calls/operations.h"
#include "preload/cuda/streams.h"
#include "preload/frameworks/cupy.h"
#include "preload/frameworks/frameworks.h"
#include "preload/process/lookups.h"
#include "preload/process/session.h"

#include <pthread.h>

// The thread is in the shim or below it, so its calls are not the program's.
static _Thread_local bool is_inside;

static atomic_bool is_loaded, has_calls;

void dispatch_prepare(struct binding *binding)
{
    static const struct handler unknown = {"", cuda_call_record_opaque, NULL, 0};
    static const struct {
        const struct handler *handlers;
        enum handling handling;
    } tables[] = {
        {launch_handlers, HANDLING_FREQUENT},  {compiler_handlers, HANDLING_PLAIN},
        {context_handlers, HANDLING_PLAIN},    {copy_handlers, HANDLING_PLAIN},
        {graph_handlers, HANDLING_PLAIN},      {host_function_handlers, HANDLING_PLAIN},
        {mapping_handlers, HANDLING_PLAIN},    {memory_handlers, HANDLING_PLAIN},
        {module_handlers, HANDLING_PLAIN},     {order_handlers, HANDLING_PLAIN},
        {unfollowed_handlers, HANDLING_PLAIN},
    };
    if (binding->function == TRACE_FUNCTION_cuUnknown)
        binding->handler = &unknown;
    for (size_t i = 0; i < LENGTH(tables) && !binding->handler; i++) {
        if ((binding->handler = handlers_find(tables[i].handlers, binding->name)))
            binding->handling = tables[i].handling;
    }
    if (binding->function == TRACE_FUNCTION_none)
        binding->handling = HANDLING_SILENT;
}

bool dispatch_has_calls(void)
{
    return has_calls;
}

static void load(void)
{
    const char *trouble = driver_load(lookups_find);
    if (trouble)
        cuda_record_missed(trouble);
    is_loaded = !trouble;
    has_calls = true;
}

__attribute__((noinline)) static bool load_once(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    ISOLATED;
    pthread_once(&once, load);
    return is_loaded;
}

// The runtime makes a context only when the driver asks for one, and then calls again.
static bool is_retried(const struct binding *binding, CUresult status)
{
    return binding->is_for_runtime &&
           (status == CUDA_ERROR_NOT_INITIALIZED || status == CUDA_ERROR_INVALID_CONTEXT ||
            status == CUDA_ERROR_CONTEXT_IS_DESTROYED);
}

// CUDA_ERROR_NOT_READY is just the answer to a query, and so is CUDA_ERROR_NOT_FOUND to the
// runtime. Once the driver has shut down at exit, every call fails through no fault of the
// program's.
static bool is_failure(const struct binding *binding, CUresult status)
{
    return status != CUDA_SUCCESS && status != CUDA_ERROR_NOT_READY &&
           status != CUDA_ERROR_DEINITIALIZED &&
           !(binding->is_for_runtime && status == CUDA_ERROR_NOT_FOUND);
}

// Not inlined, so that the room for a sample is not part of every call's frame.
__attribute__((noinline)) static void write_return(const struct cuda_call *call)
{
    uint64_t words[WORDS_FOR(TRACE_MAX_SAMPLE_BYTES)];
    EMIT(returned, .call = call->seq,
         .sample = call->read ? peek(words, call->read, peek_sample_size(call->read_size))
                              : (struct trace_bytes){0});
}

static void conclude(const struct binding *binding, struct cuda_call *call, uint64_t began,
                     uint64_t ended)
{
    ISOLATED;
    if (is_retried(binding, call->status)) {
        if (call->recorded)
            EMIT(failed, .call = call->seq, .status = TRACE_STATUS_REPEATED, .arguments = {0});
        return;
    }
    bool has_failed = is_failure(binding, call->status);
    if (settings.logs_or_times_calls)
        debug_say(DEBUG_CALLS, "<- %s = %d", call->name, call->status);
    if (has_failed || settings.timing)
        cuda_call_record(call);
    if (!call->recorded)
        return;
    if (settings.timing)
        EMIT(timed, .call = call->seq, .begin = began, .duration = ended - began);
    if (has_failed) {
        faults_record(call->status);
        EMIT(failed, .call = call->seq, .status = (int32_t)call->status, .arguments = {0});
        debug_say(DEBUG_WARNINGS, "%s failed with error %d", call->name, call->status);
        if (stops.at_errors)
            dbg_crash_event(call->name, (int)call->status);
    } else if (call->has_return) {
        write_return(call);
    }
}

static void run_step(const struct binding *binding, struct cuda_call *call,
                     void (*step)(struct cuda_call *))
{
    if (step && binding->handling == HANDLING_FREQUENT && !settings.isolates_all_calls) {
        step(call);
    } else if (step) {
        ISOLATED;
        step(call);
    }
}

#define FROM_ARRAY(index) words[index]
#define CALL_REAL() binding->real(WORDS(FROM_ARRAY), real0, real1)

static CUresult record_call(const struct binding *binding, uint64_t words[MAX_WORDS], double real0,
                            double real1)
{
    static const struct handler no_steps;
    const struct handler *handler = binding->handler ? binding->handler : &no_steps;
    struct cuda_call call = {.function = binding->function,
                             .name = binding->name,
                             .handler = handler,
                             .real = binding->real,
                             .words = words,
                             .is_per_thread = binding->is_per_thread};
    if (binding->handling == HANDLING_SILENT) {
        call.status = CALL_REAL();
        run_step(binding, &call, handler->after);
        return call.status;
    }
    session_count_call();
    if (!atomic_load_explicit(&is_loaded, memory_order_acquire) && !load_once())
        return CALL_REAL();
    if (binding->handling != HANDLING_FREQUENT) {
        lookups_adopt();
        frameworks_adopt();
    }
    if (settings.logs_or_times_calls)
        debug_say(DEBUG_CALLS, "-> %s", call.name);
    if (binding->handler) {
        call.site = !recorder_is_on()                        ? NULL
                    : binding->handling == HANDLING_FREQUENT ? stacks_of_launch()
                                                             : stacks_current();
        contexts_find_current(&call);
        cupy_note_call();
    }
    // With no context, only the status tells whether the call counts. --guard changes arguments.
    bool is_late = !call.context && binding->is_for_runtime && !settings.guards &&
                   !(handler->variant & BEFORE_IS_URGENT);
    if (!is_late)
        run_step(binding, &call, handler->before);
    uint64_t began = settings.timing ? budget_now() : 0;
    call.status = CALL_REAL();
    uint64_t ended = settings.timing ? budget_now() : 0;
    if (is_late && is_retried(binding, call.status))
        return call.status;
    if (is_late)
        run_step(binding, &call, handler->before);
    run_step(binding, &call, handler->after);
    streams_leave(&call);
    if (call.captured)
        run_step(binding, &call, operations_note_captured);
    if (call.status != CUDA_SUCCESS || call.has_return || settings.logs_or_times_calls)
        conclude(binding, &call, began, ended);
    return call.status;
}

CUresult dispatch_call(const struct binding *binding, uint64_t words[MAX_WORDS], double real0,
                       double real1)
{
    if (is_inside)
        return CALL_REAL();
    is_inside = true;
    CUresult status = record_call(binding, words, real0, real1);
    status_end_wait();
    is_inside = false;
    return status;
}
