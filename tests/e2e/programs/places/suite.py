"""Tests on PyOpenCL, for the plugin's own tests to run."""
import ctypes
import os
import subprocess
import warnings

import numpy as np
import pyopencl as cl
import pytest


@pytest.fixture(scope="module")
def put():
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    kernel = cl.Program(context, "kernel void put(global int *a) { a[get_global_id(0)] = 1; }"
                        ).build().put

    def launch(items):
        buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(4, np.int32))
        kernel(queue, (items,), None, buffer).wait()
        return buffer

    return launch


@pytest.mark.parametrize("items", [4, 5, 3, 6])
def test_items(put, items):
    print("launching", items)
    put(items)


@pytest.mark.parametrize("items", [5, 4], ids=["x" * 300 + "5", "x" * 300 + "4"])
def test_long(put, items):
    put(items)


def test_leak(put):
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(put(4)))


def test_child():
    subprocess.run([os.environ["FAULTY_PROGRAM"], "last_launch", "faulty"], check=True)


@pytest.mark.xfail
def test_expected_to_fail(put):
    put(5)
    assert False


def test_both(put):
    put(5)
    assert "own" == "failure"


def test_skipped():
    warnings.warn("a warning of its own")
    pytest.skip("for a reason")


def test_crash(put):
    put(5)
    os.kill(os.getpid(), 9)
