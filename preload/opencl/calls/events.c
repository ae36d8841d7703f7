// Events, waits and polls.
//
// For a sampled launch the program holds the event of the shim's last read, so that whatever waits
// for the launch waits for its samples too. Queries on it are answered from the launch's own event.
#include "preload/opencl/calls/events.h"

#include "preload/core/status.h"
#include "preload/opencl/driver.h"
#include "preload/opencl/wrappers.h"

#include <limits.h>

#define NEVER_POLLED INT_MAX

struct event {
    struct object object;
    cl_command_queue queue; // NULL for a user event
    uint64_t position;
    cl_event original;
    cl_int polled_status;
    bool is_user;
    bool is_unset, is_awaited; // of a user event; it is awaited only while it is unset
};

static atomic_size_t unset_events, awaited_events;
static atomic_bool has_cancelled;

static void describe(struct object *object, bool restated)
{
    const struct event *event = (const struct event *)object;
    // A command's event is told by the call's `returned`.
    if (restated || !event->queue)
        EMIT(object, OBJECT_FIELDS(object, restated),
             .kind = event->is_user ? TRACE_object_user_event : TRACE_object_event);
    if (restated && event->is_awaited)
        EMIT(awaited, .handle = WORD(object->handle));
}

static void clear(struct object *object)
{
    const struct event *event = (const struct event *)object;
    if (event->is_unset) {
        unset_events--;
        awaited_events -= event->is_awaited;
    }
    if (event->original)
        DRIVER.clReleaseEvent(event->original);
}

static const struct object_class event_class = {
    .kind = TRACE_object_event, .describe = describe, .clear = clear};

static struct event *new_event(const struct call *call, cl_event handle)
{
    struct event *event = registry_new(&event_class, sizeof *event, handle, call->site);
    if (event)
        event->polled_status = NEVER_POLLED;
    return event;
}

static struct event *lock_event(cl_event handle)
{
    return registry_lock(handle, TRACE_object_event);
}

// What is known of the event; zeros if nothing is.
static struct event copy_of(cl_event handle)
{
    struct event *event = lock_event(handle), copy = {0};
    if (event) {
        copy = *event;
        registry_unlock(&event->object);
    }
    return copy;
}

static cl_event original_of(cl_event handle)
{
    cl_event original = copy_of(handle).original;
    return original ? original : handle;
}

void events_add(const struct call *call, cl_event handle, const struct command *command)
{
    struct event *event = new_event(call, handle);
    if (!event)
        return;
    event->queue = command->queue;
    event->position = command->position;
    event->original = command->original;
    registry_add(&event->object);
}

void events_note_completion(cl_event handle, cl_int status)
{
    struct event event = copy_of(handle);
    queues_note_completion(&(struct completion){.queue = status == CL_COMPLETE ? event.queue : NULL,
                                                .position = event.position,
                                                .event = handle});
}

cl_event events_hold(cl_event handle)
{
    struct event *event = lock_event(handle);
    if (!event)
        return handle;
    event->object.holds++;
    cl_event original = event->original ? event->original : handle;
    registry_unlock(&event->object);
    return original;
}

void events_unhold(cl_event handle)
{
    struct event *event = lock_event(handle);
    if (event) {
        event->object.holds -= event->object.holds > 0;
        registry_unlock_and_collect(&event->object);
    }
}

void events_note_waits(struct trace_list waits)
{
    for (uint32_t i = 0; i < waits.count && unset_events; i++) {
        struct event *event = lock_event(((const cl_event *)waits.items)[i]);
        if (!event)
            continue;
        awaited_events += event->is_unset && !event->is_awaited;
        event->is_awaited = event->is_unset;
        registry_unlock(&event->object);
    }
}

bool events_may_cancel(void)
{
    return awaited_events > 0;
}

bool events_have_cancelled(void)
{
    return has_cancelled;
}

// Returns whether a command waits for the user event.
static bool mark_set(cl_event handle)
{
    struct event *event = lock_event(handle);
    if (!event)
        return false;
    bool was_awaited = event->is_awaited;
    unset_events -= event->is_unset;
    event->is_unset = event->is_awaited = false;
    registry_unlock(&event->object);
    return was_awaited;
}

cl_event wrap_clCreateUserEvent(struct call *call, cl_context context, cl_int *errcode_ret)
{
    cl_event handle = record_clCreateUserEvent(call, context, errcode_ret);
    struct event *event = new_event(call, handle);
    if (event) {
        event->is_user = event->is_unset = true;
        unset_events++;
    }
    objects_add(call, event);
    return handle;
}

cl_event wrap_clCreateEventFromGLsyncKHR(struct call *call, cl_context context, cl_GLsync sync,
                                         cl_int *errcode_ret)
{
    cl_event handle = record_clCreateEventFromGLsyncKHR(call, context, sync, errcode_ret);
    objects_add(call, new_event(call, handle));
    return handle;
}

cl_event wrap_clCreateEventFromEGLSyncKHR(struct call *call, cl_context context, CLeglSyncKHR sync,
                                          CLeglDisplayKHR display, cl_int *errcode_ret)
{
    cl_event handle = record_clCreateEventFromEGLSyncKHR(call, context, sync, display, errcode_ret);
    objects_add(call, new_event(call, handle));
    return handle;
}

