// Makes memory objects.
#include "preload/opencl/calls/memory.h"

#include "preload/core/peek.h"
#include "preload/opencl/calls/mappings.h"
#include "preload/opencl/driver.h"
#include "preload/opencl/wrappers.h"

#define KERNEL_ACCESS (CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY)
#define HOST_ACCESS (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)
#define HOST_POINTER (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR)

static void describe(struct object *object, bool restated)
{
    struct memory *memory = (struct memory *)object;
    EMIT(memory, .function = memory->function, OBJECT_FIELDS(object, restated),
         .kind = memory->kind, .foreign = memory->foreign, .number = memory->number,
         .origin = memory->origin, .size = memory->size,
         .flags = (memory->flags & TRACE_OPENCL_BITS) | memory->usm, .host = WORD(memory->host),
         .image = {memory->image, memory->kind == TRACE_memory_image ? IMAGE_WORDS : 0},
         .sample = memory->first_bytes);
    memory->first_bytes = (struct trace_bytes){0};
    memory->function = TRACE_FUNCTION_none;
}

static void clear(struct object *object)
{
    mappings_forget(((const struct memory *)object)->number, object->handle);
}

static const struct object_class memory_class = {
    .kind = TRACE_object_memory, .describe = describe, .clear = clear};

bool memory_is_opencls(const struct object *object)
{
    return object->class == &memory_class;
}

bool memory_find(const void *handle, struct memory *copy)
{
    struct memory *memory = registry_lock(handle, TRACE_object_memory);
    if (!memory)
        return false;
    *copy = *memory;
    registry_unlock(&memory->object);
    return true;
}

// `parent`, if not NULL, is the object of whose bytes the new one is a view.
static struct memory *new_view(const struct call *call, enum trace_memory_kind kind,
                               const void *handle, cl_mem parent, cl_mem_flags flags)
{
    struct memory *memory = registry_new(&memory_class, sizeof *memory, handle, call->site), base;
    if (!memory)
        return NULL;
    memory->kind = kind;
    memory->flags = flags;
    if (!parent || !memory_find(parent, &base)) {
        memory->number = registry_next_buffer_number();
        memory->foreign = parent != NULL;
        return memory;
    }
    memory->number = base.number;
    memory->context = base.context;
    memory->foreign = base.foreign;
    memory->origin = base.origin;
    memory->host = base.host;
    memory->flags |= base.flags & (HOST_POINTER | (flags & KERNEL_ACCESS ? 0 : KERNEL_ACCESS) |
                                   (flags & HOST_ACCESS ? 0 : HOST_ACCESS));
    return memory;
}

struct memory *memory_new(const struct call *call, enum trace_memory_kind kind, const void *handle,
                          cl_context context)
{
    struct memory *memory = new_view(call, kind, handle, NULL, 0);
    if (memory)
        memory->context = context;
    return memory;
}

static void add_with_contents(const struct call *call, struct memory *memory, const void *host,
                              size_t contiguous_bytes)
{
    uint64_t words[WORDS_FOR(TRACE_MAX_SAMPLE_BYTES)];
    if (host && memory->flags & CL_MEM_USE_HOST_PTR) {
        memory->host = host;
        HOOKS_RUN(host_memory_shared);
    }
    // With CL_MEM_USE_HOST_PTR the driver may not have touched the memory, so the pointer may be
    // bad.
    if (host && recorder_is_on())
        memory->first_bytes =
            (memory->host ? peek_checked : peek)(words, host, peek_sample_size(contiguous_bytes));
    objects_add(call, memory);
}

static cl_mem add_buffer(struct call *call, cl_mem handle, cl_context context,
                         const cl_mem_properties *properties, cl_mem_flags flags, size_t size,
                         const void *host)
{
    struct memory *memory = memory_new(call, TRACE_memory_buffer, handle, context);
    if (memory) {
        memory->foreign = properties && properties[0]; // all properties are extensions
        memory->flags = flags;
        memory->size = size;
        memory->function = call->recorded ? TRACE_FUNCTION_none : call->function;
        call->seq = call->recorded ? call->seq : recorder_thread()->writer.seq;
        call->recorded = recorder_is_on();
        add_with_contents(call, memory, host, size);
    }
    return handle;
}

cl_mem wrap_clCreateBuffer(struct call *call, cl_context context, cl_mem_flags flags, size_t size,
                           void *host_ptr, cl_int *errcode_ret)
{
    // A call is normally recorded before the driver gets it, in case that crashes. With no host
    // pointer and a live context it cannot, so one `memory` event afterwards records both the call
    // and the buffer.
    bool is_safe = !host_ptr && registry_serial(context);
    cl_mem buffer = is_safe
                        ? forward_clCreateBuffer(call, context, flags, size, NULL, errcode_ret)
                        : record_clCreateBuffer(call, context, flags, size, host_ptr, errcode_ret);
    return add_buffer(call, buffer, context, NULL, flags, size, host_ptr);
}

