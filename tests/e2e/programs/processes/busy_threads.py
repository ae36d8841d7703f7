"""Threads call a library at PyOpenCL's place from ever new functions, while another collects."""
import ctypes
import gc
import sys
import threading

# PyDLL keeps a thread attached to the interpreter during the call, as an extension module does.
library = ctypes.PyDLL(sys.argv[1])
is_done = False


def call_from_new_functions():
    for _ in range(1500):
        exec(compile("library.ask()", "generated.py", "exec"))


def collect():
    while not is_done:
        gc.collect(0)


threads = [threading.Thread(target=call_from_new_functions) for _ in range(4)]
collector = threading.Thread(target=collect)
for thread in [collector, *threads]:
    thread.start()
for thread in threads:
    thread.join()
is_done = True
collector.join()
print("done", gc.isenabled())
