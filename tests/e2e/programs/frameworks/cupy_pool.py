"""Calls CuPy's memory hooks as its pool does, which itself needs more than the stand-in driver."""
import ctypes

from cupy.cuda import memory_hook

driver = ctypes.CDLL("libcuda.so.1")
context, segment = ctypes.c_void_p(), ctypes.c_uint64()
driver.cuInit(0)
driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
driver.cuCtxSetCurrent(context)
driver.cuMemAlloc_v2(ctypes.byref(segment), 4096)

hook, = memory_hook.get_memory_hooks().values()
block = {"device_id": 0, "mem_size": 512, "mem_ptr": segment.value + 512, "pmem_id": 1}
start = ctypes.c_uint64(block["mem_ptr"])
hook.malloc_postprocess(size=100, **block)
driver.cuMemsetD8Async(start, 0, 100, None)
driver.cuMemsetD8Async(start, 0, 101, None)  # overrun
hook.free_preprocess(**block)
driver.cuMemsetD8Async(start, 0, 102, None)
driver.cuMemFree_v2(segment)
