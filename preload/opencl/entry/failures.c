// Writes the `failed` and `details` events. The driver is asked only about handles that are known
// to be live.
#include "preload/opencl/entry/failures.h"

#include "preload/core/peek.h"
#include "preload/opencl/calls/devices.h"
#include "preload/opencl/calls/memory.h"
#include "preload/opencl/calls/queues.h"
#include "preload/opencl/driver.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_NUMBERS = 64, MAX_TEXT = 1024, MAX_FORMATS = 512 };

struct details {
    const uint64_t *arguments;
    uint32_t argument_count;
    struct trace_list waits;

    char *text, *choices;
    uint64_t numbers[MAX_NUMBERS];
    uint32_t count;
};

static void add(struct details *details, uint64_t number)
{
    if (details->count < MAX_NUMBERS)
        details->numbers[details->count++] = number;
}

static void *argument(const struct details *details, size_t index)
{
    return (void *)details->arguments[index];
}

static bool is_live(const void *handle, enum trace_object_kind kind)
{
    struct object *object = registry_lock(handle, kind);
    if (object)
        registry_unlock(object);
    return object != NULL;
}

static bool is_event(const void *handle)
{
    return is_live(handle, TRACE_object_event) || is_live(handle, TRACE_object_user_event);
}

static cl_context context_of(void *handle)
{
    struct memory memory;
    cl_context context = NULL;
    if (memory_find(handle, &memory))
        context = memory.context;
    else if (is_live(handle, TRACE_object_queue))
        DRIVER.clGetCommandQueueInfo(handle, CL_QUEUE_CONTEXT, sizeof context, &context, NULL);
    else if (is_live(handle, TRACE_object_kernel))
        DRIVER.clGetKernelInfo(handle, CL_KERNEL_CONTEXT, sizeof context, &context, NULL);
    else if (is_event(handle))
        DRIVER.clGetEventInfo(handle, CL_EVENT_CONTEXT, sizeof context, &context, NULL);
    return context;
}

static void add_contexts(struct details *details)
{
    for (uint32_t i = 0; i < details->argument_count; i++)
        add(details, WORD(context_of(argument(details, i))));
    for (uint32_t i = 0; i < details->waits.count && details->count < MAX_NUMBERS; i++)
        add(details, WORD(context_of(((void *const *)details->waits.items)[i])));
}

// The most generous value of a limit among the context's devices; 0 where it is unknown.
static uint64_t best_limit(cl_context context, cl_device_info name)
{
    cl_device_id devices[MAX_DEVICES];
    size_t size = 0;
    if (!is_live(context, TRACE_object_context) ||
        DRIVER.clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof devices, devices, &size))
        return 0;
    uint64_t best = 0;
    for (size_t i = 0; i < size / sizeof *devices; i++) {
        uint64_t value = 0; // a cl_uint fills its low half
        DRIVER.clGetDeviceInfo(devices[i], name, sizeof value, &value, NULL);
        if (i == 0 || (name == CL_DEVICE_MEM_BASE_ADDR_ALIGN ? value < best : value > best))
            best = value;
    }
    return best;
}

static void add_largest_allocation(struct details *details)
{
    add(details, best_limit(argument(details, 0), CL_DEVICE_MAX_MEM_ALLOC_SIZE));
}

static void add_alignment(struct details *details)
{
    add(details, best_limit(context_of(argument(details, 0)), CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8);
}

// Whether the driver's list of formats is known, and lacks this one.
static bool lacks_format(cl_context context, cl_mem_flags flags, cl_mem_object_type type,
                         uint64_t format)
{
    cl_image_format formats[MAX_FORMATS];
    cl_uint count = 0;
    flags &= CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
    if (!is_live(context, TRACE_object_context) || type < CL_MEM_OBJECT_IMAGE2D ||
        type > CL_MEM_OBJECT_IMAGE1D_BUFFER ||
        DRIVER.clGetSupportedImageFormats(context, flags ? flags : CL_MEM_READ_WRITE, type,
                                          MAX_FORMATS, formats, &count) ||
        count > MAX_FORMATS)
        return false;
    for (cl_uint i = 0; i < count; i++) {
        if (memcmp(&formats[i], &format, sizeof *formats) == 0)
            return false;
    }
    return count > 0;
}

// The flags come just before the format.
static void add_image(struct details *details, size_t format_index, const cl_image_desc *shape)
{
    static const cl_device_info limits[] = {
        CL_DEVICE_IMAGE2D_MAX_WIDTH,    CL_DEVICE_IMAGE2D_MAX_HEIGHT,
        CL_DEVICE_IMAGE3D_MAX_WIDTH,    CL_DEVICE_IMAGE3D_MAX_HEIGHT,
        CL_DEVICE_IMAGE3D_MAX_DEPTH,    CL_DEVICE_IMAGE_MAX_ARRAY_SIZE,
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE};
    uint64_t format;
    if (!peek_checked(&format, argument(details, format_index), sizeof(cl_image_format)).size)
        return;
    uint64_t numbers[] = {(uint32_t)format,        format >> 32,           shape->image_type,
                          shape->image_width,      shape->image_height,    shape->image_depth,
                          shape->image_array_size, shape->image_row_pitch, WORD(shape->buffer)};
    for (size_t i = 0; i < LENGTH(numbers); i++)
        add(details, numbers[i]);
    for (size_t i = 0; i < LENGTH(limits); i++)
        add(details, best_limit(argument(details, 0), limits[i]));
    add(details, lacks_format(argument(details, 0), details->arguments[format_index - 1],
                              shape->image_type, format));
}

// The format and the description come before the last two arguments.
static void add_described_image(struct details *details)
{
    union {
        cl_image_desc shape;
        uint64_t words[WORDS_FOR(sizeof(cl_image_desc))];
    } copy;
    size_t format = details->argument_count - 4;
    if (peek_checked(copy.words, argument(details, format + 1), sizeof copy.shape).size)
        add_image(details, format, &copy.shape);
}

static void add_image_2d(struct details *details)
{
    const uint64_t *words = details->arguments;
    add_image(details, 2,
              &(cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE2D,
                               .image_width = words[3],
                               .image_height = words[4],
                               .image_row_pitch = words[5]});
}

static void add_image_3d(struct details *details)
{
    const uint64_t *words = details->arguments;
    add_image(details, 2,
              &(cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE3D,
                               .image_width = words[3],
                               .image_height = words[4],
                               .image_depth = words[5],
                               .image_row_pitch = words[6]});
}

static void add_text(struct details *details, size_t index)
{
    if (argument(details, index))
        details->text = strndup(argument(details, index), MAX_TEXT);
}

static void add_options(struct details *details)
{
    add_text(details, 3);
}

static void add_kernel_names(struct details *details)
{
    add_text(details, 1);
    cl_program program = argument(details, 0);
    size_t size = 0;
    if (is_live(program, TRACE_object_program) &&
        !DRIVER.clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, 0, NULL, &size) && size &&
        size <= MAX_TEXT && (details->choices = calloc(1, size + 1)))
        DRIVER.clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, size, details->choices, NULL);
}

