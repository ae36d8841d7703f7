// Makes calls that the driver refuses. The comment after each is a pattern for its explanation.
#include "../case.h"

static const char *source =
    "kernel void bump(global int *data) { data[get_global_id(0)] += 1; }\n"
    "__attribute__((reqd_work_group_size(4, 2, 1))) kernel void fixed(void) {}\n"
    "kernel void mixed(local int *scratch, int count, read_only image2d_t picture,\n"
    "                  global int *data) {}\n";

static char host[4096];
static cl_mem buffer, image;
static cl_int status;

#define SIZES(...) ((size_t[]){__VA_ARGS__})
#define LAUNCH(kernel, dimensions, global, local) \
    clEnqueueNDRangeKernel(queue, kernel, dimensions, NULL, global, local, 0, NULL, NULL)
#define SUB_BUFFER(parent, flags, origin, size)                    \
    clCreateSubBuffer(parent, flags, CL_BUFFER_CREATE_TYPE_REGION, \
                      &(cl_buffer_region){origin, size}, &status)
#define IMAGE(flags, order, type, width, height)                                             \
    clCreateImage2D(context, flags, &(cl_image_format){order, type}, width, height, 0, NULL, \
                    &status)
#define READ_RECT(region, row, slice)                                                            \
    clEnqueueReadBufferRect(queue, buffer, CL_TRUE, SIZES(0, 0, 0), SIZES(0, 0, 0), region, row, \
                            slice, 0, 0, host, 0, NULL, NULL)
#define NO_EVENTS 0, NULL, NULL

static void launches(void)
{
    cl_kernel bump = new_kernel(source, "bump", "-cl-std=CL1.2");
    cl_kernel fixed = new_kernel(source, "fixed", "-cl-std=CL1.2");
    MUST(clSetKernelArg(bump, 0, sizeof buffer, &buffer));
    LAUNCH(bump, 1, SIZES(30), SIZES(8));
    // says: local_work_size[0] is 8, which does not divide global_work_size[0], 30
    LAUNCH(bump, 2, SIZES(4, 10), SIZES(2, 3));
    // says: local_work_size[1] is 3, which does not divide global_work_size[1], 10
    LAUNCH(bump, 0, SIZES(1), NULL);
    // says: work_dim is 0, but must be at least 1
    LAUNCH(bump, 4, SIZES(1, 1, 1, 1), NULL);
    // says: work_dim is 4, above CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS
    LAUNCH(bump, 2, SIZES(512, 512), SIZES(256, 512));
    // says: local_work_size (256,512) makes work-groups of 131072 work-items, above CL_DEVICE_*
    LAUNCH(bump, 1, SIZES(1000000), SIZES(1000000));
    // says: local_work_size* 1000000*, above CL_DEVICE_MAX_WORK_*
    LAUNCH(fixed, 1, SIZES(8), SIZES(4));
    // says: the work-group is (4,1,1), but the kernel has reqd_work_group_size(4,2,1)
    clFlush(NULL);
    // says: command_queue is NULL
}

static void arguments(void)
{
    cl_kernel mixed = new_kernel(source, "mixed", "");
    clSetKernelArg(mixed, 4, sizeof(int), host);
    // says: arg_index is 4, but kernel 'mixed' has 4 parameters, counted from 0
    clSetKernelArg(mixed, 0, 64, host);
    // says: arg_value is not NULL, but 'scratch' (local int*) of kernel 'mixed' is local memory*
    clSetKernelArg(mixed, 1, sizeof(int), NULL);
    // says: arg_value is NULL, but 'count' (int) of kernel 'mixed' needs a value
}

