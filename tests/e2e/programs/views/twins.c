// Two runs of a scene, `twins SCENE 0` and `twins SCENE 1`, differ in the way that the scene says.
#include "../case.h"

#include <math.h>
#include <pthread.h>

enum { COUNT = 1024, THREADS = 2 };

static const char *source =
    "typedef struct { char tag; int count; } Item;\n"
    "kernel void scale(global const float *in, global float *out, float factor) {\n"
    "  out[get_global_id(0)] = in[get_global_id(0)] * factor;\n"
    "}\n"
    "kernel void ported(global const float *x, global float *y, float a) {\n"
    "  y[get_global_id(0)] = a * x[get_global_id(0)];\n"
    "}\n"
    "kernel void stride(global float *out) { out[get_global_id(0) * 3] = 1; }\n"
    "kernel void tail(global const float *in, global float *out) {\n"
    "  out[get_global_id(0)] = in[get_global_id(0) + 512];\n"
    "}\n"
    "kernel void padded(global Item *items, Item item) {\n"
    "  items[get_global_id(0)].count += item.count;\n"
    "}\n"
    "kernel void bump(global Item *items) {\n"
    "  items[get_global_id(0)].count += get_global_id(0) == 300 ? SLIP : 0;\n"
    "}\n"
    "kernel void paint(write_only image1d_t out) {\n"
    "  write_imagef(out, (int)get_global_id(0), get_global_id(0) == 700 ? SLIP : 0);\n"
    "}\n"
    "kernel void inside(write_only image1d_t out) {\n"
    "  if (get_global_id(0) < 1000) write_imagef(out, (int)get_global_id(0), 1);\n"
    "}\n"
    "kernel void count(global int *out) {\n"
    "  out[get_global_id(0)] = 1000000 + (get_global_id(0) == 700 ? SLIP : 0);\n"
    "}\n";

typedef struct {
    cl_char tag;
    cl_int count;
} Item;

static int twin;
static cl_program program;
static float values[COUNT];

static cl_kernel kernel_of(const char *name, cl_mem first)
{
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    MUST(status);
    MUST(clSetKernelArg(kernel, 0, sizeof first, &first));
    return kernel;
}

static void launch(cl_kernel kernel, size_t size)
{
    MUST(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, NULL, 0, NULL, NULL));
    MUST(clFinish(queue));
    MUST(clReleaseKernel(kernel));
}

static void scale(const char *name, cl_mem in, cl_mem out, float factor)
{
    cl_kernel kernel = kernel_of(name, in);
    MUST(clSetKernelArg(kernel, 1, sizeof out, &out));
    MUST(clSetKernelArg(kernel, 2, sizeof factor, &factor));
    launch(kernel, COUNT);
}

static cl_mem of_values(void)
{
    return new_buffer(0, sizeof values, values);
}

// Memory that no command has written, with other bytes in each twin.
static cl_mem of_garbage(void)
{
    cl_mem buffer = new_buffer(0, sizeof values, NULL);
    cl_int status;
    void *bytes = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, sizeof values, 0, NULL,
                                     NULL, &status);
    MUST(status);
    memset(bytes, 1 + twin, sizeof values);
    MUST(clEnqueueUnmapMemObject(queue, buffer, bytes, 0, NULL, NULL));
    return buffer;
}

// With other pixels in each twin.
static cl_mem old_image(void)
{
    float pixels[COUNT];
    memset(pixels, 1 + twin, sizeof pixels);
    cl_image_desc row = {.image_type = CL_MEM_OBJECT_IMAGE1D, .image_width = COUNT};
    return clCreateImage(context, CL_MEM_COPY_HOST_PTR, one_float_a_pixel(), &row, pixels, NULL);
}

// Only in what means nothing.
static void harmless(void)
{
    if (twin)
        of_values();
    values[1] = twin ? -NAN : NAN;
    scale("scale", of_values(), of_garbage(), 2);
    values[1] = 1;

    cl_mem sparse = of_garbage();
    launch(kernel_of("stride", sparse), COUNT / 3 + 1);
    launch(kernel_of("stride", sparse), COUNT / 3 + 1);

    values[0] = (float)twin;
    cl_mem out = of_values();
    cl_kernel tail = kernel_of("tail", of_values());
    MUST(clSetKernelArg(tail, 1, sizeof out, &out));
    launch(tail, COUNT / 2);

    Item items[16];
    memset(items, twin, sizeof items);
    for (int i = 0; i < 16; i++)
        items[i].tag = 'x', items[i].count = i;
    cl_kernel padded = kernel_of("padded", new_buffer(0, sizeof items, items));
    MUST(clSetKernelArg(padded, 1, sizeof *items, items));
    launch(padded, 16);

    launch(kernel_of("inside", old_image()), COUNT);
}

static void *work(void *number)
{
    cl_mem in = of_values(), out = of_values();
    for (int i = 0; i < 3; i++)
        scale("scale", in, out, *(float *)number + (float)i);
    return NULL;
}

// In which thread comes first, and by `slip` in what one of them does.
static void threads(float slip)
{
    pthread_t workers[THREADS];
    float numbers[THREADS] = {10, 20 + slip};
    for (int i = 0; i < THREADS; i++) {
        pthread_create(&workers[i], NULL, work, &numbers[twin ? THREADS - 1 - i : i]);
        pthread_join(workers[i], NULL);
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    const char *scene = argv[1];
    twin = argv[2][0] - '0';
    set_up();
    cl_int status;
    program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    MUST(status);
    MUST(clBuildProgram(program, 1, &device, twin ? "-DSLIP=1" : "-DSLIP=0", NULL, NULL));
    for (int i = 0; i < COUNT; i++)
        values[i] = (float)i;

    if (!strcmp(scene, "harmless")) {
        harmless();
    } else if (!strcmp(scene, "threads")) {
        threads(twin == 2 ? 0.5f : 0);
    } else if (!strcmp(scene, "kernel")) {
        launch(kernel_of("count", of_garbage()), COUNT);
    } else if (!strcmp(scene, "bump")) {
        launch(kernel_of(scene, of_values()), COUNT * sizeof(float) / sizeof(Item));
    } else if (!strcmp(scene, "paint")) {
        launch(kernel_of(scene, old_image()), COUNT);
    } else if (!strcmp(scene, "shared")) {
        float *field =
            clSVMAlloc(context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, sizeof values, 0);
        memcpy(field, values, sizeof values);
        for (int i = 0; i < 2; i++) {
            cl_kernel kernel = kernel_of("scale", NULL);
            MUST(clSetKernelArgSVMPointer(kernel, 0, field));
            MUST(clSetKernelArgSVMPointer(kernel, 1, field));
            MUST(clSetKernelArg(kernel, 2, sizeof(float), &(float){2}));
            launch(kernel, COUNT);
            field[3] += (float)twin;
        }
    } else if (!strcmp(scene, "input")) {
        cl_mem in = of_values();
        values[3] += (float)twin;
        MUST(clEnqueueWriteBuffer(queue, in, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
        scale("scale", in, of_garbage(), 2);
    } else if (!strcmp(scene, "port")) {
        // In the kernel's name, and in an error that grows.
        cl_mem field = of_values();
        for (int i = 0; i < 10; i++)
            scale(twin ? "ported" : "scale", field, field, twin ? 1.0001f : 1);
    }
    return tear_down();
}
