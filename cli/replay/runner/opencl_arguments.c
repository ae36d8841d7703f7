// Makes the memory objects and samplers of a launch, and moves their contents.
#include "cli/replay/runner/opencl.h"

#include "cli/common/errors.h"
#include "cli/replay/folder.h"

enum { LARGEST_ALIGNMENT = 128 }; // of a long16

static bool has_svm(const LdcRunner *runner)
{
    cl_device_svm_capabilities capabilities = 0;
    clGetDeviceInfo(runner->device, CL_DEVICE_SVM_CAPABILITIES, sizeof capabilities, &capabilities,
                    NULL);
    return capabilities != 0;
}

static bool make_view(LdcRunner *runner, size_t index, const LdcReplayedMemory *whole,
                      cl_buffer_region span, GError **error)
{
    const LdcReplayArgument *argument = &runner->capture->arguments[index];
    LdcReplayedMemory *binding = &runner->bindings[index];
    cl_buffer_region region = {argument->origin - span.origin, argument->size};
    cl_int status = CL_SUCCESS;
    if (whole->pointer)
        binding->pointer = whole->pointer + region.origin;
    else if (region.size == span.size)
        binding->memory = whole->memory;
    else
        binding->memory =
            clCreateSubBuffer(whole->memory, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
    return ldc_opencl_check(status, error, "make '%s' a sub-buffer at byte %zu", argument->name,
                            region.origin);
}

// One allocation, just large enough for all views of the argument's storage.
static bool make_storage(LdcRunner *runner, size_t first, GError **error)
{
    const LdcReplayCapture *capture = runner->capture;
    const LdcReplayArgument *arguments = capture->arguments;
    size_t begin = SIZE_MAX, end = 0;
    bool has_several_origins = false;
    for (size_t i = first; i < capture->count; i++) {
        if (arguments[i].first_view != first)
            continue;
        begin = MIN(begin, arguments[i].origin);
        end = MAX(end, arguments[i].origin + arguments[i].size);
        has_several_origins |= arguments[i].origin != arguments[first].origin;
    }
    bool is_svm = arguments[first].kind == LDC_REPLAY_SVM && has_svm(runner);
    if (is_svm && has_several_origins)
        begin -= begin % LARGEST_ALIGNMENT;
    cl_buffer_region span = {begin, end - begin};
    LdcReplayedMemory whole = {0};
    cl_int status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    if (!is_svm)
        whole.memory = clCreateBuffer(runner->context, CL_MEM_READ_WRITE, span.size, NULL, &status);
    else if ((whole.pointer = clSVMAlloc(runner->context, CL_MEM_READ_WRITE, span.size, 0)))
        status = CL_SUCCESS;
    if (!ldc_opencl_check(status, error, "allocate %zu bytes for '%s'", span.size,
                          arguments[first].name))
        return false;
    for (size_t i = capture->count; i-- > first;) {
        if (arguments[i].first_view != first)
            continue;
        if (!make_view(runner, i, &whole, span, error))
            return false;
    }
    return true;
}

// The driver copies as many bytes as it computes for the image, so the files must be of that size.
static bool check_image(LdcRunner *runner, size_t index, GError **error)
{
    const LdcReplayArgument *argument = &runner->capture->arguments[index];
    const LdcReplayedMemory *binding = &runner->bindings[index];
    size_t size = 0;
    clGetImageInfo(binding->memory, CL_IMAGE_ELEMENT_SIZE, sizeof size, &size, NULL);
    bool fits = true;
    for (size_t i = 0; i < 3; i++)
        fits &= g_size_checked_mul(&size, size, binding->region[i]);
    return (fits && size == argument->size) ||
           ldc_fail(error,
                    LDC_CAPTURE_MANIFEST " is malformed: the 'image' and 'size' of '%s' differ",
                    argument->name);
}

static bool make_image(LdcRunner *runner, size_t index, GError **error)
{
    const LdcReplayArgument *argument = &runner->capture->arguments[index];
    const LdcReplayArgument *first = &runner->capture->arguments[argument->first_view];
    LdcReplayedMemory *binding = &runner->bindings[index];
    json_object *image = json_object_object_get(argument->description, "image");
    if (first != argument && first->origin == argument->origin &&
        json_object_equal(image, json_object_object_get(first->description, "image"))) {
        *binding = runner->bindings[argument->first_view];
        return check_image(runner, index, error);
    }
    size_t width = ldc_json_size(image, "width"), height = MAX(ldc_json_size(image, "height"), 1),
           depth = MAX(ldc_json_size(image, "depth"), 1);
    *binding = (LdcReplayedMemory){.region = {width, height, depth}};
    cl_image_format format = {(cl_channel_order)ldc_json_size(image, "channel_order"),
                              (cl_channel_type)ldc_json_size(image, "channel_type")};
    cl_mem_object_type type = (cl_mem_object_type)ldc_json_size(image, "type");
    bool is_array_2d = type == CL_MEM_OBJECT_IMAGE2D_ARRAY, is_3d = type == CL_MEM_OBJECT_IMAGE3D;
    cl_image_desc shape = {.image_type = type,
                           .image_width = width,
                           .image_height =
                               type == CL_MEM_OBJECT_IMAGE2D || is_array_2d || is_3d ? height : 0,
                           .image_depth = is_3d ? depth : 0,
                           .image_array_size = type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? height
                                               : is_array_2d                       ? depth
                                                                                   : 0};
    // A device may have a format for reading only.
    size_t captured_flags = ldc_json_size(argument->description, "flags");
    cl_mem_flags flags =
        captured_flags == SIZE_MAX ? 0 : captured_flags & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY);
    cl_int status = CL_SUCCESS;
    if (type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
        shape.buffer =
            clCreateBuffer(runner->context, CL_MEM_READ_WRITE, argument->size, NULL, &status);
    if (status == CL_SUCCESS)
        binding->memory = clCreateImage(runner->context, flags, &format, &shape, NULL, &status);
    return ldc_opencl_check(status, error, "make the image '%s'", argument->name) &&
           check_image(runner, index, error);
}

bool ldc_opencl_allocate(LdcRunner *runner, GError **error)
{
    for (size_t i = 0; i < runner->capture->count; i++) {
        const LdcReplayArgument *argument = &runner->capture->arguments[i];
        if (!ldc_replay_is_memory(argument))
            continue;
        if (argument->kind == LDC_REPLAY_IMAGE
                ? !make_image(runner, i, error)
                : argument->first_view == i && !make_storage(runner, i, error))
            return false;
    }
    return true;
}

static cl_int set_sampler(LdcRunner *runner, cl_uint index, json_object *settings)
{
    cl_int status;
    cl_sampler sampler =
        clCreateSampler(runner->context, ldc_json_flag(settings, "normalized"),
                        (cl_addressing_mode)ldc_json_size(settings, "addressing"),
                        (cl_filter_mode)ldc_json_size(settings, "filter"), &status);
    return status ? status : clSetKernelArg(runner->kernel, index, sizeof sampler, &sampler);
}

static cl_int set_value(LdcRunner *runner, cl_uint index)
{
    const LdcReplayCapture *capture = runner->capture;
    size_t size = capture->arguments[index].size;
    g_autofree char *bytes = g_memdup2(g_bytes_get_data(capture->arguments[index].in, NULL), size);
    for (size_t i = capture->declared; i < capture->count; i++) {
        if (capture->arguments[i].holder == index)
            memcpy(bytes + capture->arguments[i].offset, &runner->bindings[i].pointer,
                   sizeof(void *));
    }
    return clSetKernelArg(runner->kernel, index, size, bytes);
}

static cl_int set_argument(LdcRunner *runner, cl_uint index)
{
    const LdcReplayArgument *argument = &runner->capture->arguments[index];
    const LdcReplayedMemory *binding = &runner->bindings[index];
    switch (argument->kind) {
    case LDC_REPLAY_VALUE:
        return set_value(runner, index);
    case LDC_REPLAY_LOCAL:
        return clSetKernelArg(runner->kernel, index, argument->size, NULL);
    case LDC_REPLAY_SAMPLER:
        return set_sampler(runner, index, json_object_object_get(argument->description, "sampler"));
    default:
        return binding->pointer
                   ? clSetKernelArgSVMPointer(runner->kernel, index, binding->pointer)
                   : clSetKernelArg(runner->kernel, index, sizeof(cl_mem), &binding->memory);
    }
}

bool ldc_opencl_bind(LdcRunner *runner, GError **error)
{
    const LdcReplayCapture *capture = runner->capture;
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    for (cl_uint i = 0; i < capture->count; i++) {
        const char *name = capture->arguments[i].name;
        if (i < capture->declared) {
            if (!ldc_opencl_check(set_argument(runner, i), error, "set the argument '%s'", name))
                return false;
        } else if (runner->bindings[i].pointer) {
            g_ptr_array_add(members, runner->bindings[i].pointer);
        } else if (runner->bindings[i].memory) {
            return ldc_fail(error, "'%s' needs shared virtual memory, which the device lacks",
                            name);
        }
    }
    return !members->len ||
           ldc_opencl_check(clSetKernelExecInfo(runner->kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS,
                                                members->len * sizeof(void *), members->pdata),
                            error, "name the pointers within the arguments");
}

static bool write_argument(LdcRunner *runner, size_t index, const void *bytes, GError **error)
{
    const LdcReplayArgument *argument = &runner->capture->arguments[index];
    const LdcReplayedMemory *binding = &runner->bindings[index];
    cl_command_queue queue = runner->queue;
    cl_int status;
    if (!bytes)
        status = CL_OUT_OF_HOST_MEMORY;
    else if (argument->kind == LDC_REPLAY_IMAGE)
        status = clEnqueueWriteImage(queue, binding->memory, true, (size_t[3]){0}, binding->region,
                                     0, 0, bytes, 0, NULL, NULL);
    else if (binding->pointer)
        status =
            clEnqueueSVMMemcpy(queue, true, binding->pointer, bytes, argument->size, 0, NULL, NULL);
    else
        status = clEnqueueWriteBuffer(queue, binding->memory, true, 0, argument->size, bytes, 0,
                                      NULL, NULL);
    return ldc_opencl_check(status, error, "write '%s'", argument->name);
}

// Arguments without captured contents are zeroed first, since another argument may have contents
// for the same bytes.
bool ldc_opencl_fill(LdcRunner *runner, GError **error)
{
    const LdcReplayArgument *arguments = runner->capture->arguments;
    for (size_t i = 0; i < runner->capture->count; i++) {
        if (!ldc_replay_is_memory(&arguments[i]) || arguments[i].in)
            continue;
        g_autofree void *zeros = g_try_malloc0(arguments[i].size);
        if (!write_argument(runner, i, zeros, error))
            return false;
    }
    for (size_t i = 0; i < runner->capture->count; i++)
        if (ldc_replay_is_memory(&arguments[i]) && arguments[i].in &&
            !write_argument(runner, i, g_bytes_get_data(arguments[i].in, NULL), error))
            return false;
    return true;
}

bool ldc_runner_read(LdcRunner *runner, size_t argument, void *bytes, GError **error)
{
    const LdcReplayArgument *captured = &runner->capture->arguments[argument];
    const LdcReplayedMemory *binding = &runner->bindings[argument];
    cl_command_queue queue = runner->queue;
    cl_int status;
    if (captured->kind == LDC_REPLAY_IMAGE)
        status = clEnqueueReadImage(queue, binding->memory, true, (size_t[3]){0}, binding->region,
                                    0, 0, bytes, 0, NULL, NULL);
    else if (binding->pointer)
        status =
            clEnqueueSVMMemcpy(queue, true, bytes, binding->pointer, captured->size, 0, NULL, NULL);
    else
        status = clEnqueueReadBuffer(queue, binding->memory, true, 0, captured->size, bytes, 0,
                                     NULL, NULL);
    return ldc_opencl_check(status, error, "read '%s'", captured->name);
}
