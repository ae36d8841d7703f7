// How the driver comes to call the shim, and how the shim gives CUPTI up to another tool.
#include "preload/core/isolation.h"
#include "preload/core/libraries.h"
#include "preload/cuda/activity.h"
#include "preload/cuda/call.h"
#include "preload/cuda/callbacks.h"
#include "preload/cuda/sampling.h"
#include "preload/process/environment.h"
#include "preload/process/session.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define VARIABLE "CUDA_INJECTION64_PATH"

static atomic_bool is_subscribed;
static pid_t injected_process;

// A forked child has none of the threads that CUPTI would wait for.
static void finish(void)
{
    if (getpid() != injected_process)
        return;
    sampling_collect(true);
    activity_flush();
}

// The driver calls this from cuInit, in the library that the variable names.
EXPORT int InitializeInjection(void);
int InitializeInjection(void)
{
    ISOLATED;
    session_update();
    const char *trouble = driver_load();
    if (!trouble)
        trouble = callbacks_subscribe();
    if (trouble)
        cuda_record_missed(trouble);
    is_subscribed = !trouble;
    injected_process = getpid();
    atexit(finish);
    return 1;
}

static void tell_of_other_tool(void)
{
    if (dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD))
        cuda_record_missed("another tool is named in " VARIABLE);
}

__attribute__((constructor)) static void offer_injection(void)
{
    ISOLATED;
    const char *other = getenv(VARIABLE);
    if (!other || !*other)
        environment_set(VARIABLE, libraries_shim_path());
    else if (strcmp(basename(other), basename(libraries_shim_path())) != 0)
        atexit(tell_of_other_tool);
}

// CUPTI accepts only one subscriber, and the program's own takes precedence. Under --guard the shim
// stays, since a padded allocation can be freed only with its help. Returns CUPTI's own function.
static void *give_up_cupti(const char *name)
{
    if (!settings.guards && atomic_exchange(&is_subscribed, false)) {
        sampling_collect(true);
        callbacks_unsubscribe();
        cuda_record_missed("the program took CUPTI for itself, as a profiler does");
    }
    return driver_find_in_cupti(name);
}

// Under other names in C, so that they need not match the headers of any one version.
#define INTERPOSE(name)                                                                  \
    EXPORT CUptiResult before_##name(void *a, void *b, void *c, void *d) __asm__(#name); \
    CUptiResult before_##name(void *a, void *b, void *c, void *d)                        \
    {                                                                                    \
        CUptiResult (*next)(void *, void *, void *, void *) = give_up_cupti(#name);      \
        return next ? next(a, b, c, d) : CUPTI_ERROR_NOT_INITIALIZED;                    \
    }
INTERPOSE(cuptiSubscribe)
INTERPOSE(cuptiSubscribe_v2)
INTERPOSE(cuptiActivityRegisterCallbacks)
