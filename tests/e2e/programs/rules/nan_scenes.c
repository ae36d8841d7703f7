// NaNs far from the start of a buffer, where only a digest sees them. In its mended form each scene
// has a NaN too, but not one that the kernel made.
#include "../scenes.h"
#include <math.h>

enum { CELLS = 5000, BAD = 4321 };

static float floats[4 * CELLS];
static double doubles[CELLS];

static cl_mem of_floats(float at_bad, size_t stride)
{
    floats[BAD * stride] = at_bad;
    cl_mem buffer = keep(new_buffer(0, sizeof floats, floats));
    floats[BAD * stride] = 0;
    return buffer;
}

static void root(void)
{
    launch(queue,
           kernel_on("kernel void k(global const float *in, global float *out) {"
                     "    out[I] = sqrt(in[I]); }",
                     of_floats(faulty ? -1 : NAN, 1),
                     keep(new_buffer(CL_MEM_WRITE_ONLY, sizeof floats, NULL))),
           0, (size_t)4 * CELLS);
}

static void twice_as_wide(void)
{
    doubles[BAD] = faulty ? -1 : NAN;
    doubles[7] = 0x1.00000ffffffffp0; // its low half is a NaN as a float
    launch(queue,
           kernel_on("#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
                     "kernel void k(global double *out) { out[I] = sqrt(out[I]); }",
                     keep(new_buffer(0, sizeof doubles, doubles)), NULL),
           0, CELLS);
}

static void among_integers(void)
{
    launch(queue,
           kernel_on(faulty ? "typedef struct { float x; int n; } cell;"
                              "kernel void k(global cell *out) { out[I].x = sqrt(out[I].x); }"
                            : "typedef struct { float x; int n; } cell;"
                              "kernel void k(global cell *out) { out[I].n = -1; }",
                     of_floats(-1, 2), NULL),
           0, CELLS);
}

// The NaN lies in a part that the mended launch does not write.
static void left_in_place(void)
{
    launch(queue,
           kernel_on("kernel void k(global const float *in, global float *out) {"
                     "    out[I] = sqrt(in[I]); }",
                     of_floats(-1, 1), of_floats(NAN, 1)),
           0, faulty ? CELLS : BAD);
}

// The shim goes on with the digest from before the first launch, which has no NaN.
static void const_cast_away(void)
{
    cl_mem in = of_floats(faulty ? -1 : 1, 1), out = of_floats(0, 1);
    if (!faulty)
        launch(queue,
               kernel_on("kernel void k(global const int *in) {"
                         "    ((global int *)in)[I] = 0x7fc00000; }",
                         in, NULL),
               BAD, 1);
    launch(queue,
           kernel_on("kernel void k(global const float *in, global float *out) {"
                     "    out[I] = sqrt(in[I]); }",
                     in, out),
           0, CELLS);
}

int main(int argc, char **argv)
{
    static const Scene scenes[] = {
        SCENE(root),          SCENE(twice_as_wide),   SCENE(among_integers),
        SCENE(left_in_place), SCENE(const_cast_away), {0}};
    return play(scenes, argc, argv);
}
