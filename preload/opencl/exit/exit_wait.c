// Counts the launches that have yet to start, and waits a limited time for them.
#include "preload/opencl/exit/exit_wait.h"

#include "preload/opencl/calls/events.h"
#include "preload/opencl/calls/launches.h"
#include "preload/opencl/driver.h"
#include "preload/process/exits.h"

#include <unistd.h>

// The limit is for a launch behind a kernel that never ends.
enum { TIMEOUT_SECONDS = 5, POLL_MICROSECONDS = 200 };

static unsigned slot; // a queue's state is not NULL if its device is the host's processor
static atomic_uint unstarted;

// Waiting would give queued work the time to touch the program's memory after main() has returned.
// So there is no wait if such work is queued behind a watched launch, or if any launch may be such
// work because a buffer uses the program's memory.
static atomic_bool has_host_access, shares_host_memory;

static _Atomic pid_t owner; // a forked child has none of the driver's threads

static void wait_for_starts(void)
{
    // From a signal handler, exit() may have interrupted a call that holds the driver's locks.
    if (call_inside || owner != getpid() || has_host_access || shares_host_memory)
        return;
    ISOLATED;
    uint64_t deadline = budget_now() + TIMEOUT_SECONDS * UINT64_C(1000000000);
    while (unstarted && !events_may_cancel() && budget_now() < deadline)
        usleep(POLL_MICROSECONDS);
}

static void note_device(struct queue *queue)
{
    cl_device_type type = 0;
    DRIVER.clGetDeviceInfo(queue->device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    // Oclgrind claims every type, and starts nothing until the program flushes or waits.
    if ((type & ~(cl_device_type)CL_DEVICE_TYPE_DEFAULT) == CL_DEVICE_TYPE_CPU)
        queue->feature_state[slot] = queue;
}

static void CL_CALLBACK on_start(cl_event launch, cl_int status, void *unused)
{
    (void)launch, (void)status, (void)unused;
    unstarted--;
}

static void watch_start(cl_event launch)
{
    // A cancelled launch never starts, and PoCL 7 aborts if a callback for that is left over. This
    // is asked after the enqueue, since the launch itself may be the first to wait for a user
    // event.
    if (events_may_cancel() || events_have_cancelled())
        return;
    owner = getpid();
    exits_first_handler = wait_for_starts;
    if (unstarted++ == 0)
        has_host_access = false;
    if (DRIVER.clSetEventCallback(launch, CL_RUNNING, on_start, NULL) != CL_SUCCESS)
        unstarted--;
}

static void choose_launch(struct launch *launch)
{
    const struct queue *queue = queues_find(launch->command.queue);
    if (queue && queue->feature_state[slot] && !events_may_cancel())
        launch->watch_event = watch_start;
}

static void note_host_access(void)
{
    if (atomic_load_explicit(&unstarted, memory_order_relaxed))
        has_host_access = true;
}

static void note_shared_memory(void)
{
    shares_host_memory = true;
}

void exit_wait_attach(void)
{
    slot = queues_reserve_slot();
    HOOKS_ADD(queue_created, note_device);
    HOOKS_ADD(early_launch, choose_launch);
    HOOKS_ADD(host_access_queued, note_host_access);
    HOOKS_ADD(host_memory_shared, note_shared_memory);
}
