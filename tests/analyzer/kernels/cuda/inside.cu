// Faults inside kernels, and correct kernels that are like them. inside.ptx is made as typical.ptx is.
#define T threadIdx.x
#define I (blockIdx.x * blockDim.x + threadIdx.x)
#define KERNEL(name) extern "C" __global__ void name(float *out, float *in, int n)
extern __shared__ float line[];

KERNEL(flip) { __shared__ float tile[64]; tile[T] = in[I]; out[I] = tile[63 - T]; }
KERNEL(flip_synced) { __shared__ float tile[64]; tile[T] = in[I]; __syncthreads(); out[I] = tile[63 - T]; }
KERNEL(flip_in_warp) { __shared__ float tile[64]; tile[T] = in[I]; __syncwarp(); out[I] = tile[T ^ 31]; }
KERNEL(flip_across_warps) { __shared__ float tile[64]; tile[T] = in[I]; __syncwarp(); out[I] = tile[T ^ 32]; }
KERNEL(lock_step) { __shared__ volatile float tile[64]; tile[T] = in[I]; out[I] = tile[T ^ 1]; }
KERNEL(scratch_reused)
{
    __shared__ float scratch[2];
    float x = in[I];
    for (int round = 0; round < 2; round++) {
        x += __shfl_xor_sync(~0u, x, 1);
        if (T % 32 == 0) scratch[T / 32] = x;
        __syncthreads();
        x = scratch[T % 2];
    }
    out[I] = x;
}
KERNEL(in_place) { float x = out[I + 1] + in[I]; __syncthreads(); out[I] = x; }
KERNEL(same_value) { out[T] = in[T] * n; }
KERNEL(seeded_swap)
{
    int *p = (int *)out, seen = *p, old;
    do {
        old = seen;
        seen = atomicCAS(p, old, __float_as_int(__int_as_float(old) + in[I]));
    } while (seen != old);
}
KERNEL(cleared_and_counted) { if (I == 0) *out = 0; atomicAdd(out, in[I]); }
KERNEL(hand_off)
{
    if (I == 0) { in[0] = n; __threadfence(); *(volatile float *)out = 1; }
    if (I == 64) { while (*(volatile float *)out == 0) {} __threadfence(); out[1] = in[0]; }
}
KERNEL(early_exit) { if (I >= 100) return; __syncthreads(); out[I] = in[I]; }
KERNEL(two_barriers)
{
    if (T % 2) { out[I] = 1; __syncthreads(); in[I] = n; } else { in[I] = 2; __syncthreads(); atomicAdd(out + I, 3); }
}
KERNEL(past_shared) { __shared__ float tile[63]; tile[T] = in[I]; __syncthreads(); out[I] = tile[T / 2]; }
KERNEL(past_local)
{
    float a[64];
    for (int j = 0; j <= n; j++) a[j] = in[j];
    out[I] = a[T];
}
KERNEL(dynamic) { line[T] = in[I]; __syncthreads(); out[I] = line[T / 2]; }
KERNEL(never_cleared) { __shared__ float sums[64]; sums[T] += in[I]; __syncthreads(); out[I] = sums[63 - T]; }
KERNEL(misaligned) { float2 v = ((float2 *)(in + n - 63))[I]; out[I] = v.x + v.y; }
