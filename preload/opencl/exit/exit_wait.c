// Counts the launches that have yet to start, and waits a limited time for them.
#include "preload/opencl/exit/exit_wait.h"

#include "preload/opencl/calls/events.h"
#include "preload/opencl/entry/routes.h"
#include "preload/process/exits.h"

#include <unistd.h>

// The limit is for a launch behind a kernel that never ends.
enum { PATIENCE_SECONDS = 5, POLL_MICROSECONDS = 200 };

static atomic_uint unstarted;
static atomic_bool has_host_access, is_forbidden;
static _Atomic pid_t owner; // a forked child has none of the driver's threads

static void drain(void)
{
    // From a signal handler, exit() may have interrupted a call that holds the driver's locks.
    if (call_inside || owner != getpid() || has_host_access || is_forbidden)
        return;
    ISOLATED;
    uint64_t deadline = budget_now() + PATIENCE_SECONDS * UINT64_C(1000000000);
    while (unstarted && !events_may_cancel() && budget_now() < deadline)
        usleep(POLL_MICROSECONDS);
}

void drain_adopt(struct queue *queue)
{
    cl_device_type type = 0;
    DRIVER.clGetDeviceInfo(queue->device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    // Oclgrind claims every type, and starts nothing until the program flushes or waits.
    queue->runs_on_host = (type & ~(cl_device_type)CL_DEVICE_TYPE_DEFAULT) == CL_DEVICE_TYPE_CPU;
}

// Commands that wait for a user event may never run.
bool drain_wants(cl_command_queue queue)
{
    const struct queue *known = queues_find(queue);
    return known && known->runs_on_host && !events_may_cancel();
}

static void CL_CALLBACK on_start(cl_event launch, cl_int status, void *unused)
{
    (void)launch, (void)status, (void)unused;
    unstarted--;
}

void drain_watch(cl_event launch)
{
    owner = getpid();
    endings_before_exit = drain;
    if (unstarted++ == 0)
        has_host_access = false;
    if (DRIVER.clSetEventCallback(launch, CL_RUNNING, on_start, NULL) != CL_SUCCESS)
        unstarted--;
}

void drain_note_host_access(void)
{
    if (atomic_load_explicit(&unstarted, memory_order_relaxed))
        has_host_access = true;
}

void drain_forbid(void)
{
    is_forbidden = true;
}
