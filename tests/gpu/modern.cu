// As scenes.cu, for graphs, structs and the rarer kinds of memory: modern SCENE faulty|mended
// A comment names the rule that the next line breaks in the faulty form. Link it with -lcuda.
#include <atomic>
#include <cassert>
#include <cstdio>
#include <cuda.h>
#include <map>
#include <string>
#include <thread>

enum { ITEMS = 256, BYTES = ITEMS * sizeof(float) };

static bool faulty;
static float host[2 * ITEMS];
static cudaStream_t one, other;
static std::map<std::string, void (*)()> scenes;

#define SCENE(name)                                              \
    static void name();                                          \
    static const bool has_##name = (scenes[#name] = name, true); \
    static void name()

struct Span {
    int count;
    float *start;
};

__device__ float table[ITEMS];
__constant__ float factor;

__global__ void fill(float *out, float value)
{
    out[blockIdx.x * blockDim.x + threadIdx.x] = value;
}

__global__ void add(const float *in, float *out)
{
    out[threadIdx.x] += in[threadIdx.x];
}

__global__ void clear(Span span)
{
    if (threadIdx.x < span.count)
        span.start[threadIdx.x] = 0;
}

template <typename Body> __global__ void for_each(Body body)
{
    body(threadIdx.x);
}

__global__ void scale_table()
{
    table[threadIdx.x] *= factor;
}

__global__ void add_after_wait(const float *in, float *out, bool reads_early)
{
    float early = reads_early ? in[threadIdx.x] : 0;
    asm volatile("griddepcontrol.wait;" ::: "memory");
    out[threadIdx.x] = early + in[threadIdx.x];
}

__global__ void gather(const long *indices, float *out)
{
    out[indices[threadIdx.x]] = 1; // faults
}

__global__ void insist(const long *indices)
{
    assert(indices[threadIdx.x] < ITEMS); // asserts
}

static float *blank()
{
    float *memory;
    cudaMalloc(&memory, BYTES);
    return memory;
}

static float *zeros()
{
    float *memory = blank();
    cudaMemset(memory, 0, BYTES);
    cudaDeviceSynchronize();
    return memory;
}

static void order(cudaStream_t first, cudaStream_t second)
{
    cudaEvent_t event;
    cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
    cudaEventRecord(event, first);
    cudaStreamWaitEvent(second, event);
    cudaEventDestroy(event);
}

template <typename Work> static cudaGraph_t capture(Work work)
{
    cudaGraph_t graph;
    cudaStreamBeginCapture(one, cudaStreamCaptureModeGlobal);
    work();
    cudaStreamEndCapture(one, &graph);
    return graph;
}

static cudaGraphExec_t instantiate(cudaGraph_t graph)
{
    cudaGraphExec_t runnable;
    cudaGraphInstantiate(&runnable, graph, 0);
    return runnable;
}

static CUgraphNode first_node(cudaGraph_t graph)
{
    CUgraphNode node;
    size_t count = 1;
    cuGraphGetNodes(graph, &node, &count);
    return node;
}

SCENE(graph_after_free)
{
    float *data = zeros(), *neighbour = zeros();
    cudaGraphExec_t graph = instantiate(capture([=] { fill<<<1, ITEMS, 0, one>>>(data, 1); }));
    cudaGraphLaunch(graph, one);
    if (faulty)
        cudaFree(data);
    // Another buffer may get the address.
    cudaMalloc(&neighbour, BYTES / 2);
    // finding: use-after-release
    cudaGraphLaunch(graph, one);
}

SCENE(graph_copy_after_free)
{
    float *from = zeros(), *to = zeros();
    cudaGraphExec_t graph =
        instantiate(capture([=] { cudaMemcpyAsync(to, from, BYTES, cudaMemcpyDefault, one); }));
    if (faulty)
        cudaFree(from);
    // finding: use-after-release
    cudaGraphLaunch(graph, one);
}

SCENE(graph_branches)
{
    float *data = zeros(), *out = zeros();
    cudaGraphExec_t graph = instantiate(capture([=] {
        order(one, other);
        fill<<<1, ITEMS, 0, one>>>(data, 1);
        if (!faulty)
            order(one, other);
        add<<<1, ITEMS, 0, other>>>(data, out);
        order(other, one);
    }));
    for (int i = 0; i < 3; i++)
        // finding: race
        cudaGraphLaunch(graph, i % 2 ? one : other);
}

SCENE(beside_a_graph)
{
    float *data = zeros(), *out = zeros();
    cudaGraphLaunch(instantiate(capture([=] { fill<<<1, ITEMS, 0, one>>>(data, 1); })), one);
    // finding: race
    add<<<1, ITEMS, 0, faulty ? other : one>>>(data, out);
}

