// Launches kernels with every kind of argument. The tests know these values.
#include "../case.h"
#include <math.h>

static const char *source =
    "#include \"shapes.h\"\n"
    "kernel void scalars(char c, ushort s, long l, ulong u, double d, real r, int3 v, span p,\n"
    "                    local uint *scratch, global float *nothing, sampler_t sampler) {}\n"
    "kernel void buffers(global const half *halves, global float2 *pairs, global span *spans,\n"
    "                    global const float *odd, global int *closed) {\n"
    "    size_t i = get_global_id(0);\n"
    "    pairs[i] = (float2)(vload_half(i, halves), odd[3]);\n"
    "    spans[i].high += 10;\n"
    "    closed[i] = 1;\n"
    "}\n"
    "kernel void paint(write_only image2d_t canvas, global const uint *inks) {\n"
    "    int2 at = (int2)(get_global_id(0), get_global_id(1));\n"
    "    write_imageui(canvas, at, (uint4)(inks[0] + at.x, 0, 0, 255));\n"
    "}\n";

#define SET(kernel, index, value) MUST(clSetKernelArg(kernel, index, sizeof(value), &(value)))

typedef struct {
    cl_int low;
    cl_float high;
} span;

static void launch_scalars(const char *options)
{
    cl_kernel kernel = new_kernel(source, "scalars", options);
    cl_sampler sampler =
        clCreateSampler(context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST, NULL);
    cl_char c = -5;
    cl_ushort s = 65535;
    cl_long l = -9000000000;
    cl_ulong u = CL_ULONG_MAX;
    cl_double d = 0.1;
    cl_float r = 1.5F;
    cl_int3 v = {{1, -2, 3, 99}};
    span p = {7, 2.5F};
    SET(kernel, 0, c);
    SET(kernel, 1, s);
    SET(kernel, 2, l);
    SET(kernel, 3, u);
    SET(kernel, 4, d);
    SET(kernel, 5, r);
    SET(kernel, 6, v);
    SET(kernel, 7, p);
    MUST(clSetKernelArg(kernel, 8, 256, NULL));
    MUST(clSetKernelArg(kernel, 9, sizeof(cl_mem), NULL));
    SET(kernel, 10, sampler);
    MUST(clEnqueueTask(queue, kernel, 0, NULL, NULL));
    MUST(clFinish(queue));
    MUST(clReleaseSampler(sampler));
    MUST(clReleaseKernel(kernel));
}

static void launch_buffers(const char *options)
{
    cl_half half_values[2] = {0x3e00, 0xc000};
    span span_values[2] = {{1, 2}, {3, 4}};
    float odd_values[4] = {NAN, INFINITY, -INFINITY, 8}, result[4];
    cl_mem memory[] = {new_buffer(CL_MEM_READ_ONLY, sizeof half_values, half_values),
                       new_buffer(CL_MEM_WRITE_ONLY, sizeof result, NULL),
                       new_buffer(0, sizeof span_values, span_values),
                       new_buffer(0, sizeof odd_values, NULL),
                       new_buffer(CL_MEM_HOST_NO_ACCESS, 8, NULL)};
    MUST(clEnqueueWriteBuffer(queue, memory[3], CL_FALSE, 0, sizeof odd_values, odd_values, 0, NULL,
                              NULL));
    cl_kernel kernel = new_kernel(source, "buffers", options);
    for (cl_uint i = 0; i < 5; i++)
        SET(kernel, i, memory[i]);
    size_t items = 2;
    MUST(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
    MUST(clEnqueueReadBuffer(queue, memory[1], CL_FALSE, 0, sizeof result, result, 0, NULL, NULL));
    MUST(clFinish(queue));
    for (cl_uint i = 0; i < 5; i++)
        MUST(clReleaseMemObject(memory[i]));
    MUST(clReleaseKernel(kernel));
}

static void launch_image(const char *options)
{
    cl_uint ink_values[128] = {[64] = 40};
    cl_mem whole = new_buffer(0, sizeof ink_values, ink_values);
    cl_mem inks = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){256, 8}, NULL);
    cl_mem canvas =
        clCreateImage2D(context, CL_MEM_WRITE_ONLY, &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT8},
                        2, 4, 0, NULL, NULL);
    cl_kernel kernel = new_kernel(source, "paint", options);
    SET(kernel, 0, canvas);
    SET(kernel, 1, inks);
    MUST(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, (size_t[]){2, 4}, (size_t[]){1, 2}, 0, NULL,
                                NULL));
    MUST(clFinish(queue));
    MUST(clReleaseKernel(kernel));
    MUST(clReleaseMemObject(canvas));
    MUST(clReleaseMemObject(inks));
    MUST(clReleaseMemObject(whole));
}

// The argument is the build options, which must lead to shapes.h.
int main(int argc, char **argv)
{
    set_up();
    launch_scalars(argv[argc - 1]);
    launch_buffers(argv[argc - 1]);
    launch_image(argv[argc - 1]);
    return tear_down();
}
