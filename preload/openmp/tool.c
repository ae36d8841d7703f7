// How an OpenMP runtime comes to call the shim.
#include "preload/openmp/tool.h"
#include "preload/process/session.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

static int initialize(ompt_function_lookup_t lookup, int host_device, ompt_data_t *data)
{
    (void)host_device;
    data->ptr = lookup;
    ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");
    if (set) {
        openmp_watch_forks();
        host_start(set);
        offload_start(set);
    }
    return set != NULL;
}

static void finalize(ompt_data_t *data)
{
    int saved_errno = errno;
    pauses_watch(data->ptr);
    errno = saved_errno;
}

// Without Archer, the tool that libomp loads for it, ThreadSanitizer reports races that are none.
static bool needs_archer(void)
{
    return dlsym(RTLD_DEFAULT, "__tsan_init");
}

bool openmp_awaits_other_tool(void)
{
    const char *named = getenv("OMP_TOOL_LIBRARIES");
    return (named && *named) || needs_archer();
}

// A runtime accepts only one tool, and the program's own takes precedence.
EXPORT ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime)
{
    static ompt_start_tool_result_t ours = {initialize, finalize, {0}};
    __typeof__(ompt_start_tool) *next = dlsym(RTLD_NEXT, "ompt_start_tool");
    ompt_start_tool_result_t *theirs = next ? next(version, runtime) : NULL;
    if (!theirs && !openmp_awaits_other_tool())
        return &ours;
    // With the options that Archer asks for, the sanitizer fails where LTTng ends its threads.
    if (needs_archer())
        return theirs;
    session_count_call();
    EMIT(missed, .reason = "the program has an OMPT tool of its own");
    return theirs;
}
