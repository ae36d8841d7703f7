// Small CUDA programs, each with one fault or without it: scenes SCENE faulty|mended
// A comment names the rule that the next line breaks in the faulty form.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

enum { ITEMS = 256, BYTES = ITEMS * sizeof(float) };

static bool faulty;
static float host[2 * ITEMS];

__global__ void fill(float *out, float value)
{
    out[blockIdx.x * blockDim.x + threadIdx.x] = value;
}

__global__ void root(const float *in, float *out, int count)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        out[i] = sqrtf(in[i]);
}

__global__ void scatter(const int *table, float *out)
{
    out[table[threadIdx.x]] = 1;
}

__global__ void total(const float *in, float *out, bool has_barrier)
{
    extern __shared__ float part[];
    part[threadIdx.x] = in[threadIdx.x];
    for (unsigned rest = blockDim.x / 2; rest > 0; rest /= 2) {
        if (has_barrier)
            __syncthreads();
        if (threadIdx.x < rest)
            part[threadIdx.x] += part[threadIdx.x + rest];
    }
    if (threadIdx.x == 0)
        *out = part[0];
}

__global__ void tally(float *sum)
{
    atomicAdd(sum, 1);
}

__global__ void publish(float *out, volatile int *flag)
{
    *out = 1;
    __threadfence();
    *flag = 1;
}

__global__ void consume(float *data, const volatile int *flag)
{
    while (!*flag) {
    }
    *data += 1;
}

struct Span {
    float *start;
    int count;
};

namespace solver
{
template <typename T> __global__ void blend(Span span, T weight, short turns, const float4 *unused)
{
    int i = (blockIdx.y * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    if (i < span.count)
        span.start[i] = weight * turns;
}
} // namespace solver

__device__ float constants[4];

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

static cudaStream_t new_stream(unsigned flags)
{
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, flags);
    return stream;
}

static void order(cudaStream_t first, cudaStream_t second)
{
    cudaEvent_t event;
    cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
    cudaEventRecord(event, first);
    cudaStreamWaitEvent(second, event);
    cudaEventDestroy(event);
}

static void copy_too_long()
{
    float *data = zeros();
    size_t size = faulty ? BYTES : BYTES - 64;
    // finding: transfer-out-of-bounds
    cudaMemcpy(host, data + 16, size, cudaMemcpyDeviceToHost);
    printf("%d\n", cudaGetLastError());
    cudaFree(data);
}

static void rows_too_many()
{
    float *data = blank();
    // finding: transfer-out-of-bounds
    cudaMemset2D(data, 64, 0, 32, faulty ? 17 : 16);
    cudaFree(data);
}

static void launch_after_free()
{
    float *data = zeros(), *neighbour = zeros();
    if (faulty)
        cudaFree(data);
    // finding: use-after-release
    fill<<<1, 64>>>(data + 64, 1);
    if (!faulty)
        cudaFree(data);
    cudaFree(neighbour);
}

static void copy_after_free()
{
    float *data = zeros();
    if (faulty)
        cudaFree(data);
    // finding: use-after-release
    cudaMemcpy(host, data, BYTES, cudaMemcpyDeviceToHost);
    if (!faulty)
        cudaFree(data);
}

static void free_on_other_stream()
{
    cudaStream_t one = new_stream(cudaStreamNonBlocking), other = new_stream(cudaStreamNonBlocking);
    float *data;
    cudaMallocAsync(&data, BYTES, one);
    fill<<<1, ITEMS, 0, one>>>(data, 1);
    if (!faulty)
        order(one, other);
    // finding: use-after-release
    cudaFreeAsync(data, other);
    cudaDeviceSynchronize();
    cudaStreamDestroy(one);
    cudaStreamDestroy(other);
}

static void used_before_allocation()
{
    cudaStream_t one = new_stream(cudaStreamNonBlocking), other = new_stream(cudaStreamNonBlocking);
    float *data;
    cudaMallocAsync(&data, BYTES, one);
    if (!faulty)
        order(one, other);
    // finding: use-after-release
    fill<<<1, ITEMS, 0, other>>>(data, 1);
    cudaFreeAsync(data, other);
    cudaDeviceSynchronize();
    cudaStreamDestroy(one);
    cudaStreamDestroy(other);
}

static void managed_after_free()
{
    float *data, *neighbour;
    cudaMallocManaged(&neighbour, BYTES);
    cudaMallocManaged(&data, BYTES);
    if (faulty)
        cudaFree(data);
    // finding: use-after-release
    fill<<<1, ITEMS>>>(data, 1);
    if (!faulty)
        cudaFree(data);
    cudaFree(neighbour);
}

