// Turns CUPTI's callbacks into calls. A call of CUDA's runtime, such as cudaMemcpy, makes calls of
// the driver, and CUPTI reports both. The trace takes the function's name from the former, and what
// was done from the latter.
#include "preload/cuda/callbacks.h"
#include "preload/core/debug.h"
#include "preload/core/isolation.h"
#include "preload/core/peek.h"
#include "preload/core/stacks.h"
#include "preload/core/stops.h"

#include "preload/cuda/activity.h"
#include "preload/cuda/sampling.h"
#include "preload/cuda/streams.h"
#include "preload/process/session.h"

#include <string.h>

enum { DRIVER, RUNTIME, DOMAINS, MAX_ID = 2048 };

static const struct callback {
    unsigned domain, id;
    enum trace_function function;
    bool is_per_thread;
    const char *name;
} callbacks[] = {
#define CALLBACK(domain, id, function, name, is_per_thread) \
    {domain, id, function, is_per_thread, name},
    CUDA_CALLBACKS(CALLBACK)};

static struct route {
    const struct callback *callback;
    const struct handler *handler;
} routes[DOMAINS][MAX_ID];

static CUpti_SubscriberHandle subscriber;

static _Thread_local struct {
    bool is_busy; // the calls that come now are the shim's own
    unsigned depths[DOMAINS];
    struct cuda_call calls[DOMAINS];
    bool has_driver_event;  // a driver's call was recorded under the runtime's name
    CUresult driver_status; // the status of that call
} state;

// CUDA_ERROR_NOT_READY is just the answer to a query. And once the runtime has shut down at exit,
// every call fails through no fault of the program's.
static bool is_failure(CUresult status)
{
    return status != CUDA_SUCCESS && status != CUDA_ERROR_NOT_READY &&
           status != CUDA_ERROR_DEINITIALIZED;
}

// Not inlined, so that the room for a sample is not part of every callback's frame.
__attribute__((noinline)) static void write_return(const struct cuda_call *call)
{
    uint64_t words[WORDS_FOR(TRACE_MAX_SAMPLE_BYTES)];
    EMIT(returned, .call = call->seq,
         .sample = call->read ? peek(words, call->read, peek_sample_size(call->read_size))
                              : (struct trace_bytes){0});
}

static void conclude(struct cuda_call *call, const char *name, uint64_t ended)
{
    if (settings.logs_or_times_calls)
        debug_say(DEBUG_CALLS, "<- %s = %d", name, call->status);
    if (is_failure(call->status) || settings.timing)
        cuda_call_record(call);
    if (!call->recorded)
        return;
    if (settings.timing)
        EMIT(timed, .call = call->seq, .begin = call->began, .duration = ended - call->began);
    if (is_failure(call->status)) {
        EMIT(failed, .call = call->seq, .status = (int32_t)call->status, .arguments = {0});
        debug_say(DEBUG_WARNINGS, "%s failed with error %d", name, call->status);
        if (stops.at_errors)
            dbg_crash_event(name, (int)call->status);
    } else if (call->has_return) {
        write_return(call);
    }
}

static void enter(unsigned domain, const struct route *route, const CUpti_CallbackData *data)
{
    bool is_inner = domain == DRIVER && state.depths[RUNTIME];
    if (is_inner && !route->handler)
        return;
    if (!is_inner || state.has_driver_event)
        session_count_call();
    if (settings.logs_or_times_calls)
        debug_say(DEBUG_CALLS, "-> %s", data->functionName);
    struct cuda_call *call = &state.calls[domain];
    *call = (struct cuda_call){
        .function = is_inner ? state.calls[RUNTIME].function : route->callback->function,
        .site = route->handler && recorder_is_on() ? stacks_current() : NULL,
        .name = route->callback->name,
        .handler = route->handler,
        .parameters = (void *)data->functionParams,
        .context = data->context,
        .is_per_thread = route->callback->is_per_thread,
        .correlation = data->correlationId,
    };
    if (domain == RUNTIME) {
        state.has_driver_event = false;
        state.driver_status = CUDA_SUCCESS;
    }
    if (route->handler && route->handler->before)
        route->handler->before(call);
    if (settings.timing)
        call->began = budget_now();
}

