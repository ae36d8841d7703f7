// Prints the nanoseconds of one tiny launch, start-up aside: storm ITERATIONS
// With `graph`, they are launched as graphs of 1,000. With `timed`, prints instead each launch's
// time by the device's own clock.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>

enum { ITEMS = 64, BATCH = 256, NODES = 1000 };

__global__ void blend(const float *in, float *out, float weight)
{
    out[threadIdx.x] = in[threadIdx.x] * weight + out[threadIdx.x] * 0.5f;
}

__global__ void spin(int turns, unsigned *out)
{
    unsigned x = threadIdx.x;
    for (int i = 0; i < turns; i++)
        x = x * 3 + (x >> 5);
    out[threadIdx.x] = x;
}

static void time_launches(unsigned *out, int count)
{
    cudaEvent_t start, end;
    cudaEventCreate(&start);
    cudaEventCreate(&end);
    float all = 0, one;
    for (int i = 0; i < count; i++) {
        cudaEventRecord(start);
        spin<<<1, ITEMS>>>(1 << 20, out);
        cudaEventRecord(end);
        cudaEventSynchronize(end);
        cudaEventElapsedTime(&one, start, end);
        all += one;
    }
    printf("spin: %.0f ns\n", all * 1e6);
    cudaEventDestroy(start);
    cudaEventDestroy(end);
}

static cudaGraphExec_t make_graph(const float *in, float *out)
{
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal);
    for (int i = 0; i < NODES; i++)
        blend<<<1, ITEMS, 0, cudaStreamPerThread>>>(in, out, (float)i / 4000);
    cudaStreamEndCapture(cudaStreamPerThread, &graph);
    cudaGraphInstantiate(&runnable, graph, 0);
    cudaGraphLaunch(runnable, 0);
    return runnable;
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    float *in, *out;
    cudaMalloc(&in, ITEMS * sizeof *in);
    cudaMalloc(&out, ITEMS * sizeof *out);
    cudaMemset(in, 0, ITEMS * sizeof *in);
    cudaMemset(out, 0, ITEMS * sizeof *out);
    blend<<<1, ITEMS>>>(in, out, 0);
    cudaGraphExec_t graph =
        argc > 2 && strcmp(argv[2], "graph") == 0 ? make_graph(in, out) : nullptr;
    cudaDeviceSynchronize();
    int iterations = atoi(argv[1]);
    auto begin = std::chrono::steady_clock::now();
    for (int i = 0; i < iterations && graph; i += NODES)
        cudaGraphLaunch(graph, 0);
    for (int i = 0; i < iterations && argc == 2; i++) {
        blend<<<1, ITEMS>>>(in, out, (float)(i % 1000) / 4000);
        if (i % BATCH == BATCH - 1)
            cudaDeviceSynchronize();
    }
    cudaDeviceSynchronize();
    std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - begin;
    if (argc == 2 || graph)
        printf("storm: %.1f ns\n", time.count() / iterations);
    else
        time_launches((unsigned *)out, iterations);
    cudaFree(in);
    cudaFree(out);
    return cudaGetLastError() != cudaSuccess;
}
