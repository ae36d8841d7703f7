// sycl_storm ITERATIONS: prints the nanoseconds that one launch of 64 work-items on unified shared
// memory takes, with a wait after every 256.
#include "clock.h"
#include <cstdio>
#include <cstdlib>
#include <sycl/sycl.hpp>

int main(int, char **argv)
{
    constexpr long items = 64, batch = 256;
    const long iterations = std::atol(argv[1]);
    sycl::queue queue{sycl::property::queue::in_order()};
    float *in = sycl::malloc_device<float>(items, queue),
          *out = sycl::malloc_device<float>(items, queue);
    queue.fill(in, 1.0F, items);
    queue.fill(out, 1.0F, items);
    double start = 0;
    for (long i = -batch; i < iterations; i++) {
        start = i ? start : now();
        float weight = static_cast<float>((i + batch) % 1000) / 4000;
        queue.parallel_for(sycl::nd_range<1>(items, items), [=](sycl::nd_item<1> item) {
            size_t at = item.get_global_id(0);
            out[at] = in[at] * weight + out[at] * 0.5F;
        });
        if ((i + 1) % batch == 0)
            queue.wait();
    }
    queue.wait();
    std::printf("launch: %.1f ns\n", (now() - start) / static_cast<double>(iterations));
    sycl::free(in, queue);
    sycl::free(out, queue);
}
