// Memory on devices, and the host's memory that it is mapped from.
#include "preload/core/registry.h"
#include "preload/core/settings.h"
#include "preload/core/spans.h"
#include "preload/openmp/offload.h"
#include "preload/openmp/tables.h"
#include "preload/openmp/watch/blocks.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>

struct mapping {
    struct object object;
    struct device *device; // NULL unless it can be found by its host address
    uintptr_t host;
    uint64_t number, size, flags;
    uint64_t padding; // the first bytes of `size`, which stand for none of the host's
    // The reference count by OpenMP's rules, which is 0 where the program has no mapping left to
    // end. LLVM's own count never falls back for a pointer that it attaches, nor for some structs.
    uint64_t count;
    uint64_t counted_by; // the last construct, as each counts once
    bool is_exposed;
    struct item item;
};

static struct spans live;
static lock_t hosts_lock;
static void *hosts; // a tree of mappings, by device and host address

static int compare_hosts(const void *left, const void *right)
{
    const struct mapping *a = left, *b = right;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    return a->host + a->size - a->padding <= b->host ? -1
                                                     : b->host + b->size - b->padding <= a->host;
}

static void describe(struct object *object, bool restated)
{
    const struct mapping *mapping = (const struct mapping *)object;
    if (mapping->item.name[0])
        EMIT(variable, .owner = WORD(object->handle), .name = mapping->item.name,
             .site = WORD(mapping->item.site), .size = mapping->size);
    EMIT(memory, OBJECT_FIELDS(object, restated), .kind = TRACE_memory_buffer,
         .foreign = mapping->is_exposed, .number = mapping->number, .size = mapping->size,
         .flags = mapping->flags, .host = mapping->host);
    if (mapping->flags & TRACE_MEMORY_DECLARED)
        EMIT(lent, .handle = WORD(object->handle));
}

static void clear(struct object *object)
{
    spans_remove(&live, WORD(object->handle));
    lock_take(&hosts_lock);
    struct object **found = tfind(object, &hosts, compare_hosts);
    if (found && *found == object)
        tdelete(object, &hosts, compare_hosts);
    lock_drop(&hosts_lock);
}

static const struct object_class mapping_class = {
    .kind = TRACE_object_memory, .pass = 1, .describe = describe, .clear = clear};

static void add(const void *address, const void *site, const struct mapping *contents)
{
    struct mapping *mapping =
        contents->size ? registry_new(&mapping_class, sizeof *mapping, address, site) : NULL;
    if (!mapping)
        return;
    struct object object = mapping->object;
    *mapping = *contents;
    mapping->object = object;
    mapping->number = registry_next_buffer_number();
    registry_add(&mapping->object);
    spans_add(&live, WORD(address), contents->size);
    if (!contents->device)
        return;
    lock_take(&hosts_lock);
    // Another thread may not yet have deleted the mapping that the runtime has ended.
    while (tdelete(mapping, &hosts, compare_hosts)) {
    }
    tsearch(mapping, &hosts, compare_hosts);
    lock_drop(&hosts_lock);
}

void mappings_allocate(const struct target *target, const struct data_operation *data)
{
    bool is_mapping = target != NULL;
    EMIT_OMPT(target_data_alloc, data->site, (uint64_t)data->target_device, data->size,
              WORD(data->source));
    struct mapping mapping = {.host = WORD(data->source),
                              .size = data->size,
                              .flags = is_mapping ? TRACE_MEMORY_MAPPED : TRACE_MEMORY_ALLOCATED,
                              .is_exposed = !is_mapping};
    const struct construct *construct = construct_current();
    if (is_mapping) {
        mapping.padding = construct_find_padding(construct, mapping.host, mapping.size);
        size_t host_size = mapping.size - mapping.padding;
        uint32_t index = construct_find_item(construct, mapping.host, host_size);
        construct_describe_item(construct, index, &mapping.item);
        if (index == construct->count || !(construct->types[index] & ITEM_PRIVATE))
            mapping.device = devices_find(data->target_device);
        if (!construct_may_reach(construct, mapping.host, host_size))
            mapping.flags |= TRACE_MEMORY_OUT_OF_REACH;
        if (construct->region && index < construct->count &&
            (construct->types[index] & (ITEM_TO | ITEM_FROM)) == ITEM_TO)
            mapping.flags |= TRACE_MEMORY_INPUT;
        // A target region ends its own mappings, so only `enter data` leaves a count. Where the
        // items are unknown, any mapping that remains counts as the program's leak.
        mapping.count =
            !construct->count ||
            (target->step > 0 && !construct_only_attaches(construct, mapping.host, host_size));
        mapping.counted_by = target->number;
        if (settings.is_deep)
            blocks_adopt(data, mapping.padding, mapping.device != NULL, mapping.item.name);
    }
    add(data->target, data->site, &mapping);
}