static void freed_as_pinned()
{
    float *data = blank();
    // finding: api-error
    cudaFreeHost(faulty ? data : nullptr);
    cudaFree(data);
}

static void freed_twice()
{
    float *data = blank();
    cudaFree(data);
    // finding: double-release
    cudaFree(faulty ? data : nullptr);
}

static void never_freed()
{
    float *data;
    // finding: leak
    cudaMalloc(&data, BYTES);
    fill<<<1, ITEMS>>>(data, 1);
    cudaDeviceSynchronize();
    if (!faulty)
        cudaDeviceReset();
}

static void never_written()
{
    float *in = blank(), *out = blank();
    fill<<<1, faulty ? ITEMS / 2 : ITEMS>>>(in, 4);
    // finding: uninitialized-read
    root<<<1, ITEMS>>>(in, out, ITEMS);
    cudaFree(in);
    cudaFree(out);
}

static void download_of_nothing()
{
    float *data = faulty ? blank() : zeros();
    // finding: uninitialized-read
    cudaMemcpy(host, data, BYTES, cudaMemcpyDefault);
    cudaFree(data);
}

static void beside_legacy()
{
    cudaStream_t stream = new_stream(faulty ? cudaStreamNonBlocking : cudaStreamDefault);
    float *data = zeros();
    fill<<<1, ITEMS, 0, stream>>>(data, 1);
    // finding: race
    cudaMemcpy(host, data, BYTES, cudaMemcpyDeviceToHost);
    cudaFree(data);
    cudaStreamDestroy(stream);
}

// Two blocking streams are ordered only by a command of the legacy stream between them.
static void through_legacy()
{
    cudaStream_t one = new_stream(cudaStreamDefault), other = new_stream(cudaStreamDefault);
    float *data = zeros(), *unrelated = zeros();
    fill<<<1, ITEMS, 0, one>>>(data, 1);
    if (!faulty)
        fill<<<1, ITEMS>>>(unrelated, 1);
    // finding: race
    fill<<<1, ITEMS, 0, other>>>(data, 2);
    cudaFree(data);
    cudaFree(unrelated);
    cudaStreamDestroy(one);
    cudaStreamDestroy(other);
}

static void per_thread()
{
    float *data = zeros();
    cudaStream_t stream = faulty ? cudaStreamPerThread : cudaStreamLegacy;
    std::thread([=] { fill<<<1, ITEMS, 0, cudaStreamPerThread>>>(data, 1); }).join();
    // finding: race
    fill<<<1, ITEMS, 0, stream>>>(data, 2);
    cudaFree(data);
}

static void event_too_early()
{
    cudaStream_t one = new_stream(cudaStreamNonBlocking), other = new_stream(cudaStreamNonBlocking);
    float *data = zeros(), *out = blank();
    cudaEvent_t event;
    cudaEventCreate(&event);
    cudaEventRecord(event, one);
    fill<<<1, ITEMS, 0, one>>>(data, 1);
    if (!faulty)
        cudaEventRecord(event, one);
    while (cudaEventQuery(event) == cudaErrorNotReady) {
    }
    // finding: race
    root<<<1, ITEMS, 0, other>>>(data, out, ITEMS);
    cudaEventDestroy(event);
    cudaFree(data);
    cudaFree(out);
    cudaStreamDestroy(one);
    cudaStreamDestroy(other);
}

static void shared_counter()
{
    cudaStream_t one = new_stream(cudaStreamNonBlocking), other = new_stream(cudaStreamNonBlocking);
    float *sum = zeros();
    tally<<<1, 64, 0, one>>>(sum);
    // finding: race
    faulty ? fill<<<1, 1, 0, other>>>(sum, 0) : tally<<<1, 64, 0, other>>>(sum);
    cudaFree(sum);
    cudaStreamDestroy(one);
    cudaStreamDestroy(other);
}

static void zero_copy()
{
    cudaStream_t one = new_stream(cudaStreamNonBlocking), other = new_stream(cudaStreamNonBlocking);
    float *pinned;
    cudaMallocHost(&pinned, BYTES);
    fill<<<1, ITEMS, 0, one>>>(pinned, 1);
    // finding: race
    fill<<<1, ITEMS, 0, faulty ? other : one>>>(pinned, 2);
    cudaFreeHost(pinned);
    cudaStreamDestroy(one);
    cudaStreamDestroy(other);
}

// As a caching allocator hands out blocks of one allocation.
static void blocks_of_an_arena()
{
    cudaStream_t one = new_stream(cudaStreamNonBlocking), other = new_stream(cudaStreamNonBlocking);
    float *arena = blank();
    fill<<<2, 64, 0, one>>>(arena, 1);
    // finding: race
    fill<<<2, 64, 0, other>>>(arena + (faulty ? 127 : 128), 2);
    cudaFree(arena);
    cudaStreamDestroy(one);
    cudaStreamDestroy(other);
}

