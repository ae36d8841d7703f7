// A table of mapped buffers, each with a list of its mappings.
#include "preload/opencl/calls/mappings.h"

#include "preload/core/lock.h"

#include <stdlib.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>
#include <utlist.h>

struct mapped_buffer {
    uint64_t number;
    size_t writers;
    struct mapping *mappings;
    UT_hash_handle hh;
};

static lock_t lock;
static struct mapped_buffer *buffers;

static struct mapped_buffer *find_locked(uint64_t number)
{
    struct mapped_buffer *buffer;
    HASH_FIND(hh, buffers, &number, sizeof number, buffer);
    return buffer;
}

bool mappings_has_writer(uint64_t number)
{
    lock_take(&lock);
    const struct mapped_buffer *buffer = find_locked(number);
    bool has_writer = buffer && buffer->writers;
    lock_drop(&lock);
    return has_writer;
}

bool mappings_exist(uint64_t number)
{
    lock_take(&lock);
    bool is_mapped = find_locked(number) != NULL;
    lock_drop(&lock);
    return is_mapped;
}

void mappings_add(uint64_t number, const struct mapping *model)
{
    struct mapping *mapping = malloc(sizeof *mapping);
    if (!mapping)
        return;
    *mapping = *model;
    lock_take(&lock);
    struct mapped_buffer *buffer = find_locked(number);
    if (!buffer && (buffer = calloc(1, sizeof *buffer))) {
        buffer->number = number;
        HASH_ADD(hh, buffers, number, sizeof number, buffer);
    }
    if (buffer) {
        DL_APPEND(buffer->mappings, mapping);
        buffer->writers += mapping->writes;
    }
    lock_drop(&lock);
}

bool mappings_take(uint64_t number, const void *handle, const void *pointer, struct mapping *taken)
{
    struct mapping *mapping = NULL;
    lock_take(&lock);
    struct mapped_buffer *buffer = find_locked(number);
    for (mapping = buffer ? buffer->mappings : NULL; mapping; mapping = mapping->next) {
        if (mapping->handle == handle && (!pointer || mapping->pointer == pointer))
            break;
    }
    if (mapping) {
        *taken = *mapping;
        buffer->writers -= mapping->writes;
        DL_DELETE(buffer->mappings, mapping);
        if (!buffer->mappings) {
            HASH_DEL(buffers, buffer);
            free(buffer);
        }
    }
    lock_drop(&lock);
    free(mapping);
    return mapping != NULL;
}

void mappings_forget(uint64_t number, const void *handle)
{
    struct mapping mapping;
    while (__atomic_load_n(&buffers, __ATOMIC_RELAXED) &&
           mappings_take(number, handle, NULL, &mapping)) {
    }
}
