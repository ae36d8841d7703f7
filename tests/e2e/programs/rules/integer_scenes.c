// Integers that a kernel takes as floats. Each mended form looks much the same, and is right.
#include "../scenes.h"

#include <math.h>

static const char *const scale =
    "kernel void k(global float *v, global float *unused, float by) {\n"
    "    v[I] *= by;\n"
    "}";

static void run(const char *source, cl_mem data, const void *value, size_t size)
{
    cl_kernel kernel = kernel_on(source, data, zeros());
    MUST(clSetKernelArg(kernel, 2, size, value));
    launch(queue, kernel, 0, 8);
}

static cl_mem counting(void)
{
    static const int numbers[ITEMS] = {0, 1, 2, 3, 4, 5, 6, 7};
    return keep(new_buffer(0, BYTES, numbers));
}

// The mended kernel takes the bits back as an integer.
static void scalar(void)
{
    run(faulty ? scale
               : "kernel void k(global float *v, global float *unused, float by) {"
                 "    v[I] *= as_int(by); }",
        zeros(), &(int){2}, 4);
}

static void negative(void)
{
    run(scale, zeros(), faulty ? (void *)&(int){-3} : &(float){NAN}, 4);
}

// The mended kernel only moves the bits.
static void buffer(void)
{
    run(faulty ? scale
               : "kernel void k(global float *v, global float *out, float by) {"
                 "    out[I] = v[I]; v[I] = by * by; }",
        counting(), &(float){2}, 4);
}

// Floats replace the integers before the mended launch.
static void overwritten(void)
{
    cl_mem data = counting();
    if (!faulty)
        MUST(clEnqueueFillBuffer(queue, data, &(float){1}, 4, 0, BYTES, 0, NULL, NULL));
    run(scale, data, &(float){2}, 4);
}

// The mended buffer has the subnormal foot of a bell curve.
static void uploaded(void)
{
    float bell[ITEMS];
    for (int i = 0; i < ITEMS; i++) {
        bell[i] = expf(-powf(10 - 0.02f * (float)i, 2));
        host[i] = 7 * i % 5;
    }
    cl_mem data = blank();
    MUST(clEnqueueWriteBuffer(queue, data, CL_TRUE, 0, BYTES, faulty ? (void *)host : bell, 0, NULL,
                              NULL));
    run("kernel void k(global const float4 *v, global float4 *out, float by) {"
        "    float4 sum = 0; for (int i = 0; i <= I; i++) sum += v[i]; out[I] = sum; }",
        data, &(float){2}, 4);
}

int main(int argc, char **argv)
{
    static const Scene scenes[] = {SCENE(scalar),      SCENE(negative), SCENE(buffer),
                                   SCENE(overwritten), SCENE(uploaded), {0}};
    return play(scenes, argc, argv);
}
