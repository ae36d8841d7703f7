// Faults that the waits after them do not report, for the stand-in and its stored dump:
// unreported again|ahead
#include <cassert>
#include <cstdlib>

__global__ void insist(const long *indices)
{
    assert(indices[threadIdx.x] < 256);
}

__global__ void clear(long *indices)
{
    indices[threadIdx.x] = 0;
}

int main(int, char **argv)
{
    const long *const dumped = reinterpret_cast<long *>(0x7f4176800400);
    long *indices;
    cudaMalloc(&indices, 64 * sizeof *indices);
    cudaMemset(indices, 0, 64 * sizeof *indices);
    insist<<<1, 64>>>(dumped); // faulted
    unsetenv("STAND_IN_FAULT");
    cudaDeviceSynchronize();
    if (argv[1][1] == 'g')
        insist<<<1, 64>>>(indices);
    for (int i = 0; argv[1][1] == 'h' && i < 100; i++)
        clear<<<1, 64>>>(indices);
}
