// Faults whose place in the HTML report is easy to get wrong.
#include "../scenes.h"

#include <unistd.h>

// Of 50 uploads from one line, only the 30th is not waited for.
static void late_race(void)
{
    cl_mem data = zeros();
    cl_kernel bump = kernel_on("kernel void k(global int *v) {\n    v[I]++;\n}", data, NULL);
    for (int step = 1; step <= 50; step++) {
        host[0] = step;
        MUST(clEnqueueWriteBuffer(other, data, CL_FALSE, 0, 4, host, 0, NULL, NULL)); // upload
        if (step != 30)
            MUST(clFinish(other));
        launch(queue, bump, 0, ITEMS);
        MUST(clFinish(other));
        MUST(clFinish(queue));
    }
}

// The third launch leaves a NaN in the second of its two outputs.
static void second_output(void)
{
    cl_kernel roots = kernel_on("kernel void k(global float *sum, global float *root, float of) {\n"
                                "    sum[I] += of;\n"
                                "    root[I] = sqrt(of);\n"
                                "}",
                                zeros(), zeros());
    for (int step = 1; step >= -1; step--) {
        MUST(clSetKernelArg(roots, 2, sizeof(float), &(float){(float)step}));
        launch(queue, roots, 0, 8);
        MUST(clFinish(queue));
    }
}

static void no_barrier(void)
{
    cl_kernel turn = kernel_on("kernel void k(global int *v) {\n"
                               "    local int tile[64];\n"
                               "    tile[I] = v[I];\n"
                               "\n\n\n\n\n\n"
                               "    v[I] = tile[63 - I];\n"
                               "}",
                               zeros(), NULL);
    size_t size = ITEMS;
    MUST(clEnqueueNDRangeKernel(queue, turn, 1, NULL, &size, &size, 0, NULL, NULL));
}

// The third launch waits for an event that nothing sets, until the alarm ends the program.
static void stuck(void)
{
    cl_kernel bump = kernel_on("kernel void k(global int *v) { v[I]++; }", zeros(), NULL);
    for (int step = 0; step < 2; step++)
        launch(queue, bump, 0, ITEMS);
    MUST(clFinish(queue));
    cl_event never = clCreateUserEvent(context, NULL);
    MUST(clEnqueueNDRangeKernel(queue, bump, 1, NULL, &(size_t){ITEMS}, NULL, 1, &never, NULL));
    alarm(1);
    MUST(clFinish(queue)); // never returns
}

// 800 launches, the last on the last of many queues. The weights differ in their last digits.
static void many(void)
{
    enum { QUEUES = 40, LAUNCHES = 800 };
    static const float weights[] = {0.1f, 0.15f, 10.1f, -0.1f};
    cl_kernel blend =
        new_kernel("kernel void blend(float weight, float counterweight) {}", "blend", "");
    MUST(clSetKernelArg(blend, 1, sizeof(float), &weights[0]));
    for (int i = 0; i < QUEUES; i++) {
        cl_command_queue own = new_queue(0);
        for (int j = 0; j < LAUNCHES / QUEUES; j++) {
            MUST(clSetKernelArg(blend, 0, sizeof(float), &weights[j % 4]));
            launch(own, blend, 0, 1);
        }
        MUST(clFinish(own));
        MUST(clReleaseCommandQueue(own));
    }
    MUST(clReleaseKernel(blend));
}

// The kernel's index comes from memory, so that its bounds stay open.
static void gather(void)
{
    launch(queue,
           kernel_on("kernel void k(global int *v, global int *at) { v[at[I] + I] = 1; }", zeros(),
                     zeros()),
           0, ITEMS);
}

int main(int argc, char **argv)
{
    static const Scene scenes[] = {SCENE(late_race),
                                   SCENE(second_output),
                                   SCENE(no_barrier),
                                   SCENE(stuck),
                                   SCENE(many),
                                   SCENE(gather),
                                   {0}};
    return play(scenes, argc, argv);
}
