// The shim's own kernels. They write to pinned memory, so the host needs no call to see their
// results.
#include "preload/cuda/sampling/slots.h"
#include "tracepoints/narrow_floats.h"

#include <climits>

namespace
{

// SplitMix64's finalizer.
__device__ uint64_t mix(uint64_t word)
{
    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
    word = (word ^ word >> 27) * 0x94d049bb133111eb;
    return word ^ word >> 31;
}

// The same figures as preload/opencl/sampling/digest.cl gives. Extremes are kept as keys: a float's
// bits, changed so that they order as the floats do.
template <typename Real, typename Bits> struct Sums {
    static constexpr int width = 8 * sizeof(Bits);
    static constexpr Bits largest = ~(uint64_t)0 >> (65 - width);
    static constexpr Bits infinity = width == 32 ? 0x7f800000 : 0x7ff0000000000000;

    uint64_t nans = 0, infinities = 0, first_nan = ULLONG_MAX, first_infinity = ULLONG_MAX;
    Bits minimum = largest, maximum = ~largest;
    Real squares = 0, lost = 0;

    __device__ static Bits key(Bits bits)
    {
        return bits ^ (bits >> (width - 1) & largest);
    }

    __device__ void add(Bits bits, uint64_t index)
    {
        Bits magnitude = bits & largest;
        if (magnitude > infinity) {
            nans++;
            first_nan = min(first_nan, index);
        } else if (magnitude == infinity) {
            infinities++;
            first_infinity = min(first_infinity, index);
        } else {
            minimum = min(minimum, key(bits));
            maximum = max(maximum, key(bits));
            Real value;
            memcpy(&value, &bits, sizeof value);
            Real more = value * value - lost, sum = squares + more; // Kahan's
            lost = (sum - squares) - more;
            squares = sum;
        }
    }

    __device__ trace_statistics pack() const
    {
        uint64_t bits = 0;
        memcpy(&bits, &squares, sizeof squares);
        return {nans, infinities, first_nan, first_infinity, (uint64_t)minimum, (uint64_t)maximum,
                bits, 0};
    }

    __device__ static trace_statistics merge(const trace_statistics &a, const trace_statistics &b)
    {
        Sums sums;
        Real left, right;
        memcpy(&left, &a.squares, sizeof left);
        memcpy(&right, &b.squares, sizeof right);
        sums.nans = a.nans + b.nans;
        sums.infinities = a.infinities + b.infinities;
        sums.first_nan = min(a.first_nan, b.first_nan);
        sums.first_infinity = min(a.first_infinity, b.first_infinity);
        sums.minimum = min((Bits)a.minimum, (Bits)b.minimum);
        sums.maximum = max((Bits)a.maximum, (Bits)b.maximum);
        sums.squares = left + right;
        return sums.pack();
    }

    __device__ static void conclude(trace_statistics &all, const unsigned char *bytes,
                                    unsigned size)
    {
        const uint64_t mask = ~(uint64_t)0 >> (64 - width);
        all.minimum = key((Bits)all.minimum) & mask;
        all.maximum = key((Bits)all.maximum) & mask;
        for (unsigned i = 0; all.nans && i < size; i++)
            all.nan |= (uint64_t)bytes[all.first_nan * size + i] << 8 * i;
    }
};

using Floats = Sums<float, int32_t>;
using Doubles = Sums<double, int64_t>;

struct Digest {
    uint64_t hash = 0;
    Floats floats;
    Doubles doubles;

    template <unsigned format>
    __device__ void add_narrow(uint64_t word, uint64_t index, uint64_t size)
    {
        const unsigned width = trace_float_width(format), mask = (1U << 8 * width) - 1;
        for (unsigned i = 0; i < 8 / width && (i + 1) * width <= size; i++)
            floats.add((int32_t)trace_float_widen(word >> 8 * width * i & mask, format),
                       8 / width * index + i);
    }

    __device__ void add(uint64_t word, uint64_t index, unsigned format, uint64_t size = 8)
    {
        hash += mix(word + (index + 1) * 0x9e3779b97f4a7c15);
        switch (format) {
#define NARROW(name)         \
    case TRACE_FLOAT_##name: \
        return add_narrow<TRACE_FLOAT_##name>(word, index, size)
            NARROW(half);
            NARROW(bfloat16);
            NARROW(e4m3fn);
            NARROW(e5m2);
            NARROW(e4m3fnuz);
            NARROW(e5m2fnuz);
        }
        if (size >= 4)
            floats.add((int32_t)word, 2 * index);
        if (size == 8) {
            floats.add((int32_t)(word >> 32), 2 * index + 1);
            doubles.add((int64_t)word, index);
        }
    }

