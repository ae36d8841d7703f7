// Changes a few bytes of large buffers between launches, and writes what each launch was given to
// FOLDER/N: patches FOLDER
#include "case.h"

enum { COUNT = 300001, DIGESTS = 20, SUB_ORIGIN = 512 << 10 };

static const char source[] = "kernel void keep(global float *p, int on) { if (on) p[0] = 0; }\n"
                             "kernel void look(global const float *p, int on) {}\n";

static float values[COUNT];
static const char *folder;

static void show(cl_kernel kernel, cl_mem buffer)
{
    static int number;
    char path[4096];
    snprintf(path, sizeof path, "%s/%d", folder, number++);
    FILE *file = fopen(path, "wb");
    MUST(!file);
    MUST(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
    fwrite(values, 1, sizeof values, file);
    fclose(file);
    size_t one = 1;
    MUST(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    MUST(clSetKernelArg(kernel, 1, sizeof(int), &(int){0}));
    MUST(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL));
}

static void put(cl_mem buffer, size_t index, float value)
{
    MUST(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, index * sizeof value, sizeof value, &value, 0,
                              NULL, NULL));
}

int main(int argc, char **argv)
{
    MUST(argc != 2);
    folder = argv[1];
    set_up();
    cl_program program = clCreateProgramWithSource(context, 1, &(const char *){source}, NULL, NULL);
    MUST(clBuildProgram(program, 1, &device, "", NULL, NULL));
    cl_kernel keep = clCreateKernel(program, "keep", NULL),
              look = clCreateKernel(program, "look", NULL);
    for (size_t i = 0; i < COUNT; i++)
        values[i] = (float)(i % 977);
    cl_mem buffer = new_buffer(0, sizeof values, values);
    cl_mem other = new_buffer(0, sizeof values, values);
    cl_mem part = clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){SUB_ORIGIN, 64}, NULL);
    show(keep, buffer);
    put(buffer, 0, -5);
    show(look, buffer);
    put(buffer, COUNT - 1, 2000);
    put(buffer, COUNT / 2, 3000);
    show(look, buffer);
    MUST(clEnqueueFillBuffer(queue, buffer, &(float){7}, 4, 100000, 600000, 0, NULL, NULL));
    show(keep, buffer);
    MUST(clEnqueueCopyBuffer(queue, other, buffer, 0, 900000, 4000, 0, NULL, NULL));
    show(keep, buffer);
    put(part, 1, -9);
    show(keep, buffer);
    // These digests push the first buffer's parts off the device. They are not written out.
    for (size_t i = 0; i < DIGESTS; i++) {
        MUST(clEnqueueWriteBufferRect(queue, other, CL_TRUE, (size_t[]){4 * i, 0, 0},
                                      (size_t[]){0, 0, 0}, (size_t[]){4, 2, 1}, SUB_ORIGIN, 0, 0, 0,
                                      (float[]){1, 2}, 0, NULL, NULL));
        MUST(clSetKernelArg(look, 0, sizeof other, &other));
        MUST(clEnqueueNDRangeKernel(queue, look, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL));
    }
    put(buffer, 5, 11);
    show(keep, buffer);
    show(keep, other);

    MUST(clFinish(queue));
    MUST(clReleaseMemObject(part));
    MUST(clReleaseMemObject(other));
    MUST(clReleaseMemObject(buffer));
    MUST(clReleaseKernel(keep));
    MUST(clReleaseKernel(look));
    MUST(clReleaseProgram(program));
    return tear_down();
}
