// scenes SCENE faulty|mended: small programs in SYCL. Each prints what it has computed.
#include <cstdio>
#include <string>
#include <sycl/sycl.hpp>
#include <vector>

constexpr size_t count = 1024;
constexpr sycl::specialization_id<int> shift(0);

// The runtime orders these by their accessors.
static void accessors(sycl::queue &queue, bool faulty)
{
    std::vector<int> host(count, 1);
    sycl::buffer<int> a(host), b(count), c(count);
    for (int step = 0; step < 3; step++) {
        for (auto *target : {&b, &c})
            queue.submit([&](sycl::handler &handler) {
                sycl::accessor from(a, handler, sycl::read_only);
                sycl::accessor to(*target, handler, sycl::write_only, sycl::no_init);
                handler.parallel_for(count, [=](sycl::id<1> i) { to[i] = from[i] + step; });
            });
        queue.submit([&](sycl::handler &handler) { // accessors
            sycl::accessor left(b, handler, sycl::read_only), right(c, handler, sycl::read_only);
            sycl::accessor sum(a, handler, sycl::write_only);
            handler.parallel_for<class add>(
                count, [=](sycl::id<1> i) { sum[i] = left[i + faulty] + right[i]; });
        });
    }
    std::printf("%d\n", sycl::host_accessor(a)[0]);
}

static void captures(sycl::queue &queue, bool faulty)
{
    struct {
        float *values;
        size_t used;
    } span = {sycl::malloc_shared<float>(1000, queue), size_t{1000} + faulty};
    queue.fill(span.values, 2.0F, 1000).wait();
    float total = 0, *sum = sycl::malloc_device<float>(1, queue);
    queue
        .single_task([=] { // captures
            *sum = 0;
            for (size_t i = 0; i < span.used; i++)
                *sum += span.values[i];
        })
        .wait();
    queue.copy(sum, &total, 1).wait();
    std::printf("%g\n", total);
    sycl::free(span.values, queue);
    sycl::free(sum, queue);
}

static void local_memory(sycl::queue &queue, bool faulty)
{
    int *out = sycl::malloc_shared<int>(count, queue);
    queue.submit([&](sycl::handler &handler) { // local_memory
        sycl::local_accessor<int> tile(16, handler);
        handler.parallel_for(sycl::nd_range<1>(count, 16), [=](sycl::nd_item<1> item) {
            size_t own = item.get_local_id(0);
            tile[own] = static_cast<int>(own);
            if (!faulty)
                sycl::group_barrier(item.get_group());
            out[item.get_global_id(0)] = tile[15 - own];
        });
    });
    queue.wait();
    std::printf("%d\n", out[0]);
    sycl::free(out, queue);
}

static void specialized(sycl::queue &queue, bool faulty)
{
    int *values = sycl::malloc_shared<int>(count + 2, queue);
    queue.submit([&](sycl::handler &handler) { // specialized
        handler.set_specialization_constant<shift>(2 + faulty);
        handler.parallel_for(count, [=](sycl::id<1> i, sycl::kernel_handler kernel) {
            values[i + kernel.get_specialization_constant<shift>()] = 5;
        });
    });
    queue.wait();
    std::printf("%d\n", values[count]);
    sycl::free(values, queue);
}

static void reduction(sycl::queue &queue, bool faulty)
{
    int *values = sycl::malloc_device<int>(count, queue), *sum = sycl::malloc_shared<int>(1, queue);
    *sum = 0;
    sycl::event filled = queue.fill(values, 3, count);
    queue.submit([&](sycl::handler &handler) { // reduction
        if (!faulty)
            handler.depends_on(filled);
        handler.parallel_for(count, sycl::reduction(sum, sycl::plus<>()),
                             [=](sycl::id<1> i, auto &total) { total += values[i]; });
    });
    queue.wait();
    std::printf("%d\n", *sum);
    sycl::free(values, queue);
    sycl::free(sum, queue);
}

static sycl::ext::oneapi::experimental::device_global<int> base;

// The runtime writes the variable from the host, and keeps an event of each in-order queue.
static void many_queues(sycl::queue &first, bool)
{
    int *sum = sycl::malloc_shared<int>(1, first);
    first.copy(&(*sum = 3), base).wait();
    for (int i = 0; i < 40; i++) {
        sycl::queue queue(first.get_context(), first.get_device(),
                          i % 5 ? sycl::property_list{} : sycl::property::queue::in_order());
        queue.single_task([=] { *sum += base; }).wait();
    }
    std::printf("%d\n", *sum);
    sycl::free(sum, first);
}

int main(int, char **argv)
{
    sycl::queue queue;
    std::string scene = argv[1];
    (scene == "accessors"      ? accessors
     : scene == "many_queues"  ? many_queues
     : scene == "captures"     ? captures
     : scene == "local_memory" ? local_memory
     : scene == "specialized"  ? specialized
                               : reduction)(queue, std::string(argv[2]) == "faulty");
}
