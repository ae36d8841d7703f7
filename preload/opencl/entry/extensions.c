// Functions that the program finds by address query. Each gets a thunk, which leads to its wrapper
// if the shim follows it, and otherwise records its name and passes the call on.
#include "preload/core/debug.h"
#include "preload/core/settings.h"
#include "preload/opencl/calls/command_buffers.h"
#include "preload/opencl/calls/kernels.h"
#include "preload/opencl/calls/queues.h"
#include "preload/opencl/entry/revisions.h"
#include "preload/opencl/entry/routes.h"
#include "preload/opencl/wrappers.h"

#include <string.h>

// clang-format off
#define SIXTEEN(T, high) T(high##0) T(high##1) T(high##2) T(high##3) T(high##4) T(high##5) \
    T(high##6) T(high##7) T(high##8) T(high##9) T(high##a) T(high##b) T(high##c) T(high##d) \
    T(high##e) T(high##f)
#define THUNKS(T) SIXTEEN(T, 0x0) SIXTEEN(T, 0x1) SIXTEEN(T, 0x2) SIXTEEN(T, 0x3) \
    SIXTEEN(T, 0x4) SIXTEEN(T, 0x5) SIXTEEN(T, 0x6) SIXTEEN(T, 0x7)
// clang-format on
#define ARGUMENT(index) word##index
#define ELEMENT(index) words[index]

// Later words lie on the stack, where they may be the caller's own data and no argument at all.
enum { RECORDED_WORDS = 6, THUNK_COUNT = 128 };

typedef uintptr_t entry_function(const struct extension *extension, const void *site,
                                 EXTENSION_EACH_WORD(EXTENSION_PARAMETER));

static struct extension extensions[THUNK_COUNT];
static lock_t lock;

static uintptr_t call_unknown(const struct extension *extension, const void *site,
                              const uintptr_t *words)
{
    SCOPED_CALL(call);
    call_enter(&call, TRACE_FUNCTION_extension, site, NULL, false);
    EMIT_CALL(&call, extension, .name = extension->name, .arguments = {words, RECORDED_WORDS});
    debug_say(DEBUG_CALLS, "-> %s(...)", extension->name);
    call_start_clock(&call);
    bool was_isolated = call_enter_driver(&call);
    uintptr_t result = extension->function(EXTENSION_EACH_WORD(ELEMENT));
    call_leave_driver(&call, was_isolated);
    call_stop_clock(&call);
    debug_say(DEBUG_CALLS, "<- %s = %#jx", extension->name, (uintmax_t)result);
    if (strncmp(extension->name, "clGet", strlen("clGet")) != 0) {
        kernels_forget_arguments((const void *)words[0]);
        command_buffers_forget((const void *)words[0]);
        queues_note_unknown_completion();
    }
    call.returned.result = result;
    call.has_return = true;
    call_leave(&call);
    return result;
}

__attribute__((noinline)) static uintptr_t call_extension(const struct extension *extension,
                                                          const void *site, const uintptr_t *words)
{
    if (call_inside)
        return extension->function(EXTENSION_EACH_WORD(ELEMENT));
    if (!extension->enter)
        return call_unknown(extension, site, words);
    unsigned missing = extension->missing_word;
#define WIDENED(index)                                 \
    (!missing || (index) + 1 <= missing ? words[index] \
     : (index) == missing               ? 0            \
                                        : words[(index) - ((index) > 0)])
    return ((entry_function *)extension->enter)(extension, site, EXTENSION_EACH_WORD(WIDENED));
}

#define DEFINE_THUNK(index)                                                    \
    static uintptr_t thunk_##index(EXTENSION_EACH_WORD(EXTENSION_PARAMETER))   \
    {                                                                          \
        return call_extension(&extensions[index], __builtin_return_address(0), \
                              (uintptr_t[]){EXTENSION_EACH_WORD(ARGUMENT)});   \
    }
THUNKS(DEFINE_THUNK)

#define LIST_THUNK(index) thunk_##index,
static extension_function *const thunks[THUNK_COUNT] = {THUNKS(LIST_THUNK)};

static void *thunk_for(const struct call *call, cl_platform_id platform, const char *name,
                       void *function)
{
    void *core = function ? routes_wrapper_of(name, function) : NULL;
    if (!function || core)
        return core;
    // SYCL's runtime has asked the driver for this one. The analysis needs its values.
    if (strcmp(name, "clSetProgramSpecializationConstant") == 0)
        return routes_exported.clSetProgramSpecializationConstant;
    struct extension found = {.function = function, .name = name, .platform = platform};
    revisions_choose_entry(&found);
    lock_take(&lock);
    size_t i = 0;
    while (i < THUNK_COUNT && extensions[i].function &&
           (extensions[i].function != function || extensions[i].enter != found.enter))
        i++;
    if (i < THUNK_COUNT && !extensions[i].function && (found.name = strdup(name)))
        extensions[i] = found;
    bool has_thunk = i < THUNK_COUNT && extensions[i].function;
    lock_drop(&lock);
    if (has_thunk)
        return thunks[i];
    debug_say(DEBUG_WARNINGS, "no thunk is left for %s, so its calls go unrecorded", name);
    // Its calls will go unseen. An extension event with no name tells the analyzer so.
    EMIT(extension, .function = TRACE_FUNCTION_extension, .site = WORD(call->site), .name = "");
    return function;
}

void *wrap_clGetExtensionFunctionAddress(struct call *call, const char *func_name)
{
    return thunk_for(call, NULL, func_name, record_clGetExtensionFunctionAddress(call, func_name));
}

void *wrap_clGetExtensionFunctionAddressForPlatform(struct call *call, cl_platform_id platform,
                                                    const char *func_name)
{
    return thunk_for(call, platform, func_name,
                     record_clGetExtensionFunctionAddressForPlatform(call, platform, func_name));
}