cl_mem wrap_clCreateBufferWithProperties(struct call *call, cl_context context,
                                         const cl_mem_properties *properties, cl_mem_flags flags,
                                         size_t size, void *host_ptr, cl_int *errcode_ret)
{
    cl_mem buffer = record_clCreateBufferWithProperties(call, context, properties, flags, size,
                                                        host_ptr, errcode_ret);
    return add_buffer(call, buffer, context, properties, flags, size, host_ptr);
}

cl_mem wrap_clCreateSubBuffer(struct call *call, cl_mem buffer, cl_mem_flags flags,
                              cl_buffer_create_type buffer_create_type,
                              const void *buffer_create_info, cl_int *errcode_ret)
{
    cl_buffer_region region = {0};
    if (buffer_create_info && buffer_create_type == CL_BUFFER_CREATE_TYPE_REGION)
        region = *(const cl_buffer_region *)buffer_create_info;
    uint64_t words[] = {
        WORD(buffer),      flags,         buffer_create_type, WORD(buffer_create_info),
        WORD(errcode_ret), region.origin, region.size};
    call_record(call, (struct trace_list){words, LENGTH(words)});
    cl_mem handle = forward_clCreateSubBuffer(call, buffer, flags, buffer_create_type,
                                              buffer_create_info, errcode_ret);
    struct memory *memory = new_view(call, TRACE_memory_sub_buffer, handle, buffer, flags);
    if (memory) {
        memory->origin += region.origin;
        memory->size = region.size;
        if (memory->host)
            memory->host = (const char *)memory->host + region.origin;
    }
    objects_add(call, memory);
    return handle;
}

static size_t query_image(cl_mem image, cl_image_info name)
{
    size_t value = 0;
    DRIVER.clGetImageInfo(image, name, sizeof value, &value, NULL);
    return value;
}

// Asks the driver, which alone knows the size of an element and of a shared texture.
static void measure(struct memory *memory)
{
    cl_mem handle = (cl_mem)memory->object.handle;
    cl_mem_object_type type = CL_MEM_OBJECT_BUFFER;
    call_is_own = true;
    DRIVER.clGetMemObjectInfo(handle, CL_MEM_TYPE, sizeof type, &type, NULL);
    DRIVER.clGetMemObjectInfo(handle, CL_MEM_SIZE, sizeof memory->size, &memory->size, NULL);
    if (type != CL_MEM_OBJECT_BUFFER && type != CL_MEM_OBJECT_PIPE) {
        cl_image_format format = {0};
        DRIVER.clGetImageInfo(handle, CL_IMAGE_FORMAT, sizeof format, &format, NULL);
        size_t *image = memory->image;
        bool has_rows = type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY ||
                        type == CL_MEM_OBJECT_IMAGE3D;
        image[IMAGE_WIDTH] = query_image(handle, CL_IMAGE_WIDTH);
        image[IMAGE_HEIGHT] = has_rows ? query_image(handle, CL_IMAGE_HEIGHT) : 1;
        image[IMAGE_DEPTH] =
            type == CL_MEM_OBJECT_IMAGE3D ? query_image(handle, CL_IMAGE_DEPTH) : 1;
        if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY)
            image[has_rows ? IMAGE_DEPTH : IMAGE_HEIGHT] = query_image(handle, CL_IMAGE_ARRAY_SIZE);
        image[IMAGE_ELEMENT_SIZE] = query_image(handle, CL_IMAGE_ELEMENT_SIZE);
        image[IMAGE_CHANNEL_ORDER] = format.image_channel_order;
        image[IMAGE_CHANNEL_TYPE] = format.image_channel_data_type;
        memory->kind = TRACE_memory_image;
        memory->size = image[IMAGE_WIDTH] * image[IMAGE_HEIGHT] * image[IMAGE_DEPTH] *
                       image[IMAGE_ELEMENT_SIZE];
    }
    call_is_own = false;
}

// `description` is NULL for the calls of OpenCL 1.0.
static cl_mem add_image(const struct call *call, cl_mem handle, cl_context context,
                        const cl_mem_properties *properties, cl_mem_flags flags,
                        const cl_image_desc *description, const void *host)
{
    cl_mem parent = handle && description ? description->buffer : NULL;
    struct memory *memory = new_view(call, TRACE_memory_image, handle, parent, flags);
    if (!memory)
        return handle;
    memory->context = context;
    measure(memory);
    size_t row = memory->image[IMAGE_WIDTH] * memory->image[IMAGE_ELEMENT_SIZE];
    bool is_padded_view =
        parent && (description->image_slice_pitch ||
                   (description->image_row_pitch && description->image_row_pitch != row));
    memory->foreign |= (properties && properties[0]) || is_padded_view ||
                       (description && description->num_mip_levels > 1);
    add_with_contents(call, memory, host, row);
    return handle;
}

