// Puts a marker behind the unfinished commands, and waits a limited time for it.
#include "preload/opencl/drain.h"

#include "preload/endings.h"
#include "preload/opencl/events.h"
#include "preload/opencl/routes.h"

#include <unistd.h>

// The limit is for a kernel that never ends.
enum { PATIENCE_SECONDS = 5, POLL_MICROSECONDS = 200, MAX_QUEUES = 1024 };

static atomic_uint pending_markers;
static _Atomic pid_t owner; // a forked child has none of the driver's threads

static void CL_CALLBACK on_marker(cl_event marker, cl_int status, void *unused)
{
    (void)marker, (void)status, (void)unused;
    pending_markers--;
}

// Keeping the event would keep the context alive, so a callback tells when it is complete.
static void mark(cl_command_queue queue)
{
    cl_event marker;
    call_is_own = true;
    if (DRIVER.clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker) == CL_SUCCESS) {
        pending_markers++;
        if (DRIVER.clSetEventCallback(marker, CL_COMPLETE, on_marker, NULL) != CL_SUCCESS)
            pending_markers--;
        DRIVER.clReleaseEvent(marker);
        DRIVER.clFlush(queue);
    }
    call_is_own = false;
}

// Commands that wait for a user event may never run.
static bool needs_marker(const struct queue *queue)
{
    return queue->runs_on_host && queue->may_be_busy && !events_may_cancel();
}

void drain_watch(struct queue *queue)
{
    if (needs_marker(queue))
        mark((cl_command_queue)queue->object.handle);
}

struct busy_queues {
    cl_command_queue handles[MAX_QUEUES];
    size_t count;
};

// The reference keeps another thread's release from freeing the queue.
static bool hold_if_busy(struct object *object, const void *data)
{
    struct busy_queues *busy = (struct busy_queues *)data;
    cl_command_queue handle = (cl_command_queue)object->handle;
    if (object->class->kind == TRACE_object_queue && needs_marker((struct queue *)object) &&
        busy->count < MAX_QUEUES && DRIVER.clRetainCommandQueue(handle) == CL_SUCCESS)
        busy->handles[busy->count++] = handle;
    return false;
}

static void drain(void)
{
    // From a signal handler, exit() may have interrupted a call that holds locks.
    if (call_inside || owner != getpid())
        return;
    ISOLATED;
    call_inside = true;
    static struct busy_queues busy;
    registry_sweep(hold_if_busy, &busy);
    for (size_t i = 0; i < busy.count; i++) {
        mark(busy.handles[i]);
        DRIVER.clReleaseCommandQueue(busy.handles[i]);
    }
    uint64_t deadline = budget_now() + PATIENCE_SECONDS * UINT64_C(1000000000);
    while (pending_markers && !events_may_cancel() && budget_now() < deadline)
        usleep(POLL_MICROSECONDS);
    call_inside = false;
}

void drain_adopt(struct queue *queue)
{
    cl_device_type type = 0;
    DRIVER.clGetDeviceInfo(queue->device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    // Oclgrind claims every type, and runs a queue inside the call that flushes it.
    queue->runs_on_host = (type & ~(cl_device_type)CL_DEVICE_TYPE_DEFAULT) == CL_DEVICE_TYPE_CPU;
    if (!queue->runs_on_host)
        return;
    owner = getpid();
    endings_before_exit = drain;
}