SCENE(child_graph)
{
    float *data = blank(), *out = zeros();
    cudaGraph_t child = capture([=] { cudaMemsetAsync(data, 0, faulty ? BYTES / 2 : BYTES, one); });
    cudaGraph_t reader = capture([=] { add<<<1, ITEMS, 0, one>>>(data, out); });
    CUgraph parent;
    CUgraphNode first, second;
    cuGraphCreate(&parent, 0);
    cuGraphAddChildGraphNode(&first, parent, nullptr, 0, child);
    cuGraphAddChildGraphNode(&second, parent, &first, 1, reader);
    // finding: uninitialized-read
    cudaGraphLaunch(instantiate(parent), one);
}

SCENE(node_changed)
{
    float *data = zeros(), value = 1;
    void *arguments[] = {&data, &value};
    CUDA_KERNEL_NODE_PARAMS parameters = {nullptr, 1, 1, 1, ITEMS, 1, 1, 0, arguments};
    cudaGetFuncBySymbol(&parameters.func, (const void *)fill);
    CUgraph graph;
    CUgraphNode node;
    cuGraphCreate(&graph, 0);
    cuGraphAddKernelNode(&node, graph, nullptr, 0, &parameters);
    cudaGraphExec_t runnable = instantiate(graph);
    cudaGraphLaunch(runnable, one);
    data += faulty;
    cuGraphExecKernelNodeSetParams(runnable, node, &parameters);
    // finding: kernel-out-of-bounds
    cudaGraphLaunch(runnable, one);
}

SCENE(graph_updated)
{
    float *old = zeros(), *next = zeros();
    cudaGraphExec_t graph = instantiate(capture([=] {
        clear<<<1, ITEMS, 0, one>>>({ITEMS, old});
    }));
    CUgraphExecUpdateResultInfo result;
    if (!faulty)
        cuGraphExecUpdate(graph, capture([=] {
                              clear<<<1, ITEMS, 0, one>>>({ITEMS, next});
                          }),
                          &result);
    cudaFree(old);
    // finding: use-after-release
    cudaGraphLaunch(graph, one);
}

SCENE(node_disabled)
{
    float *data = blank();
    cudaGraph_t graph = capture([=] { fill<<<1, ITEMS, 0, one>>>(data, 1); });
    cudaGraphExec_t runnable = instantiate(graph);
    cuGraphNodeSetEnabled(runnable, first_node(graph), !faulty);
    cudaGraphLaunch(runnable, 0);
    // finding: uninitialized-read
    cudaMemcpy(host, data, BYTES, cudaMemcpyDeviceToHost);
}

SCENE(graph_memory)
{
    float *out = zeros(), *scratch;
    cudaGraphExec_t graph = instantiate(capture([&] {
        cudaMallocAsync(&scratch, BYTES, one);
        if (!faulty)
            fill<<<1, ITEMS, 0, one>>>(scratch, 1);
        add<<<1, ITEMS, 0, one>>>(scratch, out);
        cudaFreeAsync(scratch, one);
    }));
    for (int i = 0; i < 2; i++)
        // finding: uninitialized-read
        cudaGraphLaunch(graph, one);
}

SCENE(struct_overrun)
{
    // finding: kernel-out-of-bounds
    clear<<<1, 2 * ITEMS>>>({ITEMS + faulty, zeros()});
}

SCENE(lambda_race)
{
    float *data = zeros();
    auto body = [=] __device__(unsigned i) { data[i] += 1; };
    for_each<<<1, ITEMS, 0, one>>>(body);
    // finding: race
    for_each<<<1, ITEMS, 0, faulty ? other : one>>>(body);
}

SCENE(constant_replaced)
{
    cudaMemcpyToSymbolAsync(table, host, BYTES, 0, cudaMemcpyHostToDevice, one);
    cudaMemcpyToSymbolAsync(factor, host, sizeof(float), 0, cudaMemcpyHostToDevice, one);
    cudaStreamSynchronize(one);
    scale_table<<<1, ITEMS, 0, one>>>();
    // finding: race
    cudaMemcpyToSymbolAsync(factor, host, sizeof(float), 0, cudaMemcpyHostToDevice,
                            faulty ? other : one);
}

