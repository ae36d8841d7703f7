// Scenes for ldchecker.h, and for the way in which findings are told.
#include "../scenes.h"

#include "include/ldchecker.h"

#define PUT "kernel void k(global int *a) { a[I] = 1; }"

static void paused(void)
{
    cl_kernel kernel = kernel_on(PUT, zeros(), NULL);
    ldchecker_resume(); // of no pause
    launch(queue, kernel, 0, ITEMS);
    ldchecker_pause();
    ldchecker_pause();
    ldchecker_resume();
    launch(queue, kernel, 1, ITEMS);
    new_buffer(0, BYTES, host);
    ldchecker_resume();
    launch(queue, kernel, faulty ? 2 : 0, ITEMS);
}

// Each of these calls would be a fault if those in the pause were not known.
static void prepared_in_pause(void)
{
    cl_mem buffer = blank(), released = new_buffer(0, BYTES, host);
    download(queue, released, 0, BYTES);
    ldchecker_pause();
    launch(other, kernel_on(PUT, buffer, NULL), 0, ITEMS);
    MUST(clFinish(other));
    MUST(clReleaseMemObject(released));
    ldchecker_resume();
    download(queue, buffer, 0, BYTES);
}

static void named(void)
{
    static const char *const tests[] = {"first", "sound", "\033[2J\nthird", NULL};
    cl_kernel kernel = kernel_on(PUT, zeros(), NULL);
    for (size_t i = 0; i < sizeof tests / sizeof *tests; i++) {
        ldchecker_test(tests[i]);
        if (i == 0)
            ldchecker_mark("warm");
        launch(queue, kernel, i != 1, ITEMS);
    }
}

static void lost_kernels(void)
{
    const char *source = "kernel void add(void) {} kernel void blur(void) {}";
    for (int i = 0; i < 3; i++)
        new_kernel(source, i ? "blur" : "add", "");
}

int main(int argc, char **argv)
{
    static const Scene scenes[] = {
        SCENE(paused), SCENE(prepared_in_pause), SCENE(named), SCENE(lost_kernels), {0}};
    return play(scenes, argc, argv);
}
