// A pool of the program's own, which tells NVTX of its blocks: pools SCENE faulty|mended
#include <nvtx3/nvToolsExtMem.h>

#include <string.h>

enum { POOL_SIZE = 4096 };

static char *pool;
static nvtxMemHeapHandle_t heap;
static bool is_faulty;

__global__ void fill(int *values)
{
    values[threadIdx.x] = 1;
}

__global__ void count_up(int *values)
{
    values[threadIdx.x]++;
}

struct Block {
    int *values;
    nvtxMemRegionRef_t region;
};

static nvtxMemHeapHandle_t new_heap(uint32_t usage)
{
    nvtxMemVirtualRangeDesc_t range = {POOL_SIZE, pool};
    nvtxMemHeapDesc_t whole = {NVTX_EXT_COMPATID_MEM,         sizeof whole, 0,     usage,
                               NVTX_MEM_TYPE_VIRTUAL_ADDRESS, sizeof range, &range};
    return nvtxMemHeapRegister(NULL, &whole);
}

static Block take(size_t offset, size_t count, nvtxMemHeapHandle_t from = heap)
{
    Block block = {(int *)(pool + offset)};
    nvtxMemVirtualRangeDesc_t range = {count * sizeof(int), block.values};
    nvtxMemRegionsRegisterBatch_t batch = {
        NVTX_EXT_COMPATID_MEM, sizeof batch, NVTX_MEM_TYPE_VIRTUAL_ADDRESS, from, 1,
        sizeof range,          &range,       &block.region.handle};
    nvtxMemRegionsRegister(NULL, &batch);
    return block;
}

static void give_back(Block block)
{
    nvtxMemRegionsUnregisterBatch_t batch = {
        NVTX_EXT_COMPATID_MEM, sizeof batch, NVTX_MEM_REGION_REF_TYPE_HANDLE, 1,
        sizeof block.region,   &block.region};
    nvtxMemRegionsUnregister(NULL, &batch);
}

static void into_the_neighbour()
{
    Block first = take(0, 8);
    take(8 * sizeof(int), 8);
    // finding: kernel-out-of-bounds
    fill<<<1, is_faulty ? 9 : 8>>>(first.values);
}

static void given_back()
{
    Block block = take(256, 8);
    Block part = take(256, 2, new_heap(NVTX_MEM_HEAP_USAGE_TYPE_LAYOUT));
    give_back(is_faulty ? block : part);
    // finding: use-after-release
    fill<<<1, 8>>>(block.values);
}

static void last_owners_values()
{
    Block block = take(0, 8);
    fill<<<1, 8>>>(block.values);
    nvtxMemHeapReset(NULL, heap);
    block = take(0, 8);
    if (!is_faulty)
        fill<<<1, 8>>>(block.values);
    // finding: uninitialized-read
    count_up<<<1, 8>>>(block.values);
}

int main(int, char **argv)
{
    is_faulty = strcmp(argv[2], "faulty") == 0;
    cudaMalloc(&pool, POOL_SIZE);
    heap = new_heap(NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR);
#define PLAY(scene) strcmp(argv[1], #scene) == 0 ? scene() : (void)0
    PLAY(into_the_neighbour), PLAY(given_back), PLAY(last_owners_values);
    cudaDeviceSynchronize();
    nvtxMemHeapUnregister(NULL, heap);
    cudaFree(pool);
}