void mappings_delete(const void *address, const void *site)
{
    struct operation operation;
    operation_begin(&operation, TRACE_FUNCTION_target_data_delete, site);
    struct object *object = registry_lock(address, TRACE_object_memory);
    if (!object) {
        EMIT_CALL(&operation, call, .arguments = {&address, 1});
        return;
    }
    EMIT_CALL(&operation, release, .handle = WORD(address));
    object->references = 0;
    registry_unlock_and_collect(object);
}

uintptr_t mappings_find(uintptr_t address)
{
    return spans_find(&live, address);
}

static struct mapping *lock_mapping(uintptr_t address)
{
    return registry_lock((const void *)mappings_find(address), TRACE_object_memory);
}

void mappings_count(const struct target *target, uintptr_t host, int64_t type)
{
    struct mapping *mapping = lock_mapping(mappings_translate(target->device, host));
    if (!mapping)
        return;
    if (type & ITEM_DELETE)
        mapping->count = 0;
    else if (mapping->counted_by != target->number && target->step > 0)
        mapping->count++;
    else if (mapping->counted_by != target->number && mapping->count)
        mapping->count--;
    mapping->counted_by = target->number;
    registry_unlock(&mapping->object);
}

static bool record_leftover(struct object *object, const void *unused)
{
    (void)unused;
    const struct mapping *mapping = (const struct mapping *)object;
    if (object->class == &mapping_class && mapping->flags & TRACE_MEMORY_MAPPED && !mapping->count)
        EMIT(lent, .handle = WORD(object->handle));
    return false;
}

void mappings_record_leftovers(void)
{
    registry_sweep(record_leftover, NULL);
}

void mappings_expose(uintptr_t address)
{
    if (settings.is_deep)
        blocks_expose(address);
    struct mapping *mapping = lock_mapping(address);
    if (!mapping)
        return;
    uint64_t handle = WORD(mapping->object.handle);
    bool is_news = !mapping->is_exposed;
    mapping->is_exposed = true;
    registry_unlock(&mapping->object);
    if (is_news)
        EMIT_OMPT(target_data_expose, NULL, handle);
}

size_t mappings_rest(uintptr_t address)
{
    struct mapping *mapping = lock_mapping(address);
    if (!mapping)
        return 0;
    size_t offset = address - WORD(mapping->object.handle);
    size_t rest = offset < mapping->size ? mapping->size - offset : 0;
    registry_unlock(&mapping->object);
    return rest;
}

uintptr_t mappings_translate(struct device *device, uintptr_t host)
{
    struct mapping key;
    key.device = device, key.host = host, key.size = 1, key.padding = 0;
    lock_take(&hosts_lock);
    struct mapping **found = tfind(&key, &hosts, compare_hosts);
    uintptr_t address =
        found ? WORD((*found)->object.handle) + (*found)->padding + host - (*found)->host : 0;
    lock_drop(&hosts_lock);
    return address;
}

void mappings_discover(struct device *device, uintptr_t address, uintptr_t host, const void *site)
{
    struct table_entry entry;
    if (mappings_find(address) || !tables_find(host, &entry))
        return;
    struct mapping mapping = {.device = device,
                              .host = WORD(entry.address),
                              .size = entry.size,
                              .flags = TRACE_MEMORY_DECLARED,
                              .is_exposed = true};
    const struct construct *construct = construct_current();
    construct_describe_item(construct, construct_find_item(construct, mapping.host, mapping.size),
                            &mapping.item);
    if (!mapping.item.name[0])
        snprintf(mapping.item.name, sizeof mapping.item.name, "%s", entry.name);
    if (settings.is_deep)
        watch_count_gap(site, TRACE_gap_partial);
    add((const void *)(address - (host - mapping.host)), site, &mapping);
}

void mappings_forget_variable(uintptr_t host)
{
    for (int number = 0; number < MAX_DEVICES; number++) {
        struct device *device = devices_find(number);
        struct mapping *mapping = device ? lock_mapping(mappings_translate(device, host)) : NULL;
        if (!mapping)
            continue;
        mapping->object.references = 0;
        registry_unlock_and_collect(&mapping->object);
    }
}
