// Scenes for the timeline and the graph.
#include "../scenes.h"

static void run(cl_command_queue on, const char *name, cl_uint waits, const cl_event *list,
                cl_event *event)
{
    static cl_program program;
    const char *source = "#define K(name) kernel void name(void) {}\n"
                         "K(a) K(b) K(c) K(d) K(e) K(f) K(g) K(h)";
    if (!program) {
        program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
        MUST(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    }
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    MUST(clEnqueueTask(on, kernel, waits, list, event));
    MUST(clReleaseKernel(kernel));
}

// Every kind of order, and some that other order implies.
static void orders(void)
{
    cl_command_queue loose = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_event events[3], gate = clCreateUserEvent(context, NULL);
    run(loose, "a", 0, NULL, &events[0]);
    run(loose, "b", 1, events, &events[1]);
    run(loose, "c", 1, events, &events[2]);
    run(queue, "d", 3, events, NULL);
    run(loose, "e", 0, NULL, NULL);
    MUST(clEnqueueBarrierWithWaitList(loose, 0, NULL, NULL));
    run(loose, "f", 0, NULL, NULL);
    run(other, "g", 1, &gate, NULL);
    MUST(clFinish(queue));
    MUST(clSetUserEventStatus(gate, CL_COMPLETE));
    run(queue, "h", 0, NULL, NULL);
    MUST(clFinish(loose));
    MUST(clReleaseCommandQueue(loose));
}

// Kernels that nothing orders, and that take long enough to run side by side.
static void overlapping(void)
{
    cl_command_queue loose = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_kernel kernel = kernel_on(
        "kernel void k(void) { for (volatile int i = 0; i < 2000000; i++); }", NULL, NULL);
    for (int i = 0; i < 12; i++)
        launch(loose, kernel, 0, 1);
    MUST(clFinish(loose));
    MUST(clReleaseCommandQueue(loose));
}

// Two races, far apart, amid more commands than a graph holds.
static void late_race(void)
{
    cl_mem whole = zeros();
    part_of(whole, 128, 128);
    for (int i = 0; i < 1500; i++) {
        MUST(clEnqueueFillBuffer(queue, whole, host, 4, 0, BYTES, 0, NULL, NULL));
        if (i == 500 || i == 1200)
#line 7 "odd \"name\" \\N &lt; \033\377.c"
            MUST(clEnqueueReadBuffer(other, whole, CL_TRUE, 0, BYTES, host, 0, NULL, NULL));
    }
}

int main(int argc, char **argv)
{
    static const Scene scenes[] = {SCENE(orders), SCENE(overlapping), SCENE(late_race), {0}};
    return play(scenes, argc, argv);
}
