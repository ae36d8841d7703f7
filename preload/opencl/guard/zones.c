// Makes padded buffers and their sub-buffers, and keeps them for as long as the program does.
#include "preload/opencl/guard/zones.h"

#include "preload/core/lock.h"
#include "preload/opencl/calls/events.h"
#include "preload/opencl/calls/own_objects.h"
#include "preload/opencl/driver.h"
#include "preload/opencl/guard/zones_pocl.h"
#include "preload/opencl/wrappers.h"

#include <stdlib.h>
#include <string.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

#define KERNEL_LIMITS (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY)
#define KERNEL_ACCESS (KERNEL_LIMITS | CL_MEM_READ_WRITE)
#define HOST_ACCESS (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)
#define PADDABLE (KERNEL_ACCESS | HOST_ACCESS | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR)

struct entry {
    struct padded_view view;
    size_t references; // the program's, and one for each part
    UT_hash_handle hh;
};

static lock_t lock;
static struct entry *entries;

static struct entry *find_locked(cl_mem handle)
{
    struct entry *entry;
    HASH_FIND_PTR(entries, &handle, entry);
    return entry;
}

bool zones_find(cl_mem handle, struct padded_view *copy)
{
    lock_take(&lock);
    const struct entry *entry = find_locked(handle);
    if (entry)
        *copy = entry->view;
    lock_drop(&lock);
    return entry != NULL;
}

static bool add(const struct padded_view *view)
{
    struct entry *entry = malloc(sizeof *entry);
    if (!entry)
        return false;
    *entry = (struct entry){.view = *view, .references = 1};
    lock_take(&lock);
    HASH_ADD_PTR(entries, view.handle, entry);
    struct entry *whole = view->whole == view->handle ? NULL : find_locked(view->whole);
    if (whole) {
        whole->references++;
        whole->view.hidden_references += !whole->view.counts_parts;
    }
    lock_drop(&lock);
    return true;
}

void zones_add_part(const struct padded_view *whole, cl_mem part, cl_mem_flags flags, size_t origin,
                    bool is_image)
{
    if (part && add(&(struct padded_view){.handle = part,
                                          .whole = whole->handle,
                                          .padded = whole->padded,
                                          .size = whole->size,
                                          .origin = origin,
                                          .flags = flags,
                                          .pattern = whole->pattern,
                                          .is_image = is_image}))
        DRIVER.clRetainMemObject(whole->handle);
}

cl_mem zones_set_alias(cl_mem whole, cl_mem alias)
{
    lock_take(&lock);
    struct entry *entry = find_locked(whole);
    if (entry && !entry->view.alias)
        entry->view.alias = alias;
    alias = entry ? entry->view.alias : NULL;
    lock_drop(&lock);
    return alias;
}

cl_uint zones_references(cl_context context)
{
    cl_uint count = 0;
    lock_take(&lock);
    for (const struct entry *entry = entries; entry; entry = entry->hh.next) {
        if (entry->view.context == context)
            count += entry->view.context_references + (entry->view.alias != NULL);
    }
    lock_drop(&lock);
    return count;
}

static bool has_room(cl_device_id device, size_t size)
{
    cl_ulong largest = 0;
    cl_uint alignment_bits = 0;
    DRIVER.clGetDeviceInfo(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof largest, &largest, NULL);
    DRIVER.clGetDeviceInfo(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof alignment_bits,
                           &alignment_bits, NULL);
    return alignment_bits <= 8 * ZONE_BYTES && size < largest && largest - size >= PADDING;
}

static cl_mem new_padded(cl_context context, cl_mem_flags flags, size_t size, const void *host)
{
    char *contents = host ? calloc(1, size + PADDING) : NULL;
    if (contents)
        memcpy(contents + ZONE_BYTES, host, size);
    flags &= ~(cl_mem_flags)(KERNEL_LIMITS | HOST_ACCESS);
    cl_mem padded = DRIVER.clCreateBuffer(context, flags, size + PADDING, contents, NULL);
    free(contents);
    return padded;
}

static cl_mem new_whole(cl_mem plain, cl_context context, cl_mem_flags flags, size_t size,
                        const void *host)
{
    static atomic_uint made;
    struct padded_view view = {.context = context, .size = size, .pattern = zones_pattern(made++)};
    size_t property_bytes = 0;
    DRIVER.clGetMemObjectInfo(plain, CL_MEM_FLAGS, sizeof view.flags, &view.flags, NULL);
    DRIVER.clGetMemObjectInfo(plain, CL_MEM_PROPERTIES, 0, NULL, &property_bytes);
    view.has_properties = property_bytes > 0;
    // With several devices, a look at the zones would move the whole buffer from one to another.
    cl_device_id device;
    if (DRIVER.clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof device, &device, NULL) ||
        !has_room(device, size))
        return NULL;
    view.padded = zones_pocl_drives(device)
                      ? zones_pocl_new_padded(context, size, host, &view.contents)
                      : new_padded(context, flags, size, host);
    if (!view.padded)
        return NULL;

    cl_uint before = count_context_references(context), padded_references = 0;
    view.handle = view.whole = DRIVER.clCreateSubBuffer(
        view.padded, flags & (KERNEL_ACCESS | HOST_ACCESS), CL_BUFFER_CREATE_TYPE_REGION,
        &(cl_buffer_region){ZONE_BYTES, size}, NULL);
    view.context_references = count_context_references(context) > before;
    DRIVER.clGetMemObjectInfo(view.padded, CL_MEM_REFERENCE_COUNT, sizeof padded_references,
                              &padded_references, NULL);
    view.counts_parts = padded_references > 1;
    if (view.handle && add(&view))
        return view.handle;
    if (view.handle)
        DRIVER.clReleaseMemObject(view.handle);
    DRIVER.clReleaseMemObject(view.padded);
    return NULL;
}

