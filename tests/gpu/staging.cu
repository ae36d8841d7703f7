// Moves a large array to the device and back, ten times: staging pageable|pinned
#include <cstdlib>
#include <cstring>

enum { BYTES = 1 << 20 };

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    bool is_pinned = strcmp(argv[1], "pinned") == 0;
    char *device, *host = NULL, *once = (char *)calloc(BYTES, 1);
    if (is_pinned)
        cudaMallocHost(&host, BYTES);
    else
        host = (char *)malloc(BYTES);
    cudaMalloc(&device, BYTES);
    cudaMemcpy(device, once, BYTES, cudaMemcpyHostToDevice);
    for (int step = 0; step < 10; step++) {
        memset(host, step + 1, BYTES);
        cudaMemcpy(device, host, BYTES, cudaMemcpyHostToDevice); // up
        cudaMemcpy(host, device, BYTES, cudaMemcpyDeviceToHost); // down
    }
    // The driver keeps a pool for these, so that they are no waste.
    for (int step = 0; step < 20; step++) {
        void *scratch;
        cudaMallocAsync(&scratch, 256, 0);
        cudaFreeAsync(scratch, 0);
    }
    for (int step = 0; step < 20; step++) {
        void *scratch;
        cudaMalloc(&scratch, 256); // scratch
        cudaFree(scratch);
    }
    cudaFree(device);
    if (is_pinned)
        cudaFreeHost(host);
    else
        free(host);
    free(once);
    return cudaDeviceSynchronize();
}
