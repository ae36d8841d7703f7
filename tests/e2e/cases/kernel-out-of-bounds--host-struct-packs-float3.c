// expect: kernel-out-of-bounds
// The host's struct has three floats where the kernel's has a float3, so it is half as large.
#include "../programs/case.h"

static const char *source =
    "typedef struct { float mass; float3 velocity; } Body;\n"
    "kernel void energy(global const Body *bodies, global float *out) {\n"
    "    Body body = bodies[get_global_id(0)];\n"
    "    out[get_global_id(0)] = 0.5f * body.mass * dot(body.velocity, body.velocity);\n"
    "}\n";

typedef struct {
    float mass;
#ifdef FIXED
    cl_float3 velocity;
#else
    float velocity[3];
#endif
} Body;

int main(void)
{
    set_up();
    static Body bodies[8];
    float result[8];
    for (int i = 0; i < 8; i++)
        bodies[i].mass = i + 1;
    cl_mem in = new_buffer(CL_MEM_READ_ONLY, sizeof bodies, bodies);
    cl_mem out = new_buffer(CL_MEM_WRITE_ONLY, sizeof result, NULL);
    cl_kernel kernel = new_kernel(source, "energy", NULL);
    size_t global = 8;
    MUST(clSetKernelArg(kernel, 0, sizeof in, &in));
    MUST(clSetKernelArg(kernel, 1, sizeof out, &out));
    MUST(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, NULL, 0, NULL, NULL)); // <- here
    MUST(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof result, result, 0, NULL, NULL));

    MUST(clReleaseMemObject(in));
    MUST(clReleaseMemObject(out));
    MUST(clReleaseKernel(kernel));
    return tear_down();
}
