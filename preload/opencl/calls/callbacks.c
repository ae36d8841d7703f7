// The trampolines between the driver and the program's callbacks.
#include "preload/opencl/calls/callbacks.h"

#include "preload/opencl/calls/events.h"
#include "preload/opencl/calls/queues.h"
#include "preload/opencl/driver.h"
#include "preload/opencl/wrappers.h"

#include <stdlib.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

struct callback {
    void *function, *data;
    cl_event event;                         // the program's handle, for an event callback
    void (*note_built)(cl_program program); // for a build callback
};

// The thread's state in the call that the callback interrupts, if there is one.
struct interruption {
    bool inside, is_own, is_isolated;
};

static struct interruption interrupt(void)
{
    struct interruption before = {call_inside, call_is_own, isolation_set(true)};
    call_inside = true;
    return before;
}

static void enter(enum trace_callback_kind kind, const void *handle, cl_int status)
{
    EMIT(callback, .kind = kind, .handle = WORD(handle), .status = status);
    call_inside = call_is_own = false;
    isolation_set(false);
}

static void resume(struct interruption before)
{
    call_inside = before.inside;
    call_is_own = before.is_own;
    isolation_set(before.is_isolated);
}

static void leave(const void *handle, struct interruption before)
{
    isolation_set(true);
    EMIT(callback_end, .handle = WORD(handle));
    resume(before);
}

// For a callback that is called exactly once, which frees this.
static struct callback *new_callback(void *function, void *data)
{
    struct callback *callback = function ? malloc(sizeof *callback) : NULL;
    if (callback)
        *callback = (struct callback){.function = function, .data = data};
    return callback;
}

static struct callback take(void *data)
{
    ISOLATED;
    struct callback callback = *(struct callback *)data;
    free(data);
    return callback;
}

// For a callback that may be called any number of times. It is never freed, so equal ones share one
// entry.
static struct callback *lasting_callback(struct callback key)
{
    static lock_t lock;
    static struct lasting {
        struct callback callback;
        UT_hash_handle hh;
    } * table;

    if (!key.function)
        return NULL;
    struct lasting *entry;
    lock_take(&lock);
    HASH_FIND(hh, table, &key, sizeof key, entry);
    if (!entry && (entry = calloc(1, sizeof *entry))) {
        entry->callback = key;
        HASH_ADD(hh, table, callback, sizeof key, entry);
    }
    lock_drop(&lock);
    return entry ? &entry->callback : NULL;
}

static void CL_CALLBACK on_error(const char *text, const void *detail, size_t size, void *data)
{
    if (call_is_own)
        return;
    const struct callback *callback = data;
    struct interruption before = interrupt();
    enter(TRACE_callback_error, NULL, 0);
    ((error_callback *)callback->function)(text, detail, size, callback->data);
    leave(NULL, before);
}

static void CL_CALLBACK on_build(cl_program program, void *data)
{
    const struct callback *callback = data;
    struct interruption before = interrupt();
    callback->note_built(program);
    enter(TRACE_callback_build, program, 0);
    ((program_callback *)callback->function)(program, callback->data);
    leave(program, before);
}

static void CL_CALLBACK on_free(cl_command_queue queue, cl_uint count, void *pointers[], void *data)
{
    const struct callback *callback = data;
    struct interruption before = interrupt();
    queues_note_unknown_completion();
    enter(TRACE_callback_free, queue, 0);
    ((free_callback *)callback->function)(queue, count, pointers, callback->data);
    leave(queue, before);
}

// Returns the function to give the driver, and sets `*data` to go with it.
static void *wrap(struct callback model, void **data, void *trampoline)
{
    model.data = *data;
    struct callback *callback = lasting_callback(model);
    if (!callback)
        return model.function;
    *data = callback;
    return trampoline;
}

void callbacks_wrap_error(error_callback **function, void **data)
{
    *function = wrap((struct callback){.function = *function}, data, on_error);
}

