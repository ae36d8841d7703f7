// Kernels on more streams than the device has connections spin until all have begun. Work that the
// shim puts behind the first ones would hold up the last.
#include <cstdio>

enum { STREAMS = 24 };

__global__ void meet(int *arrived)
{
    atomicAdd(arrived, 1);
    while (*(volatile int *)arrived < STREAMS) {
    }
}

int main()
{
    int *arrived;
    cudaMalloc(&arrived, sizeof *arrived);
    cudaMemset(arrived, 0, sizeof *arrived);
    cudaDeviceSynchronize();
    cudaStream_t streams[STREAMS];
    for (cudaStream_t &stream : streams)
        cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    for (cudaStream_t stream : streams)
        meet<<<1, 1, 0, stream>>>(arrived);
    puts(cudaGetErrorName(cudaDeviceSynchronize()));
    for (cudaStream_t stream : streams)
        cudaStreamDestroy(stream);
    return cudaFree(arrived);
}
