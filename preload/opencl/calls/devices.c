// Asks the driver about a device.
#include "preload/opencl/calls/devices.h"

#include "preload/opencl/calls/objects.h"
#include "preload/opencl/driver.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_FEATURES = 128 };

struct device {
    struct object object;
    char *name, *version, *extensions;
    cl_uint address_bits, base_alignment_bits;
    cl_bool images;
    cl_ulong max_allocation, local_memory;
    size_t max_group, max_items[3];
};

static void describe(struct object *object, bool restated)
{
    (void)restated;
    const struct device *device = (const struct device *)object;
    EMIT(device, .handle = WORD(object->handle), .name = device->name ? device->name : "",
         .version = device->version ? device->version : "",
         .extensions = device->extensions ? device->extensions : "",
         .address_bits = device->address_bits, .images = device->images != CL_FALSE,
         .max_allocation = device->max_allocation, .local_memory = device->local_memory,
         .base_alignment = device->base_alignment_bits / 8, .max_group = device->max_group,
         .max_items = {device->max_items, 3});
}

static void clear(struct object *object)
{
    struct device *device = (struct device *)object;
    free(device->name);
    free(device->version);
    free(device->extensions);
}

static const struct object_class device_class = {
    .kind = TRACE_object_device, .describe = describe, .clear = clear};

static char *query_text(cl_device_id handle, cl_device_info name)
{
    size_t size = 0;
    DRIVER.clGetDeviceInfo(handle, name, 0, NULL, &size);
    char *text = calloc(1, size + 1);
    if (text && size)
        DRIVER.clGetDeviceInfo(handle, name, size, text, NULL);
    return text;
}

static char *query_extensions_and_features(cl_device_id handle)
{
    char *extensions = query_text(handle, CL_DEVICE_EXTENSIONS);
    cl_name_version features[MAX_FEATURES];
    size_t size = 0;
    if (DRIVER.clGetDeviceInfo(handle, CL_DEVICE_OPENCL_C_FEATURES, sizeof features, features,
                               &size) != CL_SUCCESS)
        return extensions;
    for (size_t i = 0; extensions && i < size / sizeof *features; i++) {
        char *longer;
        if (asprintf(&longer, "%s %.*s", extensions, CL_NAME_VERSION_MAX_NAME_SIZE,
                     features[i].name) < 0)
            break;
        free(extensions);
        extensions = longer;
    }
    return extensions;
}

void devices_note(cl_device_id handle)
{
    struct device *device =
        registry_serial(handle) ? NULL : registry_new(&device_class, sizeof *device, handle, NULL);
    if (!device)
        return;
    call_is_own = true;
    device->name = query_text(handle, CL_DEVICE_NAME);
    device->version = query_text(handle, CL_DEVICE_VERSION);
    device->extensions = query_extensions_and_features(handle);
#define QUERY(name, member) \
    DRIVER.clGetDeviceInfo(handle, name, sizeof device->member, &device->member, NULL)
    QUERY(CL_DEVICE_ADDRESS_BITS, address_bits);
    QUERY(CL_DEVICE_MEM_BASE_ADDR_ALIGN, base_alignment_bits);
    QUERY(CL_DEVICE_IMAGE_SUPPORT, images);
    QUERY(CL_DEVICE_MAX_MEM_ALLOC_SIZE, max_allocation);
    QUERY(CL_DEVICE_LOCAL_MEM_SIZE, local_memory);
    QUERY(CL_DEVICE_MAX_WORK_GROUP_SIZE, max_group);
    QUERY(CL_DEVICE_MAX_WORK_ITEM_SIZES, max_items);
#undef QUERY
    call_is_own = false;
    registry_add(&device->object);
}