static void leave(unsigned domain, const struct route *route, const CUpti_CallbackData *data)
{
    bool is_inner = domain == DRIVER && state.depths[RUNTIME];
    if (is_inner && !route->handler)
        return;
    uint64_t ended = settings.timing ? budget_now() : 0;
    struct cuda_call *call = &state.calls[domain];
    call->status = *(const CUresult *)data->functionReturnValue;
    call->context = data->context;
    if (route->handler && route->handler->after)
        route->handler->after(call);
    streams_leave(call);
    if (is_inner && !call->recorded)
        return;
    if (domain == RUNTIME && state.has_driver_event &&
        (!is_failure(call->status) || is_failure(state.driver_status)))
        return;
    conclude(call, data->functionName, ended);
    state.has_driver_event = true;
    state.driver_status = call->status;
}

static void on_callback(void *unused, CUpti_CallbackDomain cupti_domain, CUpti_CallbackId id,
                        const void *details)
{
    (void)unused;
    if (state.is_busy)
        return;
    ISOLATED;
    state.is_busy = true;
    const CUpti_CallbackData *data = details;
    unsigned domain = cupti_domain == CUPTI_CB_DOMAIN_RUNTIME_API;
    if (cupti_domain == CUPTI_CB_DOMAIN_RESOURCE) {
        CUcontext context = ((const CUpti_ResourceData *)details)->context;
        sampling_end_context(context);
        // The runtime destroys its context at exit too, and what is left then has leaked.
        contexts_end(context, state.depths[DRIVER] && state.calls[DRIVER].handler);
    } else if (id >= MAX_ID || !routes[domain][id].callback) {
        // The shim has not enabled this callback.
    } else if (data->callbackSite == CUPTI_API_ENTER) {
        if (state.depths[domain]++ == 0)
            enter(domain, &routes[domain][id], data);
    } else if (state.depths[domain] && --state.depths[domain] == 0) {
        leave(domain, &routes[domain][id], data);
    }
    state.is_busy = false;
}

// A name that ends in '*' stands for all that begin so.
static const struct handler *find_handler(const char *name)
{
    const struct handler *const tables[] = {allocation_handlers, copy_handlers,
                                            launch_handlers,     module_handlers,
                                            order_handlers,      unfollowed_handlers};
    for (size_t i = 0; i < LENGTH(tables); i++) {
        for (const struct handler *handler = tables[i]; handler->name; handler++) {
            size_t length = strcspn(handler->name, "*");
            if (strncmp(name, handler->name, length + !handler->name[length]) == 0)
                return handler;
        }
    }
    return NULL;
}

// Whether to do without a function's callbacks, which cost some 100 ns each. Left out are the
// queries that programs make all the time, the runtime's launches, of which the driver's call tells
// all, and the runtime's registration functions, which return no status.
static bool is_left_out(const char *name)
{
    static const char *const parts[] = {"Get",
                                        "PeekAt",
                                        "IsCapturing",
                                        "Occupancy",
                                        "ThreadExchange",
                                        "cuInit",
                                        "CtxSetCurrent",
                                        "CtxPush",
                                        "CtxPop",
                                        "cudaLaunchKernel",
                                        "__cuda",
                                        "cudaCreateChannel",
                                        "cudaLaunchCooperative"};
    for (size_t i = 0; i < LENGTH(parts); i++) {
        if (strstr(name, parts[i]))
            return true;
    }
    return false;
}

const char *callbacks_subscribe(void)
{
    static const CUpti_CallbackDomain domains[] = {CUPTI_CB_DOMAIN_DRIVER_API,
                                                   CUPTI_CB_DOMAIN_RUNTIME_API};
    CUptiResult result = cuda.cuptiSubscribe(&subscriber, on_callback, NULL);
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        return "another tool holds CUPTI";
    if (result != CUPTI_SUCCESS) {
        const char *text = "CUPTI failed";
        cuda.cuptiGetResultString(result, &text);
        return text;
    }
    for (const struct callback *each = callbacks; each < callbacks + LENGTH(callbacks); each++) {
        const struct handler *handler = each->domain == DRIVER ? find_handler(each->name) : NULL;
        if (each->id >= MAX_ID || (!handler && is_left_out(each->name)))
            continue;
        routes[each->domain][each->id] = (struct route){each, handler};
        cuda.cuptiEnableCallback(1, subscriber, domains[each->domain], each->id);
    }
    cuda.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                             CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
    if (settings.timing)
        activity_start();
    return NULL;
}

void callbacks_unsubscribe(void)
{
    activity_stop();
    cuda.cuptiUnsubscribe(subscriber);
}
