// Logs and times calls, dumps the dispatch tables, and stops at failures.
#include "preload/opencl/entry/diagnostics.h"

#include "preload/core/debug.h"
#include "preload/core/stops.h"
#include "preload/opencl/driver.h"
#include "preload/opencl/entry/dispatch.h"
#include "preload/opencl/entry/failures.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MAX_PARAMETERS = 17, MAX_PLATFORMS = 64 };

static const struct signature {
    const char *name;
    struct parameter {
        const char *name, *kind;
    } parameters[MAX_PARAMETERS];
} signatures[] = {
#define PARAMETER(kind, name, ...) {#name, #kind},
#define SIGNATURE(name, ...) [TRACE_FUNCTION_##name] = {#name, {__VA_ARGS__{0}}},
    OPENCL_FUNCTIONS(SIGNATURE, PARAMETER)};

static const char *status_name(cl_int status)
{
    static const struct {
        cl_int status;
        const char *name;
    } names[] = {{CL_SUCCESS, "CL_SUCCESS"},
#define STATUS(status, name) {status, name},
                 OPENCL_STATUSES(STATUS)};
    for (size_t i = 0; i < LENGTH(names); i++) {
        if (names[i].status == status)
            return names[i].name;
    }
    return "an unknown status";
}

void diagnostics_before(const struct call *call, struct trace_list arguments)
{
    HOOKS_RUN(call_begins, call);
    if (!debug_wants(DEBUG_CALLS))
        return;
    const struct signature *signature = &signatures[call->function];
    const uint64_t *words = arguments.items;
    char text[MAX_PARAMETERS * 64] = "", *end = text;
    for (size_t i = 0; i < arguments.count; i++) {
        const struct parameter *parameter = &signature->parameters[i];
        bool is_number = strcmp(parameter->kind, "NUMBER") == 0;
        end += sprintf(end, is_number ? "%s%.32s=%" PRId64 : "%s%.32s=%#" PRIx64, i ? ", " : "",
                       parameter->name, words[i]);
    }
    debug_say(DEBUG_CALLS, "-> %s(%s)", signature->name, text);
}

static void say_dispatch(const char *line)
{
    debug_say(DEBUG_DISPATCH, "%s", line);
}

// After the program's first call, by when the loader has found its platforms.
static void dump_once(void)
{
    static atomic_bool dumped;
    if (atomic_exchange(&dumped, true))
        return;
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    DRIVER.clGetPlatformIDs(MAX_PLATFORMS, platforms, &count);
    for (cl_uint i = 0; i < count && i < MAX_PLATFORMS; i++)
        dispatch_describe(&DRIVER, platforms[i], i, say_dispatch);
}

void diagnostics_after(struct call *call, struct trace_list arguments, struct trace_list waits,
                       uint64_t result)
{
    const char *name = signatures[call->function].name, *status = status_name(call->status);
    if (result && result != WORD(call->status))
        debug_say(DEBUG_CALLS, "<- %s = %#" PRIx64 ", %s", name, result, status);
    else
        debug_say(DEBUG_CALLS, "<- %s = %s", name, status);
    if (call->status != CL_SUCCESS) {
        failures_record(call, arguments, waits);
        debug_say(DEBUG_WARNINGS, "%s failed with %s (%d)", name, status, call->status);
        // Programs make queries that they expect to fail. `check` reports those only as notes, so
        // they are no place to stop.
        bool is_question =
            strncmp(name, "clGet", strlen("clGet")) == 0 || call->status == CL_DEVICE_NOT_FOUND;
        if (stops.at_errors && !is_question)
            dbg_crash_event(name, call->status);
    }
    if (call->began) {
        call_record(call, arguments);
        EMIT(timed, .call = call->seq, .begin = call->began, .duration = call->duration);
    }
    if (debug_wants(DEBUG_DISPATCH))
        dump_once();
}