    __device__ trace_digest_words pack() const
    {
        return {0, hash, 1, floats.pack(), doubles.pack()};
    }
};

__device__ trace_digest_words merge(const trace_digest_words &a, const trace_digest_words &b)
{
    return {0, a.hash + b.hash, 1, Floats::merge(a.floats, b.floats),
            Doubles::merge(a.doubles, b.doubles)};
}

// The result is good in the block's first thread.
__device__ trace_digest_words merge_block(trace_digest_words own)
{
    __shared__ trace_digest_words shared[BLOCK_THREADS / 2];
    for (unsigned rest = BLOCK_THREADS / 2; rest > 0; rest /= 2) {
        if (threadIdx.x >= rest && threadIdx.x < 2 * rest)
            shared[threadIdx.x - rest] = own;
        __syncthreads();
        if (threadIdx.x < rest)
            own = merge(own, shared[threadIdx.x]);
        __syncthreads();
    }
    return own;
}

// A block's share of a request's digest, which is good in its first thread.
__device__ trace_digest_words digest_share(const sample_request &request)
{
    const unsigned char *bytes = (const unsigned char *)request.bytes;
    const uint64_t size = request.digest_size;
    const unsigned format = request.format;
    const uint64_t first = (blockIdx.x - request.first_block) * BLOCK_THREADS + threadIdx.x;
    const uint64_t threads = request.blocks * BLOCK_THREADS;
    const uint64_t pairs = (uintptr_t)bytes % 16 == 0 ? size / 16 : 0;
    Digest own;
    for (uint64_t i = first; i < pairs; i += threads) {
        ulonglong2 pair = ((const ulonglong2 *)bytes)[i];
        own.add(pair.x, 2 * i, format);
        own.add(pair.y, 2 * i + 1, format);
    }
    for (uint64_t i = 2 * pairs + first; 8 * i < size; i += threads) {
        uint64_t word = 0, left = min(size - 8 * i, (uint64_t)8);
        for (uint64_t j = 0; j < left; j++)
            word |= (uint64_t)bytes[8 * i + j] << 8 * j;
        own.add(word, i, format, left);
    }
    return merge_block(own.pack());
}

// The last of a request's blocks to come here puts their shares together, and gets true.
__device__ bool gather_shares(trace_digest_words &all, const sample_request &request,
                              trace_digest_words *parts, uint32_t *finished)
{
    __shared__ bool is_last;
    if (threadIdx.x == 0) {
        parts[blockIdx.x] = all;
        __threadfence();
        is_last = atomicInc(finished, request.blocks - 1U) == request.blocks - 1U;
        __threadfence();
    }
    __syncthreads();
    if (!is_last)
        return false;
    all = Digest().pack();
    for (unsigned i = threadIdx.x; i < request.blocks; i += BLOCK_THREADS)
        all = merge(all, parts[request.first_block + i]);
    all = merge_block(all);
    return true;
}

__device__ void write_digest(trace_digest_words all, const sample_request &request)
{
    const unsigned char *bytes = (const unsigned char *)request.bytes;
    all.size = request.digest_size;
    all.hash = mix(all.hash + all.size);
    Floats::conclude(all.floats, bytes, trace_float_width(request.format));
    Doubles::conclude(all.doubles, bytes, sizeof(double));
    ((slot *)request.slot)->digest = all;
}

// Copies an argument's sample. Fills its guard zones before a launch, and checks them after it.
__device__ void fill_slot(const sample_request &own, bool is_after)
{
    __shared__ long long first_hit, last_hit;
    slot *result = (slot *)own.slot;
    first_hit = LLONG_MAX;
    last_hit = LLONG_MIN;
    __syncthreads();
    for (unsigned i = threadIdx.x; i < own.sample_size; i += BLOCK_THREADS)
        ((unsigned char *)(result + 1))[i] = ((const unsigned char *)own.bytes)[i];
    for (long long i = threadIdx.x; own.has_zones && i < 2 * ZONE_BYTES; i += BLOCK_THREADS) {
        long long offset = i - ZONE_BYTES + (i < ZONE_BYTES ? 0 : own.allocation_size);
        unsigned char *byte = (unsigned char *)own.allocation + offset;
        if (!is_after) {
            *byte = ZONE_PATTERN;
        } else if (*byte != ZONE_PATTERN) {
            atomicMin(&first_hit, offset);
            atomicMax(&last_hit, offset);
        }
    }
    __threadfence_system();
    __syncthreads();
    if (threadIdx.x != 0)
        return;
    result->first_hit = first_hit;
    result->last_hit = last_hit;
    __threadfence_system();
    *(volatile uint64_t *)&result->is_filled = 1;
}

} // namespace

// One block for each argument.
extern "C" __global__ void ldchecker_sample(const __grid_constant__ request_batch batch,
                                            bool is_after)
{
    fill_slot(batch.requests[blockIdx.x], is_after);
}

// The same with digests, for which each argument has its own run of blocks.
extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, DIGEST_BLOCKS_PER_PROCESSOR)
    ldchecker_digest(const __grid_constant__ request_batch batch, bool is_after,
                     digest_scratch *scratch)
{
    unsigned index = 0;
    while (blockIdx.x >= batch.requests[index].first_block + batch.requests[index].blocks)
        index++;
    const sample_request &request = batch.requests[index];
    trace_digest_words all = digest_share(request);
    if (request.blocks > 1 &&
        !gather_shares(all, request, scratch->parts, &scratch->finished[index]))
        return;
    if (threadIdx.x == 0 && request.digest_size)
        write_digest(all, request);
    fill_slot(request, is_after);
}
