// Works around a bug in libomp that only a tool triggers. When LLVM 19 reports a wait for
// `mutexinoutset` or `inoutset`, as in a task with `if(0)`, it writes past the end of its list.
#include "preload/core/libraries.h"
#include "preload/core/recorder.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

enum { INOUT = 0x3, MUTEXINOUTSET = 0x4, INOUTSET = 0x8, ALL_MEMORY = 0x80 };

struct dependence {
    intptr_t address;
    size_t size;
    uint8_t type;
};

// A process may hold several runtimes outside the global scope, each with its own callers.
struct binding {
    const void *source;
    void *function;
};

static void *find_in(void *library, const char *name)
{
    void *function = library ? dlsym(library, name) : NULL;
    if (library)
        dlclose(library);
    return function;
}

// Not inlined, as its variables would keep the caller from a tail call.
__attribute__((noinline)) static void *find_runtime(struct binding *last, const char *name,
                                                    const void *source)
{
    if (last->function && (!last->source || last->source == source))
        return last->function;
    *last = (struct binding){NULL, dlsym(RTLD_NEXT, name)};
    if (!last->function)
        *last = (struct binding){source, find_in(libraries_open_at(source), name)};
    // The caller may rely on another library to bring the runtime.
    if (!last->function)
        last->function = find_in(dlopen("libomp.so.5", RTLD_LAZY | RTLD_NOLOAD), name);
    if (!last->function) {
        fprintf(stderr, "ldchecker: the program calls %s, which no library of its has\n", name);
        abort();
    }
    libraries_open_at(last->function); // keeps it loaded
    dlerror();
    return last->function;
}

// Rewrites the list so that it means the same and avoids the bug. `mutexinoutset` becomes `inout`,
// which the runtime waits for in the same way. `inoutset` items move to the end, to be passed as
// the second list, which compilers leave empty and the runtime reports correctly. Returns how many
// items stay in the first.
static int32_t divide(struct dependence *list, int32_t count)
{
    for (int32_t i = count; i-- > 0;) {
        struct dependence item = list[i];
        if (item.type == MUTEXINOUTSET) {
            list[i].type = INOUT;
        } else if (item.type == ALL_MEMORY) {
            // The same dependence in its other form. With the first, the runtime reports an
            // uninitialized type.
            list[i] = (struct dependence){-1, item.size, ALL_MEMORY | INOUT};
        } else if (item.type == INOUTSET) {
            list[i] = list[--count];
            list[count] = item;
        }
    }
    return count;
}

#define PARAMETERS                                                              \
    const void *source, int32_t thread, int32_t count, struct dependence *list, \
        int32_t second_count, struct dependence *second

// Each leaves by a tail call, so that the runtime sees the program's call site.
#define ENTRY(name, parameters, ...)                                  \
    EXPORT void name parameters;                                      \
    void name parameters                                              \
    {                                                                 \
        static _Thread_local struct binding last;                     \
        __typeof__(name) *next = find_runtime(&last, #name, source);  \
        int32_t first = second_count ? count : divide(list, count);   \
        if (first < count) {                                          \
            second_count = count - first;                             \
            second = list + first;                                    \
        }                                                             \
        next(source, thread, first, list, second_count, __VA_ARGS__); \
    }

ENTRY(__kmpc_omp_wait_deps, (PARAMETERS), second)
ENTRY(__kmpc_omp_taskwait_deps_51, (PARAMETERS, int32_t has_nowait), second, has_nowait)
