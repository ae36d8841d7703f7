// Reads a launch's sizes and arguments into the fields of its event.
#include "preload/cuda/calls/grids.h"

#include "preload/core/peek.h"

#include <string.h>

// The parameters may come laid out in one buffer.
static const char *find_buffer(void *const *extra, size_t *size)
{
    const char *buffer = NULL;
    for (; extra && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
        if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER)
            buffer = extra[1];
        else if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE && extra[1])
            *size = *(const size_t *)extra[1];
    }
    return buffer;
}

static bool add_memory(struct grid_lists *lists, uint32_t place, uint64_t handle)
{
    if (lists->memory_count == LENGTH(lists->memories))
        return false;
    lists->memories[lists->memory_count++] = place;
    lists->memories[lists->memory_count++] = handle;
    return true;
}

// Only the kernel's code can show that it follows a word which leads to no live allocation.
static bool list_argument(struct grid_lists *lists, const struct kernel *kernel, uint32_t index,
                          const uint64_t *words)
{
    uint32_t size = kernel->parameters[index].size;
    if (size == sizeof *words && may_be_address(*words)) {
        uint64_t handle = allocations_find_start(*words);
        if (!handle && !(handle = allocations_find_freed(*words)) && kernel->has_code &&
            allocations_is_pageable(*words))
            handle =
                kernel->reaches_pageable ? TRACE_PAGEABLE_REACHABLE : TRACE_PAGEABLE_UNREACHABLE;
        return !handle || add_memory(lists, index, handle);
    }
    for (uint32_t i = 0; kernel->has_code && i < size / sizeof *words; i++) {
        uint64_t handle = may_be_address(words[i]) && !allocations_find_start(words[i])
                              ? allocations_find_freed(words[i])
                              : 0;
        if (handle)
            add_memory(lists, TRACE_MEMBER_PLACE(index, i * sizeof *words), handle);
    }
    return true;
}

// Returns how many of the words it has kept.
static uint32_t keep_addresses(uint64_t *words, uint32_t count)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        words[kept] = words[i];
        kept += may_be_address(words[i]);
    }
    return kept;
}

// Returns the number of words, which is 0 where the arguments are unknown.
static uint32_t read_arguments(struct grid_lists *lists, const struct kernel *kernel,
                               const struct launch *launch, bool is_operated)
{
    size_t buffer_size = 0;
    const char *buffer = find_buffer(launch->extra, &buffer_size);
    uint32_t count = 0;
    for (uint32_t i = 0; i < kernel->count; i++) {
        struct parameter parameter = kernel->parameters[i];
        const void *value = launch->parameters ? launch->parameters[i]
                            : buffer && parameter.offset + parameter.size <= buffer_size
                                ? buffer + parameter.offset
                                : NULL;
        uint32_t words = WORDS_FOR(parameter.size);
        if (!value || count + words > MAX_VALUE_WORDS)
            return 0;
        uint64_t *place = lists->values + count;
        if (words)
            place[words - 1] = 0;
        memcpy(place, value, parameter.size);
        count += is_operated ? keep_addresses(place, words) : words;
        if (!is_operated && !list_argument(lists, kernel, i, place))
            return 0;
    }
    return count;
}

void grids_describe(const struct launch *launch, const struct kernel *kernel,
                    struct trace_grid *grid, struct grid_lists *lists)
{
    uint32_t dimensions = 1;
    for (uint32_t i = 0; i < 3; i++) {
        lists->local[i] = launch->block[i];
        lists->global[i] = lists->local[i] * launch->grid[i];
        dimensions = lists->global[i] == 1 ? dimensions : i + 1;
    }
    lists->memory_count = 0;
    uint32_t words = kernel ? read_arguments(lists, kernel, launch, grid->operated) : 0;
    grid->kernel = WORD(launch->function);
    grid->global = (struct trace_list){lists->global, dimensions};
    grid->local = (struct trace_list){lists->local, dimensions};
    grid->shared = launch->shared;
    grid->values = (struct trace_list){lists->values, words};
    grid->memories = (struct trace_list){lists->memories, words ? lists->memory_count : 0};
}