static void add_build_statuses(struct details *details)
{
    cl_program program = argument(details, 0);
    cl_device_id devices[MAX_NUMBERS];
    size_t size = 0;
    if (!is_live(program, TRACE_object_program) ||
        DRIVER.clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof devices, devices, &size))
        return;
    for (size_t i = 0; i < size / sizeof *devices; i++) {
        cl_build_status status;
        if (!DRIVER.clGetProgramBuildInfo(program, devices[i], CL_PROGRAM_BUILD_STATUS,
                                          sizeof status, &status, NULL))
            add(details, (uint64_t)status);
    }
}

static void add_queue_properties(struct details *details)
{
    cl_event event = argument(details, 0);
    cl_command_queue handle = NULL;
    if (is_event(event))
        DRIVER.clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof handle, &handle, NULL);
    struct queue *queue = queues_lock(handle);
    if (queue) {
        add(details, queue->properties);
        registry_unlock(&queue->object);
    }
}

enum { ANY = 0 };
#define ROW(function, status, add)             \
    {                                          \
        TRACE_FUNCTION_##function, status, add \
    }

static const struct {
    unsigned function;
    cl_int status;
    void (*add)(struct details *details);
} rows[] = {
    {ANY, CL_INVALID_CONTEXT, add_contexts},
    ROW(clCreateBuffer, CL_INVALID_BUFFER_SIZE, add_largest_allocation),
    ROW(clCreateBufferWithProperties, CL_INVALID_BUFFER_SIZE, add_largest_allocation),
    ROW(clCreateSubBuffer, CL_MISALIGNED_SUB_BUFFER_OFFSET, add_alignment),
    ROW(clCreateImage, ANY, add_described_image),
    ROW(clCreateImageWithProperties, ANY, add_described_image),
    ROW(clCreateImage2D, ANY, add_image_2d),
    ROW(clCreateImage3D, ANY, add_image_3d),
    ROW(clBuildProgram, CL_INVALID_BUILD_OPTIONS, add_options),
    ROW(clCompileProgram, CL_INVALID_COMPILER_OPTIONS, add_options),
    ROW(clLinkProgram, CL_INVALID_LINKER_OPTIONS, add_options),
    ROW(clCreateKernel, CL_INVALID_KERNEL_NAME, add_kernel_names),
    ROW(clCreateKernel, CL_INVALID_PROGRAM_EXECUTABLE, add_build_statuses),
    ROW(clCreateKernelsInProgram, CL_INVALID_PROGRAM_EXECUTABLE, add_build_statuses),
    ROW(clGetEventProfilingInfo, CL_PROFILING_INFO_NOT_AVAILABLE, add_queue_properties),
};

static void describe_details(const struct call *call, struct trace_list arguments,
                             struct trace_list waits)
{
    for (size_t i = 0; i < LENGTH(rows); i++) {
        if ((rows[i].function != ANY && rows[i].function != call->function) ||
            (rows[i].status != ANY && rows[i].status != call->status))
            continue;
        struct details details = {
            .arguments = arguments.items, .argument_count = arguments.count, .waits = waits};
        call_is_own = true;
        rows[i].add(&details);
        call_is_own = false;
        EMIT(details, .text = details.text ? details.text : "",
             .choices = details.choices ? details.choices : "",
             .numbers = {details.numbers, details.count});
        free(details.text);
        free(details.choices);
        return;
    }
}

void failures_record(struct call *call, struct trace_list arguments, struct trace_list waits)
{
    ISOLATED;
    call_record(call, arguments);
    call_write_backtrace(call);
    call->has_return = false;
    if (!call->recorded)
        return;
    describe_details(call, arguments, waits);
    EMIT(failed, .call = call->seq, .status = call->status, .arguments = arguments);
}
