// Where stored values come from. values.ptx is made by `nvcc -lineinfo -ptx`, with its paths cut to file names.
#include <cmath>
#define ID threadIdx.x
#define KERNEL(name) extern "C" __global__ void name(float *out, const float *in, int n)
__constant__ float table[64];
__device__ float kept[64];
KERNEL(from_constant) { out[ID] = table[ID]; }
KERNEL(from_device) { out[ID] = kept[ID]; }
KERNEL(from_literal) { out[ID] = in[ID] > 0 ? in[ID] : NAN; }
KERNEL(through_shared) { __shared__ float tile[16]; tile[ID] = sqrtf(in[ID]); __syncthreads(); out[ID] = tile[15 - ID]; }
KERNEL(from_sine) { out[ID] = sinf(in[ID]); }
KERNEL(second_of_two)
{
    out[ID] = 2 * in[ID];
    if (in[n] > 0) out[ID] = sqrtf(in[n + 1]);
}