void callbacks_wrap_build(program_callback **function, void **data,
                          void (*note_built)(cl_program program))
{
    *function =
        wrap((struct callback){.function = *function, .note_built = note_built}, data, on_build);
}

void callbacks_wrap_free(free_callback **function, void **data)
{
    *function = wrap((struct callback){.function = *function}, data, on_free);
}

#define DEFINE_DESTRUCTOR(name, type, parameter)                                            \
    static void CL_CALLBACK on_##name(type parameter, void *data)                           \
    {                                                                                       \
        struct callback callback = take(data);                                              \
        struct interruption before = interrupt();                                           \
        queues_note_unknown_completion();                                                   \
        enter(TRACE_callback_destructor, parameter, 0);                                     \
        ((void (*)(type, void *))callback.function)(parameter, callback.data);              \
        leave(parameter, before);                                                           \
    }                                                                                       \
    cl_int wrap_##name(struct call *call, type parameter, void (*pfn_notify)(type, void *), \
                       void *user_data)                                                     \
    {                                                                                       \
        struct callback *callback = new_callback(pfn_notify, user_data);                    \
        if (!callback)                                                                      \
            return record_##name(call, parameter, pfn_notify, user_data);                   \
        if (record_##name(call, parameter, on_##name, callback) != CL_SUCCESS)              \
            free(callback);                                                                 \
        return call->status;                                                                \
    }
DEFINE_DESTRUCTOR(clSetMemObjectDestructorCallback, cl_mem, memobj)
DEFINE_DESTRUCTOR(clSetContextDestructorCallback, cl_context, context)
DEFINE_DESTRUCTOR(clSetProgramReleaseCallback, cl_program, program)

typedef void CL_CALLBACK event_callback(cl_event, cl_int, void *);

static void CL_CALLBACK on_event(cl_event event, cl_int status, void *data)
{
    (void)event;
    struct callback callback = take(data);
    struct interruption before = interrupt();
    if (status <= CL_COMPLETE)
        events_note_completion(callback.event, status);
    enter(TRACE_callback_event, callback.event, status);
    ((event_callback *)callback.function)(callback.event, status, callback.data);
    interrupt();
    events_unhold(callback.event);
    leave(callback.event, before);
}

static void CL_CALLBACK on_held_event(cl_event event, cl_int status, void *handle)
{
    (void)event, (void)status;
    struct interruption before = interrupt();
    events_unhold(handle);
    resume(before);
}

// PoCL keeps an event locked during a callback that comes before completion, so the last hold,
// which releases the launch's own event, must not be dropped there.
static void hold_until_complete(cl_event handle)
{
    events_hold(handle);
    if (DRIVER.clSetEventCallback(handle, CL_COMPLETE, on_held_event, handle) != CL_SUCCESS)
        events_unhold(handle);
}

cl_int wrap_clSetEventCallback(struct call *call, cl_event event, cl_int command_exec_callback_type,
                               event_callback *pfn_notify, void *user_data)
{
    uint64_t arguments[] = {WORD(event), WORD(command_exec_callback_type), WORD(pfn_notify),
                            WORD(user_data)};
    call_record(call, (struct trace_list){arguments, LENGTH(arguments)});
    struct callback *callback = new_callback(pfn_notify, user_data);
    if (!callback)
        return forward_clSetEventCallback(call, event, command_exec_callback_type, pfn_notify,
                                          user_data);
    callback->event = event;
    HOOKS_RUN(host_access_queued);
    cl_event original = events_hold(event);
    cl_event watched = command_exec_callback_type == CL_COMPLETE ? event : original;
    if (watched != event)
        hold_until_complete(event);
    if (forward_clSetEventCallback(call, watched, command_exec_callback_type, on_event, callback) !=
        CL_SUCCESS) {
        events_unhold(event);
        free(callback);
    }
    return call->status;
}