static void programs(void)
{
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    clCreateKernel(program, "bump", &status);
    // says: the program has not been built
    clBuildProgram(program, 0, NULL, "-no-such-option", NULL, NULL);
    // says: the driver does not accept the options '-no-such-option'
    clBuildProgram(program, 1, NULL, "", NULL, NULL);
    // says: num_devices is 1, but device_list is NULL
    clBuildProgram(program, 0, NULL, "", NULL, host);
    // says: pfn_notify is NULL, but user_data is not
    MUST(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    clCreateKernel(program, "bumb", &status);
    // says: the program has no kernel 'bumb'; it has bump, fixed, mixed
    clCreateKernel(program, NULL, &status);
    // says: kernel_name is NULL
}

static void creations(void)
{
    clCreateBuffer(context, 0, 0, NULL, &status);
    // says: size is 0, but a buffer needs at least 1 byte
    clCreateBuffer(context, 0, (size_t)1 << 46, NULL, &status);
    // says: size is 64 TiB, above CL_DEVICE_MAX_MEM_ALLOC_SIZE, *
    clCreateBuffer(context, 0, (size_t)-4, NULL, &status);
    // says: size is 18446744073709551612, which is -4 as a signed number
    clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, NULL, &status);
    // says: flags has CL_MEM_WRITE_ONLY and CL_MEM_READ_ONLY, which exclude each other
    clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 4, NULL, &status);
    // says: flags has CL_MEM_COPY_HOST_PTR, but host_ptr is NULL
    clCreateBuffer(context, CL_MEM_READ_ONLY, 4, host, &status);
    // says: host_ptr is not NULL, but flags has neither *
    SUB_BUFFER(buffer, 0, 4, 16);
    // says: the region's origin is 4, which is not a multiple of *_ALIGN, 128 bytes
    SUB_BUFFER(buffer, 0, 0, 0);
    // says: the region's size is 0
    SUB_BUFFER(buffer, CL_MEM_COPY_HOST_PTR, 0, 16);
    // says: flags has CL_MEM_COPY_HOST_PTR, which a sub-buffer can only inherit
    cl_mem part = SUB_BUFFER(buffer, 0, 128, 256), input = new_buffer(CL_MEM_READ_ONLY, 64, host);
    SUB_BUFFER(part, 0, 0, 16);
    // says: buffer #0+128b is itself a sub-buffer
    SUB_BUFFER(input, CL_MEM_READ_WRITE, 0, 16);
    // says: flags has CL_MEM_READ_WRITE, but buffer #2 is CL_MEM_READ_ONLY
    IMAGE(0, CL_RGBA, CL_FLOAT, 4, 1 << 24);
    // says: image_height is 16777216, above CL_DEVICE_IMAGE2D_MAX_HEIGHT, *
    IMAGE(0, CL_RGB, CL_UNORM_SHORT_565, 4, 4);
    // says: no device supports the format {CL_RGB, CL_UNORM_SHORT_565} for this type of image *
    cl_mem bytes = IMAGE(0, CL_RGBA, CL_UNORM_INT8, 4, 4);
    size_t zero[3] = {0};
    clEnqueueCopyImage(queue, image, bytes, zero, zero, SIZES(1, 1, 1), NO_EVENTS);
    // says: image #1 has the format {CL_RGBA, CL_FLOAT}, but image #3 has {CL_RGBA, CL_UNORM_INT8}
    clEnqueueCopyBuffer(queue, SUB_BUFFER(buffer, 0, 0, 256), part, 100, 0, 64, NO_EVENTS);
    // says: the source, bytes 100 to 163 of buffer #0, overlaps the destination, bytes 128 to 191
}

