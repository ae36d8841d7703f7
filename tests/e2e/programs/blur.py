"""A PyOpenCL script with an overrun on each of two lines, and blocking calls on several threads."""
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyopencl as cl

SOURCE = """
__kernel void blur(__global const float *in, __global float *out, int step)
{
    int i = get_global_id(0);
    float sum = in[i] + in[i + step];
    out[i] = i + step < 100 ? sum : 0;
}
"""
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
values = np.arange(100, dtype=np.float32)
source = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)  # source
target = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, values.nbytes)
blur = cl.Program(context, SOURCE).build().blur
blur(queue, values.shape, None, source, target, np.int32(1))  # first
blur(queue, values.shape, None, source, target, np.int32(2))  # second


def total(_):
    result = np.empty_like(values)
    cl.enqueue_copy(queue, result, target)  # read
    return float(result.sum())


with ThreadPoolExecutor(4) as pool:
    print(set(pool.map(total, range(int(sys.argv[1])))))

# The buffer is released while the exception is on its way.
try:
    print([cl.Buffer(context, cl.mem_flags.READ_WRITE, 4), 1 / 0])
except ZeroDivisionError as error:
    print(error)
