// How an OpenMP runtime comes to call the shim.
#include "preload/openmp/tool.h"

#include "preload/core/sites.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

// libomp starts over in a forked child, and tells of that, before the recorder knows of the fork.
static _Thread_local bool is_forking;

static void begin_fork(void)
{
    is_forking = true;
}

static void end_fork(void)
{
    is_forking = false;
}

bool openmp_enter(const void *site)
{
    if (is_forking)
        return false;
    recorder_count_call();
    if (recorder_is_on() && site)
        sites_find(site);
    return recorder_is_on();
}

void openmp_write(enum trace_function function, const void *site, struct trace_list arguments)
{
    int saved_errno = errno;
    if (openmp_enter(site))
        EMIT(call, .function = function, .site = WORD(site), .arguments = arguments);
    errno = saved_errno;
}

void *openmp_open_library_at(const void *address)
{
    Dl_info info;
    return dladdr(address, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

static int initialize(ompt_function_lookup_t lookup, int host_device, ompt_data_t *data)
{
    (void)host_device;
    data->ptr = lookup;
    ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");
    if (set) {
        pthread_atfork(begin_fork, end_fork, end_fork);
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

// A runtime serves one tool, and the program's own comes first.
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
    recorder_count_call();
    EMIT(missed, .reason = "the program has an OMPT tool of its own");
    return theirs;
}
