// The features of the OpenCL shim. Each attaches itself to calls/hooks.h if the settings ask for
// it.
#include "preload/opencl/calls/call.h"
#include "preload/opencl/exit/exit_wait.h"
#include "preload/opencl/guard/guard.h"
#include "preload/opencl/sampling/captures.h"
#include "preload/opencl/sampling/host_samples.h"
#include "preload/opencl/sampling/launch_plan.h"
#include "preload/opencl/timing/profiling.h"
#include "preload/opencl/watch/host_watch.h"
#include "preload/process/session.h"

// Where two features use one hook, they run in this order.
static void attach_features(void)
{
    exit_wait_attach();
    host_watch_attach();
    host_samples_attach();
    launch_plan_attach();
    guard_attach();
    captures_attach();
    profiling_attach();
    hooks.allows_short_calls = !hooks.wraps_driver && !settings.isolates_all_calls;
}

AT_FIRST_CALL(attach_features);
