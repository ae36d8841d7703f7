// Target regions as kernels, and their submits as launches. The items are the arguments.
#include "preload/core/kernel_names.h"
#include "preload/core/peek.h"
#include "preload/core/registry.h"
#include "preload/openmp/offload.h"

#include <stdlib.h>
#include <string.h>

// The items of a region past this many are not recorded.
enum { MAX_ITEMS = 256 };

struct region {
    struct object object;
    struct kernel_name *name;
    uint32_t count;
    struct variable {
        struct item item;
        uint64_t size;
        bool by_value;
    } variables[];
};

struct launch {
    struct operation operation;
    struct kernel_name *name;
    bool is_sampled;
    uint64_t spent;
    uint32_t count;
    uintptr_t addresses[]; // of each item on the device, or 0
};

static void describe(struct object *object, bool restated)
{
    const struct region *region = (const struct region *)object;
    EMIT(kernel, OBJECT_FIELDS(object, restated), .name = region->name->text,
         .argument_count = region->count);
    EMIT(lent, .handle = WORD(object->handle));
    for (uint32_t i = 0; i < region->count; i++) {
        const struct variable *variable = &region->variables[i];
        EMIT(variable, .owner = WORD(object->handle), .index = i, .name = variable->item.name,
             .site = WORD(variable->item.site), .size = variable->size,
             .by_value = variable->by_value);
    }
}

static const struct object_class region_class = {
    .kind = TRACE_object_kernel, .pass = 1, .describe = describe};

static bool is_by_value(const struct construct *construct, uint32_t index)
{
    return construct->types[index] & (ITEM_LITERAL | ITEM_PRIVATE);
}

// Describes the region the first time. May give NULL.
static struct kernel_name *use_region(const void *handle, uint32_t count, const void *site)
{
    struct region *region = registry_lock(handle, TRACE_object_kernel);
    struct kernel_name *name = region ? region->name : NULL;
    if (region) {
        registry_unlock(&region->object);
        return name;
    }
    const struct construct *construct = construct_current();
    char text[MAX_NAME];
    construct_name_region(construct, text);
    if (!(name = kernel_name_intern(text)) ||
        !(region = registry_new(&region_class, sizeof *region + count * sizeof *region->variables,
                                handle, site)))
        return NULL;
    region->name = name;
    region->count = count;
    for (uint32_t i = 0; i < count; i++) {
        construct_describe_item(construct, i, &region->variables[i].item);
        region->variables[i].size = (uint64_t)construct->sizes[i];
        region->variables[i].by_value = is_by_value(construct, i);
    }
    registry_add(&region->object);
    return name;
}

void regions_forget(const void *region)
{
    struct object *object = registry_lock(region, TRACE_object_kernel);
    if (!object)
        return;
    object->references = 0;
    registry_unlock_and_collect(object);
}

// Memory is read only on a device that is the host. On any other, an item that was just uploaded is
// sampled from the host's copy.
static void take_samples(const struct target *target, enum trace_moment_kind moment)
{
    struct launch *launch = target->launch;
    const struct construct *construct = construct_current();
    bool is_host = target->device && target->device->is_host;
    uint64_t words[WORDS_FOR(TRACE_MAX_SAMPLE_BYTES)], began = budget_now();
    for (uint32_t i = 0; i < launch->count; i++) {
        bool is_fresh = moment == TRACE_moment_before && i < 64 && target->uploaded >> i & 1;
        // Between its members, a struct that is mapped in parts holds addresses or nothing.
        if (!launch->addresses[i] || construct_has_members(construct, i) || !(is_host || is_fresh))
            continue;
        const void *bytes = is_host ? (const void *)launch->addresses[i] : construct->begins[i];
        size_t size = (size_t)construct->sizes[i];
        if (is_host) {
            size_t rest = mappings_rest(launch->addresses[i]);
            size = size && size < rest && !is_by_value(construct, i) ? size : rest;
        }
        EMIT(sample, .call_tid = recorder_thread()->writer.tid, .call = launch->operation.seq,
             .moment = moment, .argument = i,
             .sample = peek_checked(words, bytes, peek_sample_size(size)));
        if (is_host && settings.sample == SAMPLE_FULL)
            digests_write(launch->operation.seq, moment, i, bytes, size);
    }
    launch->spent += budget_now() - began;
}

