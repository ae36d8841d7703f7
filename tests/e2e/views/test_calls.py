"""`show --calls` and `show --buffer`."""
import re


def plain(text):
    """Without thread ids, addresses and call sites."""
    text = re.sub(r"(?m)^\[\d+\] |  +\S+:\d+$", "", text)
    return re.sub(r"0x[0-9a-f]{9,}", "P", text).splitlines()


def test_calls_read_as_strace_prints_them(compile_program, record):
    trace = record(compile_program("wave.c"), 1)
    lines = plain(trace.text("--calls"))
    assert len(lines) == trace.check()["calls"]
    for line in [
            "clGetDeviceIDs(platform=P, device_type=CL_DEVICE_TYPE_ALL, num_entries=1, devices=P, "
            "num_devices=NULL) = 0",
            "clCreateKernel(program P, kernel_name=P, errcode_ret=P) = kernel 'damp'",
            "clCreateBuffer(context P, flags=CL_MEM_COPY_HOST_PTR, size=64, host_ptr=P, "
            "errcode_ret=P) = buffer #2",
            "clSetKernelArg(kernel 'advance', index=1, size=8, then=buffer #1) = 0",
            "clSetKernelArg(kernel 'advance', index=2, size=4, courant=0.25) = 0",
            "clEnqueueNDRangeKernel(queue #0, kernel 'damp', global=[4096], local=[64]) = 0",
            "clEnqueueWriteBuffer(queue #0, from=P, to=buffer #2, offset=60, size=4, blocking) = 0",
            "clReleaseContext(context P) = 0"]:
        assert line in lines
    last, = trace.show("--calls", "--last", 1)
    assert (last["type"], last["function"], last["result"]) == ("call", "clReleaseContext", "0")


def test_calls_have_their_errors_events_and_pointers(compile_program, record):
    def calls(program, *arguments):
        return plain(record(compile_program(program), *arguments, status=None).text("--calls"))

    assert ("clEnqueueReadBuffer(queue #0, from=buffer #0, offset=96, to=P, size=32, blocking) = "
            "CL_INVALID_VALUE") in calls(
        "../cases/transfer-out-of-bounds--last-chunk-not-shortened.c")
    lines = calls("order_scenes.c", "send_then_read", "mended")
    assert "clCreateBuffer(flags=CL_MEM_READ_WRITE, size=256, host_ptr=NULL) = buffer #1" in lines
    assert any(line.endswith("size=256) = event P") for line in lines)
    assert any(line.endswith("size=256, after=[event P]) = 0") for line in lines)
    assert ("clEnqueueMapBuffer(queue #0, buffer #0+0b, offset=0, size=128, flags=CL_MAP_WRITE, "
            "blocking) = P") in calls("order_scenes.c", "mapped_through_parent", "mended")
    assert calls("wave.c", 1, "kill", 1)[-6].endswith("local=[64]) = ?")


def test_a_buffers_life(compile_program, record):
    trace = record(compile_program("order_scenes.c"), "mapped_through_parent", "mended")
    assert [line.partition(":")[0] for line in plain(trace.text("--buffer", 0))] == [
        "buffer #0 created, 256 bytes, CL_MEM_READ_WRITE|CL_MEM_COPY_HOST_PTR",
        "buffer #0+128b created, 128 bytes, CL_MEM_READ_WRITE|CL_MEM_COPY_HOST_PTR",
        "buffer #0+0b created, 128 bytes, CL_MEM_READ_WRITE|CL_MEM_COPY_HOST_PTR",
        "buffer #0+0b mapped for writing, 128 bytes at +0, host P",
        "buffer #1 copied from buffer #0+128b, 128 bytes at +0",
        "buffer #0+0b unmapped, 128 bytes at +0, host P",
        "buffer #0+0b released",
        "buffer #0+128b released",
        "buffer #0 released"]
    wave = record(compile_program("wave.c"), 2)
    assert [launch["kernel"] for launch in wave.launches("--buffer", 2)] == ["damp", "damp"]
