// Loops that are slow for one reason each, and their mended forms. A comment names the waste.
#include "../scenes.h"

#include <unistd.h>

enum { STEPS = 400, FEW_STEPS = 20 };

static cl_kernel bump_of(cl_mem data)
{
    return kernel_on("kernel void k(global int *v) { v[I] += I; }", data, NULL);
}

static void one_by_one(void)
{
    cl_mem data = zeros();
    for (int round = 0; round < 4; round++) {
        if (!faulty)
            download(queue, data, 0, BYTES);
        for (size_t i = 0; faulty && i < ITEMS; i++) {
            // small-transfers
            MUST(clEnqueueReadBuffer(queue, data, CL_TRUE, 4 * i, 4, host + i, 0, NULL, NULL));
        }
    }
}

// The mended form enqueues them all, and waits once.
static void each_awaited(void)
{
    cl_mem data = zeros();
    for (size_t i = 0; i < BYTES; i++) {
        // small-transfers
        MUST(clEnqueueReadBuffer(queue, data, CL_FALSE, i, 1, host + i, 0, NULL, NULL));
        if (faulty)
            MUST(clFinish(queue));
    }
}

// The mended form waits for each value only once it has enqueued the next step.
static void until_converged(void)
{
    cl_mem data = zeros();
    cl_kernel bump = bump_of(data);
    launch(queue, bump, 0, ITEMS);
    for (int step = 0; step < STEPS; step++) {
        cl_event read;
        // wait-for-value
        MUST(clEnqueueReadBuffer(queue, data, faulty, 4, 4, host, 0, NULL, &read));
        launch(queue, bump, 0, ITEMS);
        MUST(clWaitForEvents(1, &read));
        MUST(clReleaseEvent(read));
    }
}

// The mended form needs more each time, and makes views, which take no memory.
static void scratch(void)
{
    cl_mem whole = zeros();
    for (size_t step = 0; step <= FEW_STEPS; step++) {
        // allocation-in-loop
        cl_mem memory = clCreateBuffer(context, 0, faulty ? BYTES : BYTES + step, NULL, NULL);
        MUST(clReleaseMemObject(memory));
        MUST(clReleaseMemObject(clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                                  &(cl_buffer_region){0, 8}, NULL)));
    }
}

// The mended form changes only the last element on the host, which no sample holds.
static void there_and_back(void)
{
    cl_mem data = zeros();
    cl_kernel bump = bump_of(data);
    for (int step = 0; step < 10; step++) {
        launch(queue, bump, 0, ITEMS);
        download(queue, data, 0, BYTES);
        host[ITEMS - 1] += !faulty;
        // round-trip
        MUST(clEnqueueWriteBuffer(queue, data, CL_TRUE, 0, BYTES, host, 0, NULL, NULL));
    }
}

static void host_between(void)
{
    cl_kernel bump = bump_of(zeros());
    launch(queue, bump, 0, ITEMS);
    for (int step = 0; step < FEW_STEPS; step++) {
        MUST(clFinish(queue));
        usleep(20000);
        // idle-device
        MUST(clEnqueueNDRangeKernel(queue, bump, 1, (size_t[]){0}, (size_t[]){ITEMS}, NULL, 0, NULL,
                                    NULL));
    }
}

static void mapped_one_by_one(void)
{
    cl_mem data = zeros();
    for (size_t i = 0; i < (faulty ? BYTES : 1); i++) {
        // small-transfers
        void *at = clEnqueueMapBuffer(queue, data, CL_TRUE, CL_MAP_READ, i, 1, 0, NULL, NULL, NULL);
        MUST(clEnqueueUnmapMemObject(queue, data, at, 0, NULL, NULL));
    }
}

// The device fills a large buffer while the host waits for each value.
static void busy_meanwhile(void)
{
    enum { LARGE = 16 << 20 };
    cl_mem data = zeros(), large = clCreateBuffer(context, 0, LARGE, NULL, NULL);
    cl_kernel bump = bump_of(data);
    for (int step = 0; step < FEW_STEPS; step++) {
        cl_event read;
        launch(queue, bump, 0, ITEMS);
        MUST(clEnqueueReadBuffer(queue, data, CL_FALSE, 4, 4, host, 0, NULL, &read));
        MUST(clEnqueueFillBuffer(queue, large, &step, sizeof step, 0, LARGE, 0, NULL, NULL));
        MUST(clWaitForEvents(1, &read));
        MUST(clReleaseEvent(read));
    }
    MUST(clReleaseMemObject(large));
}

int main(int argc, char **argv)
{
    static const Scene scenes[] = {
        SCENE(one_by_one),        SCENE(each_awaited),   SCENE(until_converged),
        SCENE(scratch),           SCENE(there_and_back), SCENE(host_between),
        SCENE(mapped_one_by_one), SCENE(busy_meanwhile), {0}};
    return play(scenes, argc, argv);
}