// An array lies across two mappings, and then loses the second.
SCENE(mapped_range)
{
    CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED};
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    const CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    const size_t page = 2 << 20;
    CUdeviceptr start;
    cuMemAddressReserve(&start, 2 * page, 0, 0, 0);
    for (CUdeviceptr at : {start, start + page}) {
        CUmemGenericAllocationHandle handle;
        cuMemCreate(&handle, page, &properties, 0);
        cuMemMap(at, page, 0, handle, 0);
        cuMemSetAccess(at, page, &access, 1);
    }
    fill<<<1, ITEMS>>>((float *)(start + page) - ITEMS / 2, 1);
    cudaDeviceSynchronize();
    cuMemUnmap(start + page, page);
    // finding: use-after-release
    cuMemsetD8(faulty ? start + page : start, 0, BYTES);
}

SCENE(pageable_upload)
{
    float *data = blank(), *out = zeros();
    cudaMemcpy(data, host, BYTES, cudaMemcpyHostToDevice);
    if (!faulty)
        cudaStreamSynchronize(0);
    // finding: race
    add<<<1, ITEMS, 0, one>>>(data, out);
}

static std::atomic<bool> is_reached;

SCENE(told_by_host_function)
{
    float *data = zeros();
    cudaLaunchHostFunc(
        one, [](void *) { is_reached = faulty; }, nullptr);
    while (faulty && !is_reached) {
    }
    fill<<<1, ITEMS, 0, one>>>(data, 1);
    if (!faulty)
        cudaLaunchHostFunc(
            one, [](void *) { is_reached = true; }, nullptr);
    while (!is_reached) {
    }
    // finding: race
    fill<<<1, ITEMS, 0, other>>>(data, 2);
}

SCENE(dependent_launch)
{
    float *data = blank(), *out = blank();
    cudaLaunchAttribute attribute = {cudaLaunchAttributeProgrammaticStreamSerialization};
    attribute.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t configuration = {1, ITEMS, 0, one, &attribute, 1};
    fill<<<1, ITEMS, 0, one>>>(data, 1);
    // finding: race
    cudaLaunchKernelEx(&configuration, add_after_wait, data, out, faulty);
}

SCENE(batch_of_copies)
{
    CUdeviceptr sources[] = {(CUdeviceptr)zeros(), (CUdeviceptr)zeros()};
    float *data = blank();
    CUdeviceptr targets[] = {(CUdeviceptr)data, (CUdeviceptr)(data + ITEMS / 2)};
    size_t sizes[] = {BYTES / 2, BYTES / 2}, first = 0;
    CUmemcpyAttributes attributes = {CU_MEMCPY_SRC_ACCESS_ORDER_STREAM};
    cuMemcpyBatchAsync(targets, sources, sizes, faulty ? 1 : 2, &attributes, &first, 1, one);
    // finding: uninitialized-read
    add<<<1, ITEMS, 0, one>>>(data, (float *)sources[0]);
}

static long *indices_with(long last)
{
    long *indices, values[64] = {};
    values[37] = last;
    cudaMalloc(&indices, sizeof values);
    cudaMemcpy(indices, values, sizeof values, cudaMemcpyHostToDevice);
    cudaDeviceSynchronize();
    return indices;
}

SCENE(wild_index)
{
    float *out = zeros(), *unrelated = zeros();
    long *indices = indices_with(faulty ? 1L << 40 : 1);
    fill<<<1, ITEMS>>>(unrelated, 1);
    // finding: kernel-fault
    gather<<<1, 64>>>(indices, out);
    fill<<<1, ITEMS>>>(unrelated, 2);
    printf("%d\n", cudaDeviceSynchronize());
}

SCENE(assert_in_graph)
{
    float *unrelated = zeros();
    long *indices = indices_with(faulty ? ITEMS : 1);
    cudaGraphExec_t graph = instantiate(capture([=] {
        fill<<<1, ITEMS, 0, one>>>(unrelated, 1);
        insist<<<1, 64, 0, one>>>(indices);
    }));
    // finding: kernel-fault
    cudaGraphLaunch(graph, one);
    printf("%d\n", cudaDeviceSynchronize());
}

// With no arguments, lists the scenes. The reset ends what a scene has left.
int main(int argc, char **argv)
{
    for (const auto &scene : scenes) {
        if (argc != 3)
            puts(scene.first.c_str());
    }
    if (argc != 3 || !scenes.count(argv[1]))
        return argc == 1 ? 0 : 2;
    faulty = argv[2] == std::string("faulty");
    cudaStreamCreateWithFlags(&one, cudaStreamNonBlocking);
    cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
    scenes[argv[1]]();
    // A new thread has no context yet.
    std::thread([] { printf("%d\n", cudaDeviceSynchronize()); }).join();
    cudaDeviceReset();
}
