"""PyOpenCL's calls at the interpreter's awkward moments. The argument names one."""
import atexit
import ctypes
import gc
import multiprocessing
import operator
import sys
import threading
import time
from functools import partial

import pyopencl as cl


def new_buffer():
    return cl.Buffer(context, cl.mem_flags.READ_WRITE, 4)  # buffer


def daemon_at_exit():
    """The thread hands over the interpreter's lock as it begins a wait that never ends."""
    class Slow:
        def __del__(self, sleep=time.sleep):
            sleep(0.2)

    sys.slow = Slow()  # The thread has time to see that the interpreter is ending.
    ending, waiting = threading.Semaphore(0), threading.Lock()
    waiting.acquire()
    # No line of Python runs after the first, so the main thread's request for the lock has to wait.
    hold = partial(ctypes.PyDLL(None).usleep, 50000)
    steps = [ending.acquire, waiting.release, hold, partial(sys.setswitchinterval, 5),
             cl.UserEvent(context).wait]
    threading.Thread(target=list, args=[map(operator.call, steps)], daemon=True).start()
    atexit.register(hold)
    atexit.register(waiting.acquire)
    atexit.register(ending.release)


def foreign_thread():
    """A thread that Python did not start loses its state, and with that a buffer."""
    @ctypes.CFUNCTYPE(None, ctypes.c_void_p)
    def body(_):
        local.buffer = new_buffer()

    local, libc, thread = threading.local(), ctypes.CDLL(None), ctypes.c_ulong()
    libc.pthread_create(ctypes.byref(thread), None, body, None)
    libc.pthread_join(thread, None)


def callback():
    called = threading.Event()
    event = cl.UserEvent(context)
    event.set_callback(cl.command_execution_status.COMPLETE, lambda _: (new_buffer(), called.set()))
    event.set_status(cl.command_execution_status.COMPLETE)
    called.wait()


def collection():
    """Buffers in cycles are released by the collector, which stays as the script set it."""
    gc.set_threshold(1)
    for _ in range(100):
        cycle = [new_buffer()]
        cycle.append(cycle)
    assert gc.isenabled()
    gc.disable()
    new_buffer()
    assert not gc.isenabled()


def fork():
    new_buffer()
    child = multiprocessing.get_context("fork").Process(target=new_buffer)
    child.start()
    child.join()
    assert child.exitcode == 0


context = cl.create_some_context(interactive=False)
new_buffer()
globals()[sys.argv[1]]()
print("done")
