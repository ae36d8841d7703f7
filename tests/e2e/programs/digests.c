// Shows files to a kernel that leaves them as they are: digests PLACE:TYPE:FILE...
#include "case.h"
#include <stdbool.h>

enum { ROOM = 8 << 20, SUB_ORIGIN = 4096, IMAGE_WIDTH = 16 };

static _Alignas(4096) char room[ROOM];

static const char source[] =
    "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
    "kernel void keep_float(global float *p, int on) { if (on) p[0] = 0; }\n"
    "kernel void keep_double(global double *p, int on) { if (on) p[0] = 0; }\n"
    "kernel void keep_pixels(read_only image2d_t p, int on) {}\n"
    "kernel void keep_row(read_only image1d_buffer_t p, int on, global int *other) {}\n"
    "kernel void keep_rows(read_only image1d_array_t p, int on) {}\n";

static cl_mem place(const char *where, char *bytes, size_t size)
{
    if (!strcmp(where, "host"))
        return clCreateBuffer(context, CL_MEM_USE_HOST_PTR, size, memmove(bytes + 4, bytes, size),
                              NULL);
    if (!strcmp(where, "image"))
        return clCreateImage2D(context, CL_MEM_COPY_HOST_PTR, one_float_a_pixel(), IMAGE_WIDTH,
                               size / IMAGE_WIDTH / sizeof(float), 0, bytes, NULL);
    if (!strcmp(where, "row")) {
        cl_image_desc row = {.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER,
                             .image_width = size / sizeof(float),
                             .buffer = new_buffer(CL_MEM_HOST_NO_ACCESS, size, bytes)};
        return clCreateImage(context, 0, one_float_a_pixel(), &row, NULL, NULL);
    }
    if (!strcmp(where, "rows")) {
        cl_image_desc rows = {.image_type = CL_MEM_OBJECT_IMAGE1D_ARRAY,
                              .image_width = IMAGE_WIDTH,
                              .image_array_size = size / IMAGE_WIDTH / sizeof(float)};
        return clCreateImage(context, CL_MEM_COPY_HOST_PTR, one_float_a_pixel(), &rows, bytes,
                             NULL);
    }
    if (!strcmp(where, "sub")) {
        cl_mem whole = new_buffer(0, SUB_ORIGIN + size + 8, bytes - SUB_ORIGIN);
        cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                        &(cl_buffer_region){SUB_ORIGIN, size}, NULL);
        MUST(clReleaseMemObject(whole));
        return part;
    }
    return new_buffer(!strcmp(where, "write-only") ? CL_MEM_WRITE_ONLY
                      : !strcmp(where, "hidden")   ? CL_MEM_HOST_NO_ACCESS
                                                   : 0,
                      size, bytes);
}

static void show(cl_program program, cl_command_queue unordered, char *request)
{
    const char *where = strsep(&request, ":"), *type = strsep(&request, ":");
    FILE *file = fopen(request, "rb");
    MUST(!file);
    char *bytes = room + SUB_ORIGIN, name[32];
    size_t size = fread(bytes, 1, ROOM - 2 * SUB_ORIGIN, file), one = 1;
    fclose(file);
    snprintf(name, sizeof name, "keep_%s", type);
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    cl_mem memory = place(where, bytes, size);
    cl_command_queue on = strcmp(where, "unordered") ? queue : unordered;
    cl_event event;
    MUST(clSetKernelArg(kernel, 0, sizeof memory, &memory));
    MUST(clSetKernelArg(kernel, 1, sizeof(int), &(int){0}));
    // PoCL 3.1 crashes where such an image is a kernel's only memory.
    if (!strcmp(where, "row"))
        MUST(clSetKernelArg(kernel, 2, sizeof(cl_mem), &(cl_mem){new_buffer(0, 4, bytes)}));
    MUST(clEnqueueNDRangeKernel(on, kernel, 1, NULL, &one, &one, 0, NULL, &event));
    MUST(clWaitForEvents(1, &event));
    MUST(clReleaseEvent(event));
    MUST(clReleaseMemObject(memory));
    MUST(clReleaseKernel(kernel));
}

int main(int argc, char **argv)
{
    set_up();
    cl_command_queue unordered = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_program program = clCreateProgramWithSource(context, 1, &(const char *){source}, NULL, NULL);
    MUST(clBuildProgram(program, 1, &device, "", NULL, NULL));
    for (int i = 1; i < argc; i++)
        show(program, unordered, argv[i]);
    MUST(clReleaseProgram(program));
    MUST(clReleaseCommandQueue(unordered));
    return tear_down();
}