cl_int wrap_clSetUserEventStatus(struct call *call, cl_event event, cl_int execution_status)
{
    EMIT_CALL(call, signal, .event = WORD(event), .status = execution_status);
    // Before the driver, after which another thread may release the event.
    bool was_awaited = execution_status <= CL_COMPLETE && mark_set(event);
    if (execution_status < CL_COMPLETE)
        has_cancelled = true;
    forward_clSetUserEventStatus(call, event, execution_status);
    awaited_events -= was_awaited;
    return call->status;
}

cl_int wrap_clWaitForEvents(struct call *call, cl_uint num_events, const cl_event *event_list)
{
    EMIT_CALL(call, wait, .waits = list_of(event_list, num_events));
    status_begin_wait();
    struct event first = num_events && event_list ? copy_of(event_list[0]) : (struct event){0};
    struct queue *queue = first.queue ? queues_find(first.queue) : NULL;
    if (queue && queue_is_in_order(queue))
        HOOKS_RUN(wait_begins, queue, first.position + 1);
    forward_clWaitForEvents(call, num_events, event_list);
    status_end_wait();
    if (call->status == CL_SUCCESS) {
        for (cl_uint i = 0; event_list && i < num_events; i++)
            events_note_completion(event_list[i], CL_COMPLETE);
    } else {
        queues_note_unknown_completion();
    }
    call->has_return = true;
    return call->status;
}

// The launch's own status, but not complete before its samples are.
static cl_int status_of_both(cl_event original, cl_int samples_status)
{
    cl_int status = samples_status;
    DRIVER.clGetEventInfo(original, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                          NULL);
    if (samples_status > CL_COMPLETE)
        return status > CL_COMPLETE ? status : CL_RUNNING;
    return status < 0 ? status : samples_status;
}

// Programs poll in tight loops, so only a changed status is recorded. Returns whether this one is.
static bool remember_poll(cl_event handle, cl_int status)
{
    struct event *event = lock_event(handle);
    if (!event)
        return true;
    bool is_news = event->polled_status != status;
    event->polled_status = status;
    registry_unlock(&event->object);
    return is_news;
}

static cl_int poll_status(struct call *call, cl_event handle, size_t size, cl_int *status,
                          size_t *size_ret)
{
    uint64_t words[] = {WORD(handle), CL_EVENT_COMMAND_EXECUTION_STATUS, size, WORD(status),
                        WORD(size_ret)};
    struct trace_list arguments = {words, LENGTH(words)};
    struct event event = copy_of(handle);
    if (!event.object.handle) // the driver may crash on it
        call_record(call, arguments);
    if (forward_clGetEventInfo(call, handle, CL_EVENT_COMMAND_EXECUTION_STATUS, size, status,
                               size_ret) != CL_SUCCESS)
        return call->status;
    if (event.original)
        *status = status_of_both(event.original, *status);
    if (remember_poll(handle, *status)) {
        call_record(call, arguments);
        if (*status <= CL_COMPLETE)
            events_note_completion(handle, *status);
        EMIT(polled, .event = WORD(handle), .status = *status);
    }
    return CL_SUCCESS;
}

cl_int wrap_clGetEventInfo(struct call *call, cl_event event, cl_event_info param_name,
                           size_t param_value_size, void *param_value, size_t *param_value_size_ret)
{
    if (param_name == CL_EVENT_COMMAND_EXECUTION_STATUS && param_value)
        return poll_status(call, event, param_value_size, param_value, param_value_size_ret);
    uint64_t words[] = {WORD(event), param_name, param_value_size, WORD(param_value),
                        WORD(param_value_size_ret)};
    call_record(call, (struct trace_list){words, LENGTH(words)});
    forward_clGetEventInfo(call, param_name == CL_EVENT_COMMAND_TYPE ? original_of(event) : event,
                           param_name, param_value_size, param_value, param_value_size_ret);
    if (param_name == CL_EVENT_COMMAND_QUEUE || param_name == CL_EVENT_CONTEXT)
        objects_note_lent(call, param_value_size, param_value);
    return call->status;
}

cl_int wrap_clGetEventProfilingInfo(struct call *call, cl_event event, cl_profiling_info param_name,
                                    size_t param_value_size, void *param_value,
                                    size_t *param_value_size_ret)
{
    uint64_t words[] = {WORD(event), param_name, param_value_size, WORD(param_value),
                        WORD(param_value_size_ret)};
    call_record(call, (struct trace_list){words, LENGTH(words)});
    // If this query succeeds, the program knows that the launch is complete, and its samples must
    // be complete by then. So the event of the last read is asked first.
    cl_event original = original_of(event);
    if (original != event &&
        forward_clGetEventProfilingInfo(call, event, param_name, param_value_size, param_value,
                                        param_value_size_ret) != CL_SUCCESS)
        return call->status;
    if (forward_clGetEventProfilingInfo(call, original, param_name, param_value_size, param_value,
                                        param_value_size_ret) == CL_SUCCESS)
        HOOKS_RUN(times_given);
    return call->status;
}