// The driver has made `plain` just as the program asked, so any error is the one that the program
// would have got. This swaps it for a padded buffer. It is kept if it cannot be padded, or cannot
// safely be released because a command waits for a user event.
static cl_mem replace(const struct call *call, cl_mem plain, cl_context context, cl_mem_flags flags,
                      size_t size, const void *host)
{
    if (!plain || flags & ~(cl_mem_flags)PADDABLE || events_may_cancel())
        return plain;
    call_is_own = true;
    cl_mem whole = new_whole(plain, context, flags, size, host);
    if (whole)
        call->next->clReleaseMemObject(plain);
    call_is_own = false;
    return whole ? whole : plain;
}

static cl_mem override_clCreateBuffer(struct call *call, cl_context context, cl_mem_flags flags,
                                      size_t size, void *host_ptr, cl_int *errcode_ret)
{
    cl_mem plain = call->next->clCreateBuffer(context, flags, size, host_ptr, errcode_ret);
    return replace(call, plain, context, flags, size, host_ptr);
}

static cl_mem override_clCreateBufferWithProperties(struct call *call, cl_context context,
                                                    const cl_mem_properties *properties,
                                                    cl_mem_flags flags, size_t size, void *host_ptr,
                                                    cl_int *errcode_ret)
{
    cl_mem plain = call->next->clCreateBufferWithProperties(context, properties, flags, size,
                                                            host_ptr, errcode_ret);
    return properties && properties[0] ? plain
                                       : replace(call, plain, context, flags, size, host_ptr);
}

// A part is really a sub-buffer of the padded buffer, which has no access limits. So the driver can
// neither pass the whole's limits on to the part nor enforce them, and this does both.
static cl_mem_flags flags_of_part(cl_mem_flags whole, cl_mem_flags part)
{
    bool asks_more =
        (whole & KERNEL_LIMITS && part & KERNEL_ACCESS & ~whole) ||
        (whole & HOST_ACCESS && part & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY) & ~whole);
    // No sub-buffer may have this flag, so the driver gives the CL_INVALID_VALUE that is due.
    if (asks_more)
        return part | CL_MEM_USE_HOST_PTR;
    return part | (part & KERNEL_ACCESS ? 0 : whole & KERNEL_LIMITS) |
           (part & HOST_ACCESS ? 0 : whole & HOST_ACCESS);
}

static cl_mem override_clCreateSubBuffer(struct call *call, cl_mem buffer, cl_mem_flags flags,
                                         cl_buffer_create_type buffer_create_type,
                                         const void *buffer_create_info, cl_int *errcode_ret)
{
    struct padded_view whole;
    if (!zones_find(buffer, &whole) || whole.whole != buffer)
        return call->next->clCreateSubBuffer(buffer, flags, buffer_create_type, buffer_create_info,
                                             errcode_ret);
    cl_buffer_region region = {0};
    if (buffer_create_info && buffer_create_type == CL_BUFFER_CREATE_TYPE_REGION) {
        region = *(const cl_buffer_region *)buffer_create_info;
        buffer_create_info = &region;
    }
    // A region that overruns the program's buffer is shifted so far that it overruns the padded one
    // too, and the driver refuses it.
    size_t origin = region.origin;
    if (origin <= SIZE_MAX - PADDING)
        region.origin +=
            origin <= whole.size && region.size <= whole.size - origin ? ZONE_BYTES : PADDING;
    cl_mem part =
        call->next->clCreateSubBuffer(whole.padded, flags_of_part(whole.flags, flags),
                                      buffer_create_type, buffer_create_info, errcode_ret);
    zones_add_part(&whole, part, flags, origin, false);
    return part;
}

static cl_int override_clRetainMemObject(struct call *call, cl_mem memobj)
{
    lock_take(&lock);
    struct entry *entry = find_locked(memobj);
    if (entry)
        entry->references++;
    lock_drop(&lock);
    return call->next->clRetainMemObject(memobj);
}

// Drops a reference. Returns the handle's view if that was the last one, and otherwise zeros.
static struct padded_view drop(cl_mem handle, bool by_part)
{
    struct padded_view ended = {0};
    lock_take(&lock);
    struct entry *entry = find_locked(handle);
    if (entry && by_part)
        entry->view.hidden_references -= !entry->view.counts_parts;
    if (entry && --entry->references == 0) {
        ended = entry->view;
        HASH_DEL(entries, entry);
        free(entry);
    }
    lock_drop(&lock);
    return ended;
}

static cl_int override_clReleaseMemObject(struct call *call, cl_mem memobj)
{
    struct padded_view ended = drop(memobj, false);
    cl_int status = call->next->clReleaseMemObject(memobj);
    if (ended.whole != ended.handle) {
        cl_mem whole = ended.whole;
        ended = drop(whole, true);
        DRIVER.clReleaseMemObject(whole);
    }
    if (ended.alias)
        DRIVER.clReleaseMemObject(ended.alias);
    if (ended.padded)
        DRIVER.clReleaseMemObject(ended.padded);
    return status;
}

void zones_attach(void)
{
    hooks.wraps_driver = true;
    overrides.clCreateBuffer = override_clCreateBuffer;
    overrides.clCreateBufferWithProperties = override_clCreateBufferWithProperties;
    overrides.clCreateSubBuffer = override_clCreateSubBuffer;
    overrides.clRetainMemObject = override_clRetainMemObject;
    overrides.clReleaseMemObject = override_clReleaseMemObject;
}
