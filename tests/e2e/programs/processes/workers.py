"""Calls OpenCL once, then ten times in each of two workers: workers.py fork|spawn"""
import ctypes
import multiprocessing
import sys


def query(times):
    loader, count = ctypes.CDLL("libOpenCL.so.1"), ctypes.c_uint()
    for _ in range(times):
        assert loader.clGetPlatformIDs(0, None, ctypes.byref(count)) == 0


if __name__ == "__main__":
    query(1)
    context = multiprocessing.get_context(sys.argv[1])
    workers = [context.Process(target=query, args=(10,)) for _ in range(2)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    print([worker.exitcode for worker in workers])