// Gives the item's word, and notes where it lies on the device.
static uint64_t bind(const struct target *target, uint32_t index)
{
    const struct construct *construct = construct_current();
    uint64_t word = WORD(construct->begins[index]), size = (uint64_t)construct->sizes[index];
    uintptr_t *address = &target->launch->addresses[index];
    if (construct->types[index] & ITEM_LITERAL) {
        *address = size == sizeof word && mappings_find(word) ? word : 0;
    } else if (construct->types[index] & ITEM_PRIVATE) {
        word = 0;
        peek(&word, construct->begins[index], size <= sizeof word ? size : 0);
    } else {
        *address = mappings_translate(target->device, word);
    }
    return *address ? *address : word;
}

void regions_submit(struct target *target, unsigned teams)
{
    static const char unknown_region;
    const struct construct *construct = construct_current();
    uint32_t count = construct->count < MAX_ITEMS ? construct->count : MAX_ITEMS, bound = 0;
    struct launch *launch = calloc(1, sizeof *launch + count * sizeof *launch->addresses);
    if (!launch)
        return;
    regions_finish(target);
    target->launch = launch;
    launch->count = count;
    operation_begin(&launch->operation, TRACE_FUNCTION_target_submit, target->site);
    const void *handle = construct->region ? construct->region : &unknown_region;
    static lock_t describing; // so that no thread describes a region anew under another's launch
    lock_take(&describing);
    launch->name = use_region(handle, count, target->site);
    lock_drop(&describing);
    uint64_t number = launch->name ? ++launch->name->launches : 0;
    launch->is_sampled = launch->name && recorder_is_on() && !budget_is_paused() &&
                         kernel_name_wants_sample(launch->name, number);

    uint64_t values[MAX_ITEMS], memories[2 * MAX_ITEMS], global = teams > INT32_MAX ? 0 : teams;
    for (uint32_t i = 0; i < count; i++) {
        values[i] = bind(target, i);
        if (launch->addresses[i]) {
            memories[bound++] = i;
            memories[bound++] = mappings_find(launch->addresses[i]);
        }
    }
    EMIT_CALL(&launch->operation, grid, .queue = WORD(target->device), .kernel = WORD(handle),
              .number = number, .global = {&global, 1}, .probed = true, .values = {values, count},
              .memories = {memories, bound});
    if (launch->is_sampled)
        take_samples(target, TRACE_moment_before);
    if (kernel_name_is_first_or_stop(number))
        kernel_name_note_launch(launch->name, number);
}

void regions_note_download(struct target *target, uintptr_t host, size_t size)
{
    const struct launch *launch = target->launch;
    uint32_t index = construct_find_item(construct_current(), host, 1);
    if (launch && launch->is_sampled && index < launch->count && launch->addresses[index] &&
        target->late_count < MAX_LATE_SAMPLES)
        target->late[target->late_count++] =
            (struct late_sample){launch->operation.seq, index, TRACE_moment_after,
                                 (const void *)host, peek_sample_size(size)};
}

void regions_finish(struct target *target)
{
    struct launch *launch = target->launch;
    if (!launch)
        return;
    if (launch->operation.recorded) {
        if (!target->has_ended && target->device && target->device->is_host)
            operation_write_times(&launch->operation);
        if (launch->is_sampled && !target->has_ended)
            take_samples(target, TRACE_moment_after);
        EMIT(settled, .call_tid = recorder_thread()->writer.tid, .call = launch->operation.seq);
    }
    if (launch->is_sampled)
        kernel_name_spend(launch->name, 0, launch->spent);
    target->launch = NULL;
    free(launch);
}