// The driver is done at once with pageable memory.
static void staging_refilled()
{
    float *data = blank(), *pinned;
    cudaMallocHost(&pinned, BYTES);
    float *source = faulty ? pinned : host;
    source[0] = 1;
    // finding: host-memory-in-flight
    cudaMemcpyAsync(data, source, BYTES, cudaMemcpyHostToDevice);
    source[0] = 2;
    cudaStreamSynchronize(0);
    cudaFreeHost(pinned);
    cudaFree(data);
}

static void staging_shared()
{
    cudaStream_t one = new_stream(cudaStreamNonBlocking), other = new_stream(cudaStreamNonBlocking);
    float *from = zeros(), *to = blank(), *pinned;
    cudaMallocHost(&pinned, BYTES);
    cudaMemcpyAsync(pinned, from, BYTES, cudaMemcpyDeviceToHost, one);
    if (!faulty)
        order(one, other);
    // finding: host-memory-in-flight
    cudaMemcpyAsync(to, pinned, BYTES, cudaMemcpyHostToDevice, other);
    cudaDeviceSynchronize();
    cudaFreeHost(pinned);
    cudaFree(from);
    cudaFree(to);
    cudaStreamDestroy(one);
    cudaStreamDestroy(other);
}

static void root_of_negative()
{
    float *in = blank(), *out = blank();
    host[200] = faulty ? -1 : 1;
    cudaMemcpy(in, host, BYTES, cudaMemcpyHostToDevice);
    // finding: nan-produced
    root<<<2, ITEMS / 2>>>(in, out, ITEMS);
    cudaFree(in);
    cudaFree(out);
}

static void block_too_large()
{
    float *data = blank();
    // finding: api-error
    root<<<1, faulty ? 2048 : ITEMS>>>(data, data, 0);
    printf("%d\n", cudaGetLastError());
    cudaFree(data);
}

static void no_such_device()
{
    // finding: api-error
    cudaSetDevice(faulty ? 99 : 0);
}

static void sticky()
{
    float *data = zeros();
    fill<<<1, ITEMS>>>(data, 1);
    fill<<<1, ITEMS>>>(faulty ? nullptr : data, 2);
    fill<<<1, ITEMS>>>(data, 3);
    // finding: api-error
    printf("%d\n", cudaDeviceSynchronize());
    cudaMemset(data, 0, BYTES);
    cudaFree(data);
}

static void bad_table()
{
    int *table, indices[64] = {};
    float *out = zeros();
    indices[7] = faulty ? ITEMS + 5 : ITEMS - 1;
    cudaMalloc(&table, sizeof indices);
    cudaMemcpy(table, indices, sizeof indices, cudaMemcpyHostToDevice);
    // finding: kernel-out-of-bounds
    scatter<<<1, 64>>>(table, out);
    cudaFree(table);
    cudaFree(out);
}

// Only `replay --deep` sees this one.
static void reduction()
{
    float *in = zeros(), *out = zeros();
    total<<<1, ITEMS, BYTES>>>(in, out, !faulty);
    cudaFree(in);
    cudaFree(out);
}

// Correct either way: what the trace cannot follow, and all kinds of memory and parameters.
static void medley()
{
    cudaStream_t stream = new_stream(cudaStreamNonBlocking),
                 other = new_stream(cudaStreamNonBlocking);
    float *data = blank(), *out = blank(), *hidden = blank(), *managed, *pitched;
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    fill<<<1, ITEMS, 0, stream>>>(data, 9);
    order(stream, other);
    root<<<1, ITEMS, 0, other>>>(data, out, ITEMS);
    order(other, stream);
    cudaStreamEndCapture(stream, &graph);
    size_t nodes = 0, pitch;
    cudaGraphGetNodes(graph, nullptr, &nodes);
    cudaGraphInstantiate(&runnable, graph);
    cudaGraphLaunch(runnable, stream);
    cudaMemcpyAsync(host, out, BYTES, cudaMemcpyDeviceToHost, stream);
    cudaStreamSynchronize(stream);
    printf("%zu nodes, %g\n", nodes, host[5]);

    float *unseen = blank();
    solver::blend<<<dim3(1, 2), dim3(16, 8)>>>(Span{unseen, ITEMS}, 0.5, (short)-3, nullptr);
    cudaMemcpy(hidden, unseen, BYTES, cudaMemcpyDeviceToDevice);
    cudaMemcpy(host, hidden, BYTES, cudaMemcpyDeviceToHost);
    cudaMemcpyToSymbol(constants, host, sizeof constants);
    cudaMallocManaged(&managed, BYTES);
    for (int i = 0; i < ITEMS; i++)
        managed[i] = 16;
    root<<<1, 64>>>(managed + 64, out + 64, 64);
    cudaMallocPitch(&pitched, &pitch, 32, 4);
    cudaMemcpy2D(pitched, pitch, host, 32, 32, 4, cudaMemcpyHostToDevice);
    cudaMemcpy2D(host + ITEMS, 32, pitched, pitch, 32, 4, cudaMemcpyDeviceToHost);
    printf("%g %g %d\n", host[ITEMS + 9], managed[3], cudaGetLastError());
    for (float *each : {data, out, hidden, unseen, managed, pitched})
        cudaFree(each);
    cudaGraphExecDestroy(runnable);
    cudaGraphDestroy(graph);
    cudaStreamDestroy(stream);
    cudaStreamDestroy(other);
}

