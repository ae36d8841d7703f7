// PoCL makes no image from a sub-buffer, crashes on one in a copy of a rectangle, and gives a
// native kernel the address of its parent. These calls get an alias instead: a buffer that uses the
// same memory, which on a CPU is the host's.
#include "preload/opencl/guard/aliases.h"

#include "preload/opencl/calls/commands.h"
#include "preload/opencl/guard/zones.h"
#include "preload/opencl/wrappers.h"

#include <stdlib.h>

static void CL_CALLBACK on_alias_destroyed(cl_mem alias, void *padded)
{
    (void)alias;
    bool was_inside = call_inside;
    call_inside = true;
    DRIVER.clReleaseMemObject(padded);
    call_inside = was_inside;
}

static cl_mem new_alias(const struct padded_view *whole)
{
    cl_mem_flags flags =
        whole->flags & ~(cl_mem_flags)(CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR);
    cl_mem alias = DRIVER.clCreateBuffer(whole->context, flags | CL_MEM_USE_HOST_PTR, whole->size,
                                         whole->contents, NULL);
    if (!alias)
        return NULL;
    DRIVER.clRetainMemObject(whole->padded);
    DRIVER.clSetMemObjectDestructorCallback(alias, on_alias_destroyed, whole->padded);
    cl_mem kept = zones_set_alias(whole->handle, alias);
    if (kept != alias)
        DRIVER.clReleaseMemObject(alias);
    return kept;
}

// NULL where the handle is not padded, or serves as it is.
static cl_mem alias_of(const struct padded_view *view)
{
    struct padded_view whole;
    if (!zones_find(view->whole, &whole) || !whole.contents)
        return NULL;
    call_is_own = true;
    cl_mem alias = whole.alias ? whole.alias : new_alias(&whole);
    call_is_own = false;
    return alias;
}

// Returns whether `copy` is to be used, which then names the alias of `whole`.
static bool redirect(const cl_image_desc *description, cl_image_desc *copy,
                     struct padded_view *whole)
{
    if (!description || !zones_find(description->buffer, whole) || whole->whole != whole->handle)
        return false;
    *copy = *description;
    copy->buffer = alias_of(whole);
    return copy->buffer != NULL;
}

static cl_mem override_clCreateImage(struct call *call, cl_context context, cl_mem_flags flags,
                                     const cl_image_format *image_format,
                                     const cl_image_desc *image_desc, void *host_ptr,
                                     cl_int *errcode_ret)
{
    struct padded_view whole;
    cl_image_desc copy;
    bool is_aliased = redirect(image_desc, &copy, &whole);
    cl_mem image = call->next->clCreateImage(
        context, flags, image_format, is_aliased ? &copy : image_desc, host_ptr, errcode_ret);
    if (is_aliased)
        zones_add_part(&whole, image, flags, 0, true);
    return image;
}

static cl_mem override_clCreateImageWithProperties(struct call *call, cl_context context,
                                                   const cl_mem_properties *properties,
                                                   cl_mem_flags flags,
                                                   const cl_image_format *image_format,
                                                   const cl_image_desc *image_desc, void *host_ptr,
                                                   cl_int *errcode_ret)
{
    struct padded_view whole;
    cl_image_desc copy;
    bool is_aliased = redirect(image_desc, &copy, &whole);
    cl_mem image = call->next->clCreateImageWithProperties(context, properties, flags, image_format,
                                                           is_aliased ? &copy : image_desc,
                                                           host_ptr, errcode_ret);
    if (is_aliased)
        zones_add_part(&whole, image, flags, 0, true);
    return image;
}

static cl_int override_clEnqueueNativeKernel(struct call *call, cl_command_queue command_queue,
                                             void (*user_func)(void *), void *args, size_t cb_args,
                                             cl_uint num_mem_objects, const cl_mem *mem_list,
                                             const void **args_mem_loc, ENQUEUE_PARAMETERS)
{
    cl_mem *list = NULL;
    if (mem_list && num_mem_objects && !(list = calloc(num_mem_objects, sizeof *list)))
        return CL_OUT_OF_HOST_MEMORY;
    for (cl_uint i = 0; list && i < num_mem_objects; i++) {
        struct padded_view view;
        cl_mem alias = zones_find(mem_list[i], &view) ? alias_of(&view) : NULL;
        list[i] = alias ? alias : mem_list[i];
    }
    cl_int status =
        call->next->clEnqueueNativeKernel(command_queue, user_func, args, cb_args, num_mem_objects,
                                          list ? list : mem_list, args_mem_loc, ENQUEUE_ARGUMENTS);
    free(list);
    return status;
}

static cl_mem copyable(cl_mem handle)
{
    struct padded_view view;
    cl_mem alias = zones_find(handle, &view) && view.whole == handle ? alias_of(&view) : NULL;
    return alias ? alias : handle;
}

static cl_int override_clEnqueueCopyBufferRect(struct call *call, cl_command_queue command_queue,
                                               cl_mem src_buffer, cl_mem dst_buffer,
                                               const size_t *src_origin, const size_t *dst_origin,
                                               const size_t *region, size_t src_row_pitch,
                                               size_t src_slice_pitch, size_t dst_row_pitch,
                                               size_t dst_slice_pitch, ENQUEUE_PARAMETERS)
{
    return call->next->clEnqueueCopyBufferRect(
        command_queue, copyable(src_buffer), copyable(dst_buffer), src_origin, dst_origin, region,
        src_row_pitch, src_slice_pitch, dst_row_pitch, dst_slice_pitch, ENQUEUE_ARGUMENTS);
}

static cl_int override_clEnqueueCopyBufferToImage(struct call *call, cl_command_queue command_queue,
                                                  cl_mem src_buffer, cl_mem dst_image,
                                                  size_t src_offset, const size_t *dst_origin,
                                                  const size_t *region, ENQUEUE_PARAMETERS)
{
    return call->next->clEnqueueCopyBufferToImage(command_queue, copyable(src_buffer), dst_image,
                                                  src_offset, dst_origin, region,
                                                  ENQUEUE_ARGUMENTS);
}

static cl_int override_clEnqueueCopyImageToBuffer(struct call *call, cl_command_queue command_queue,
                                                  cl_mem src_image, cl_mem dst_buffer,
                                                  const size_t *src_origin, const size_t *region,
                                                  size_t dst_offset, ENQUEUE_PARAMETERS)
{
    return call->next->clEnqueueCopyImageToBuffer(command_queue, src_image, copyable(dst_buffer),
                                                  src_origin, region, dst_offset,
                                                  ENQUEUE_ARGUMENTS);
}

void aliases_attach(void)
{
    hooks.wraps_driver = true;
    overrides.clCreateImage = override_clCreateImage;
    overrides.clCreateImageWithProperties = override_clCreateImageWithProperties;
    overrides.clEnqueueNativeKernel = override_clEnqueueNativeKernel;
    overrides.clEnqueueCopyBufferRect = override_clEnqueueCopyBufferRect;
    overrides.clEnqueueCopyBufferToImage = override_clEnqueueCopyBufferToImage;
    overrides.clEnqueueCopyImageToBuffer = override_clEnqueueCopyImageToBuffer;
}