cl_mem wrap_clCreateImage(struct call *call, cl_context context, cl_mem_flags flags,
                          const cl_image_format *image_format, const cl_image_desc *image_desc,
                          void *host_ptr, cl_int *errcode_ret)
{
    cl_mem image =
        record_clCreateImage(call, context, flags, image_format, image_desc, host_ptr, errcode_ret);
    return add_image(call, image, context, NULL, flags, image_desc, host_ptr);
}

cl_mem wrap_clCreateImageWithProperties(struct call *call, cl_context context,
                                        const cl_mem_properties *properties, cl_mem_flags flags,
                                        const cl_image_format *image_format,
                                        const cl_image_desc *image_desc, void *host_ptr,
                                        cl_int *errcode_ret)
{
    cl_mem image = record_clCreateImageWithProperties(
        call, context, properties, flags, image_format, image_desc, host_ptr, errcode_ret);
    return add_image(call, image, context, properties, flags, image_desc, host_ptr);
}

cl_mem wrap_clCreateImage2D(struct call *call, cl_context context, cl_mem_flags flags,
                            const cl_image_format *image_format, size_t image_width,
                            size_t image_height, size_t image_row_pitch, void *host_ptr,
                            cl_int *errcode_ret)
{
    cl_mem image = record_clCreateImage2D(call, context, flags, image_format, image_width,
                                          image_height, image_row_pitch, host_ptr, errcode_ret);
    return add_image(call, image, context, NULL, flags, NULL, host_ptr);
}

cl_mem wrap_clCreateImage3D(struct call *call, cl_context context, cl_mem_flags flags,
                            const cl_image_format *image_format, size_t image_width,
                            size_t image_height, size_t image_depth, size_t image_row_pitch,
                            size_t image_slice_pitch, void *host_ptr, cl_int *errcode_ret)
{
    cl_mem image = record_clCreateImage3D(call, context, flags, image_format, image_width,
                                          image_height, image_depth, image_row_pitch,
                                          image_slice_pitch, host_ptr, errcode_ret);
    return add_image(call, image, context, NULL, flags, NULL, host_ptr);
}

static cl_mem add_foreign(const struct call *call, enum trace_memory_kind kind, cl_mem handle,
                          cl_context context, cl_mem_flags flags)
{
    struct memory *memory = memory_new(call, kind, handle, context);
    if (memory) {
        memory->foreign = true;
        memory->flags = flags;
        measure(memory);
    }
    objects_add(call, memory);
    return handle;
}

cl_mem wrap_clCreatePipe(struct call *call, cl_context context, cl_mem_flags flags,
                         cl_uint pipe_packet_size, cl_uint pipe_max_packets,
                         const cl_pipe_properties *properties, cl_int *errcode_ret)
{
    cl_mem pipe = record_clCreatePipe(call, context, flags, pipe_packet_size, pipe_max_packets,
                                      properties, errcode_ret);
    return add_foreign(call, TRACE_memory_pipe, pipe, context, flags);
}

#define DEFINE_FROM_GL_OBJECT(name, object)                                       \
    cl_mem wrap_##name(struct call *call, cl_context context, cl_mem_flags flags, \
                       cl_GLuint object, cl_int *errcode_ret)                     \
    {                                                                             \
        cl_mem shared = record_##name(call, context, flags, object, errcode_ret); \
        return add_foreign(call, TRACE_memory_buffer, shared, context, flags);    \
    }
DEFINE_FROM_GL_OBJECT(clCreateFromGLBuffer, bufobj)
DEFINE_FROM_GL_OBJECT(clCreateFromGLRenderbuffer, renderbuffer)

#define DEFINE_FROM_GL_TEXTURE(name)                                                     \
    cl_mem wrap_##name(struct call *call, cl_context context, cl_mem_flags flags,        \
                       cl_GLenum target, cl_GLint miplevel, cl_GLuint texture,           \
                       cl_int *errcode_ret)                                              \
    {                                                                                    \
        cl_mem shared =                                                                  \
            record_##name(call, context, flags, target, miplevel, texture, errcode_ret); \
        return add_foreign(call, TRACE_memory_image, shared, context, flags);            \
    }
DEFINE_FROM_GL_TEXTURE(clCreateFromGLTexture)
DEFINE_FROM_GL_TEXTURE(clCreateFromGLTexture2D)
DEFINE_FROM_GL_TEXTURE(clCreateFromGLTexture3D)

cl_mem wrap_clCreateFromEGLImageKHR(struct call *call, cl_context context,
                                    CLeglDisplayKHR egldisplay, CLeglImageKHR eglimage,
                                    cl_mem_flags flags,
                                    const cl_egl_image_properties_khr *properties,
                                    cl_int *errcode_ret)
{
    cl_mem shared = record_clCreateFromEGLImageKHR(call, context, egldisplay, eglimage, flags,
                                                   properties, errcode_ret);
    return add_foreign(call, TRACE_memory_image, shared, context, flags);
}