// Correct either way. With one connection, a command after the first kernel would hold up the
// second.
static void handshake()
{
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 1);
    cudaStream_t one = new_stream(cudaStreamNonBlocking), other = new_stream(cudaStreamNonBlocking);
    float *data = zeros();
    int *flag = (int *)zeros();
    // Loading a kernel waits for those that run.
    cudaFuncAttributes attributes;
    cudaFuncGetAttributes(&attributes, publish);
    consume<<<1, 1, 0, one>>>(data, flag);
    publish<<<1, 1, 0, other>>>(data, flag);
    printf("%d\n", cudaDeviceSynchronize());
    cudaDeviceReset();
}

// Correct either way: the driver forgives a wrong direction, and a child may exit.
static void liberties()
{
    float *data = zeros();
    void *variable;
    cudaGetSymbolAddress(&variable, constants);
    printf("%d\n", cudaMemcpy(data, variable, sizeof constants, cudaMemcpyHostToDevice));
    fill<<<1, ITEMS>>>(data, 1);
    fflush(stdout);
    if (fork() == 0)
        exit(0);
    wait(nullptr);
    cudaFree(data);
}

static void crash()
{
    float *data = zeros();
    for (int i = 0; i < 3; i++)
        fill<<<1, ITEMS>>>(data, i);
    cudaDeviceSynchronize();
    fill<<<1, ITEMS>>>(data, 3);
    if (faulty)
        abort();
    cudaFree(data);
}

// For --deep. Mended, the host learns of the copy's end through another stream.
static void read_too_early()
{
    cudaStream_t one = new_stream(cudaStreamNonBlocking), other = new_stream(cudaStreamNonBlocking);
    float *from = zeros(), *pinned;
    cudaMallocHost(&pinned, BYTES);
    cudaMemcpyAsync(pinned, from, BYTES, cudaMemcpyDeviceToHost, one);
    if (!faulty)
        order(one, other);
    cudaStreamSynchronize(other);
    printf("%g\n", pinned[ITEMS - 1]);
    cudaFreeHost(pinned);
    cudaFree(from);
    cudaStreamDestroy(one);
    cudaStreamDestroy(other);
}

#define SCENE(name) \
    {               \
#name, name \
    }
static const struct {
    const char *name;
    void (*play)();
} scenes[] = {SCENE(copy_too_long),
              SCENE(rows_too_many),
              SCENE(launch_after_free),
              SCENE(copy_after_free),
              SCENE(free_on_other_stream),
              SCENE(used_before_allocation),
              SCENE(managed_after_free),
              SCENE(freed_as_pinned),
              SCENE(freed_twice),
              SCENE(never_freed),
              SCENE(never_written),
              SCENE(download_of_nothing),
              SCENE(beside_legacy),
              SCENE(through_legacy),
              SCENE(per_thread),
              SCENE(event_too_early),
              SCENE(shared_counter),
              SCENE(zero_copy),
              SCENE(blocks_of_an_arena),
              SCENE(staging_refilled),
              SCENE(staging_shared),
              SCENE(read_too_early),
              SCENE(root_of_negative),
              SCENE(block_too_large),
              SCENE(no_such_device),
              SCENE(sticky),
              SCENE(bad_table),
              SCENE(reduction),
              SCENE(medley),
              SCENE(handshake),
              SCENE(liberties),
              SCENE(crash)};

// With no arguments, lists the scenes.
int main(int argc, char **argv)
{
    for (const auto &scene : scenes) {
        if (argc != 3) {
            puts(scene.name);
        } else if (strcmp(scene.name, argv[1]) == 0) {
            faulty = strcmp(argv[2], "faulty") == 0;
            scene.play();
            return 0;
        }
    }
    return argc == 1 ? 0 : 2;
}
