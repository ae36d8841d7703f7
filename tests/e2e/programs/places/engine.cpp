// With -DLIBRARY a library that makes all its launches in one place, and without it a program that
// uses that library. A step of more than 4 items overruns the buffer.
#include <stddef.h>

namespace engine
{
struct Integrator {
    Integrator();
    ~Integrator();
    void step(size_t items);
};
} // namespace engine

#ifdef LIBRARY
#include "../case.h"

namespace engine
{
static cl_kernel kernel;
static cl_mem buffer;

__attribute__((visibility("hidden"))) void execute(size_t items)
{
    MUST(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
    MUST(clFinish(queue));
}

Integrator::Integrator()
{
    set_up();
    buffer = new_buffer(0, 4 * sizeof(int), NULL);
    kernel = new_kernel("kernel void put(global int *a) { a[get_global_id(0)] = 1; }", "put", "");
    MUST(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
}

Integrator::~Integrator()
{
    MUST(clReleaseKernel(kernel));
    MUST(clReleaseMemObject(buffer));
    tear_down();
}

void Integrator::step(size_t items)
{
    execute(items);
}
} // namespace engine

extern "C" void engine_step(size_t items)
{
    static engine::Integrator *integrator = new engine::Integrator;
    if (items)
        integrator->step(items);
    else
        delete integrator;
}
#else
static void simulate(engine::Integrator &integrator)
{
    for (int i = 0; i < 3; i++)
        integrator.step(4); // sound
    integrator.step(5);     // faulty
}

int main()
{
    engine::Integrator integrator;
    simulate(integrator); // outer
}
#endif