static void transfers(void)
{
    clEnqueueFillBuffer(queue, buffer, host, 12, 0, 48, NO_EVENTS);
    // says: pattern_size is 12, but must be a power of two from 1 to 128
    clEnqueueFillBuffer(queue, buffer, host, 8, 0, 20, NO_EVENTS);
    // says: size is 20, which is not a multiple of pattern_size, 8
    READ_RECT(SIZES(16, 2, 0), 0, 0);
    // says: region[2] is 0, but each must be at least 1
    READ_RECT(SIZES(16, 2, 1), 4, 0);
    // says: buffer_row_pitch is 4, less than region[0], 16
    READ_RECT(SIZES(16, 4, 2), 32, 64);
    // says: buffer_slice_pitch is 64, less than region[1], 4, times the row pitch, 32
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, NULL, NO_EVENTS);
    // says: ptr is NULL
    clEnqueueReadImage(queue, buffer, CL_TRUE, SIZES(0, 0, 0), SIZES(1, 1, 1), 0, 0, host, 0, 0, 0);
    // says: the argument 'image' is buffer #0, not an image
    clEnqueueUnmapMemObject(queue, buffer, host, NO_EVENTS);
    // says: buffer #0 is not mapped, or has been unmapped already
    char *mapped = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, 64, NO_EVENTS, NULL);
    clEnqueueUnmapMemObject(queue, buffer, mapped + 16, NO_EVENTS);
    // says: mapped_ptr is 16 bytes past the pointer that the map of buffer #0 returned
    MUST(clEnqueueUnmapMemObject(queue, buffer, mapped, NO_EVENTS));
}

static void events(void)
{
    cl_event marker, user = clCreateUserEvent(context, &status);
    clEnqueueMarkerWithWaitList(queue, 2, NULL, NULL);
    // says: num_events_in_wait_list is 2, but event_wait_list is NULL
    clEnqueueMarkerWithWaitList(queue, 0, &user, NULL);
    // says: num_events_in_wait_list is 0, but event_wait_list is not NULL
    clEnqueueMarkerWithWaitList(queue, 2, (cl_event[]){user, NULL}, NULL);
    // says: event_wait_list[1] is NULL
    clWaitForEvents(0, &user);
    // says: num_events is 0, but must be at least 1
    clSetUserEventStatus(user, CL_RUNNING);
    // says: execution_status is 1, but must be CL_COMPLETE or negative
    MUST(clSetUserEventStatus(user, CL_COMPLETE));
    clSetUserEventStatus(user, CL_COMPLETE);
    // says: the event's status has been set already, which can be done only once
    MUST(clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker));
    MUST(clFinish(queue));
    clGetEventProfilingInfo(marker, CL_PROFILING_COMMAND_END, 8, host, NULL);
    // notes: the event's queue lacks CL_QUEUE_PROFILING_ENABLE
    clGetEventProfilingInfo(user, CL_PROFILING_COMMAND_END, 8, host, NULL);
    // notes: a user event has no times

    cl_context other = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    cl_mem foreign = clCreateBuffer(other, CL_MEM_COPY_HOST_PTR, 64, host, &status);
    clEnqueueReadBuffer(queue, foreign, CL_TRUE, 0, 4, host, NO_EVENTS);
    // says: buffer belongs to another context than command_queue
    clWaitForEvents(2, (cl_event[]){marker, clCreateUserEvent(other, &status)});
    // says: event_list[1] belongs to another context than event_list[0]
}

static void questions(void)
{
    clGetDeviceInfo(device, CL_DEVICE_NAME, 1, host, NULL);
    // notes: param_name 0x102b is not supported for this object, or * param_value_size, 1
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ACCELERATOR, 1, (cl_device_id[1]){0}, NULL);
    // notes: the platform has no CL_DEVICE_TYPE_ACCELERATOR
    clCreateContextFromType(NULL, CL_DEVICE_TYPE_ACCELERATOR, NULL, NULL, &status);
    // notes: the platform has no CL_DEVICE_TYPE_ACCELERATOR
    clCreateCommandQueue(context, device, 1 << 20, &status);
    // says: an argument has a value that this function does not take
}

int main(void)
{
    set_up();
    buffer = new_buffer(CL_MEM_READ_WRITE, sizeof host, host);
    image = IMAGE(0, CL_RGBA, CL_FLOAT, 4, 4);
    MUST(status);
    launches();
    arguments();
    programs();
    creations();
    transfers();
    events();
    questions();
    return tear_down();
}
