// Runs the shim's own digest kernel on the host. A block's threads are coroutines, which take turns
// at each barrier.
#include <algorithm>
#include <cstdint>
#include <cstring>
#include <ucontext.h>

namespace
{

struct {
    unsigned x;
} threadIdx, blockIdx;

struct ulonglong2 {
    uint64_t x, y;
};

ucontext_t scheduler, threads[256];

void __syncthreads()
{
    swapcontext(&threads[threadIdx.x], &scheduler);
}

unsigned atomicInc(unsigned *counter, unsigned last)
{
    unsigned old = *counter;
    *counter = old >= last ? 0 : old + 1;
    return old;
}

} // namespace

using std::max;
using std::min;
#define __device__
#define __global__
#define __grid_constant__
#define __launch_bounds__(...)
#define __shared__ static
#define __threadfence()
#define __threadfence_system()
#define atomicMin(place, value) (*(place) = min(*(place), value))
#define atomicMax(place, value) (*(place) = max(*(place), value))
#include "preload/cuda/sampling/sampler.cu"

extern "C" void *bytes_at(unsigned long long address);

namespace
{

request_batch batch;
digest_scratch *scratch;
unsigned running;

void run_thread()
{
    ldchecker_digest(batch, false, scratch);
    running--;
}

} // namespace

extern "C" void run_digest(unsigned blocks, void **parameters)
{
    static char stacks[BLOCK_THREADS][16384];
    batch = *static_cast<request_batch *>(parameters[0]);
    scratch = static_cast<digest_scratch *>(bytes_at(*static_cast<uint64_t *>(parameters[2])));
    for (sample_request *each = batch.requests;; each++) {
        each->has_zones = false; // they are taken to be intact
        if (each->sample_size || each->digest_size)
            each->bytes = reinterpret_cast<uint64_t>(bytes_at(each->bytes));
        if (each->first_block + each->blocks == blocks)
            break;
    }
    for (blockIdx.x = 0; blockIdx.x < blocks; blockIdx.x++) {
        for (running = 0; running < BLOCK_THREADS; running++) {
            getcontext(&threads[running]);
            threads[running].uc_stack = {stacks[running], 0, sizeof *stacks};
            threads[running].uc_link = &scheduler;
            makecontext(&threads[running], run_thread, 0);
        }
        while (running) {
            for (threadIdx.x = 0; threadIdx.x < BLOCK_THREADS; threadIdx.x++)
                swapcontext(&scheduler, &threads[threadIdx.x]);
        }
    }
}
