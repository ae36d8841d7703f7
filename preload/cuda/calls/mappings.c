// Ranges that the program maps itself, with cuMemMap. Those that touch become one allocation, since
// an array may lie across them.
#include "preload/cuda/sampling/sampling.h"

#include <pthread.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static bool find_mapped(uint64_t address, struct allocation *copy)
{
    return allocations_find(address, copy) && copy->flags & TRACE_MEMORY_VIRTUAL;
}

static uint64_t end_of(const struct allocation *allocation)
{
    return allocation_start(allocation) + allocation->size;
}

// It takes the place of those that it overlaps, also in the trace. One with the start of `former`,
// which may be NULL, keeps its number. The contents are unknown, as they may be mapped elsewhere
// too.
static void add(const struct cuda_call *call, uint64_t begin, uint64_t end,
                const struct allocation *former)
{
    struct allocation *allocation =
        allocations_new(call, begin, end - begin,
                        TRACE_MEMORY_VIRTUAL | MEMORY_FINE_GRAIN | allocations_ask_kind(begin));
    if (!allocation)
        return;
    if (former && allocation_start(former) == begin)
        allocation->number = former->number;
    allocations_add(allocation);
}

// A range can be used only once it has been given access.
static void made_accessible(struct cuda_call *call)
{
    uint64_t begin = call->words[0], end = begin + call->words[1];
    struct allocation first, last;
    if (call->status != CUDA_SUCCESS)
        return;
    pthread_mutex_lock(&mutex);
    if (!find_mapped(begin, &first) || end_of(&first) < end) {
        bool has_first = find_mapped(begin - 1, &first) || find_mapped(begin, &first);
        if (find_mapped(end, &last))
            end = end_of(&last);
        begin = has_first ? allocation_start(&first) : begin;
        allocations_remove_range(begin, end - begin);
        add(call, begin, end, has_first ? &first : NULL);
    }
    pthread_mutex_unlock(&mutex);
}

// The range is first made an allocation of its own, and then released.
static void unmapped(struct cuda_call *call)
{
    uint64_t begin = call->words[0], end = begin + call->words[1];
    struct allocation whole, part;
    pthread_mutex_lock(&mutex);
    if (call->status == CUDA_SUCCESS && find_mapped(begin, &whole)) {
        end = end < end_of(&whole) ? end : end_of(&whole);
        if (end - begin < whole.size) {
            allocations_remove(allocation_start(&whole));
            add(call, allocation_start(&whole), begin, &whole);
            add(call, begin, end, &whole);
            add(call, end, end_of(&whole), NULL);
        }
        if (find_mapped(begin, &part)) {
            EMIT_CALL(call, release, .handle = begin);
            call->has_return = true;
            allocations_remove(begin);
            allocations_note_freed(&part);
        }
    }
    pthread_mutex_unlock(&mutex);
}

const struct handler mapping_handlers[] = {
    {"cuMemSetAccess", cuda_call_record, made_accessible, 0},
    {"cuMemExportToShareableHandle", cuda_call_record, NULL, 0},
    {"cuMemUnmap", NULL, unmapped, 0},
    {0},
};
