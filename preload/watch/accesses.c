// These run in signal handlers. The signals are synchronous, so that is like a call from the
// accessing instruction.
#include "preload/watch/accesses.h"

#include "preload/core/callers.h"
#include "preload/core/libraries.h"
#include "preload/core/recorder.h"
#include "preload/core/stacks.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <string.h>
#include <sys/auxv.h>

enum { HANDLER_FRAMES = 12 };

void access_unwind(struct access_stack *stack, uintptr_t address, bool is_fault)
{
    void *frames[HANDLER_FRAMES + TRACE_MAX_FRAMES];
    int count = backtrace(frames, LENGTH(frames)), next = 0;
    while (next < count && WORD(frames[next++]) != address) {
    }
    // A reader looks up the byte before a return address.
    *stack = (struct access_stack){{(void *)(address + is_fault)}, 1};
    while (next < count && stack->count < TRACE_MAX_FRAMES)
        stack->frames[stack->count++] = frames[next++];
}

static const void *module_of(const void *address)
{
    Dl_info info;
    return dladdr(address, &info) ? info.dli_fbase : NULL;
}

bool access_is_hosts(const struct access_stack *stack, bool is_callers_thread, const void *site)
{
    const void *program = module_of((const void *)getauxval(AT_ENTRY)),
               *caller = module_of(stacks_return_address(site));
    bool is_programs = is_callers_thread;
    for (uint32_t i = 0; i < stack->count; i++) {
        const void *module = module_of(stack->frames[i]);
        if (libraries_is_in_shim(stack->frames[i]))
            return false;
        is_programs |= module && (module == program || module == caller);
    }
    return is_programs;
}

bool access_is_regions(const struct access_stack *stack)
{
    Dl_info info;
    return dladdr(stack->frames[0], &info) && !libraries_is_in_shim(stack->frames[0]) &&
           strncmp(basename(info.dli_fname), "lib", 3) != 0 &&
           strncmp(basename(info.dli_fname), "ld-", 3) != 0;
}

void access_record(const struct watch *watch, enum trace_access_kind how, uintptr_t address,
                   const struct access_stack *stack)
{
    const void *callers[TRACE_MAX_FRAMES + MAX_SCRIPT_LINES];
    struct trace_list frames = {callers, 0};
    if (stack && recorder_is_on())
        frames.count = (uint32_t)callers_join_script(stack->frames, stack->count, callers);
    // The offset of a pointer is its own, wherever behind it the access was.
    uint64_t distance = watch->kind == TRACE_watch_host_pointer ? 0 : address - WORD(watch->start);
    EMIT(access, .call_tid = watch->tid, .call = watch->seq, .site = WORD(watch->site),
         .kind = watch->kind, .how = how, .name = watch->name,
         .offset = (uint64_t)watch->offset + distance,
         .size = watch->whole_size ? watch->whole_size : watch->size, .frames = frames);
}

void watch_count_gap(const void *site, enum trace_gap_kind kind)
{
    EMIT(unwatched, .site = WORD(site), .kind = kind);
}
