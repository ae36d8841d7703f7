// Devices. The model has each as one queue, which keeps its commands in order.
#include "preload/core/registry.h"
#include "preload/openmp/offload.h"

#include <stdio.h>
#include <string.h>

static struct device devices[MAX_DEVICES];
static atomic_int open_devices;

bool devices_are_open(void)
{
    return open_devices > 0;
}

struct device *devices_find(int number)
{
    return number >= 0 && number < MAX_DEVICES && devices[number].type[0] ? &devices[number] : NULL;
}

static void describe(struct object *object, bool restated)
{
    const struct device *device = object->handle;
    EMIT(device, .handle = WORD(device), .name = device->type, .version = "OpenMP",
         .extensions = "");
    EMIT(queue, OBJECT_FIELDS(object, restated), .device = WORD(device));
    EMIT(lent, .handle = WORD(device));
}

static const struct object_class queue_class = {.kind = TRACE_object_queue, .describe = describe};

static void on_device_initialize(int number, const char *type, ompt_device_t *handle,
                                 ompt_function_lookup_t lookup, const char *documentation)
{
    (void)documentation;
    open_devices++;
    EMIT_OMPT(device_initialize, NULL, (uint64_t)number);
    if (number < 0 || number >= MAX_DEVICES)
        return;
    struct device *device = &devices[number];
    device->number = number;
    snprintf(device->type, sizeof device->type, "%s", type && *type ? type : "unknown");
    device->is_host = strcmp(device->type, "generic-64bit") == 0; // LLVM's name for the processor
    struct object *queue = registry_new(&queue_class, sizeof *queue, device, NULL);
    if (queue)
        registry_add(queue);
    if (lookup)
        records_start(number, handle, lookup);
}

static void on_device_finalize(int number)
{
    if (devices_find(number))
        records_stop(number);
    open_devices--;
    EMIT_OMPT(device_finalize, NULL, (uint64_t)number);
}

static void on_device_load(int number, const char *file, int64_t offset, void *in_file, size_t size,
                           void *on_host, void *on_device, uint64_t module)
{
    (void)file, (void)offset, (void)in_file, (void)on_host, (void)on_device;
    EMIT_OMPT(device_load, NULL, (uint64_t)number, size, module);
}

static void on_device_unload(int number, uint64_t module)
{
    EMIT_OMPT(device_unload, NULL, (uint64_t)number, module);
}

void devices_start(ompt_set_callback_t set)
{
#define SET(name) set(ompt_callback_##name, (ompt_callback_t)on_##name)
    SET(device_initialize);
    SET(device_finalize);
    SET(device_load);
    SET(device_unload);
}
