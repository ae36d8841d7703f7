"""The part that measures what recording costs CLBlast and FFmpeg, start-up aside."""
import ctypes.util
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator

from figures import Result
from harness import Benchmark
from measures import Command, iteration_nanoseconds, run, skip

WARMING_FRAMES = 5


def frame_nanoseconds(command: Command) -> float:
    """FFmpeg prints a line for each frame, so the times at which they come leave start-up out."""
    with subprocess.Popen(command, stdout=subprocess.PIPE) as ffmpeg:
        times = [time.perf_counter() for line in ffmpeg.stdout or () if not line.startswith(b"#")]
    if ffmpeg.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} exited with {ffmpeg.returncode}")
    return (times[-1] - times[WARMING_FRAMES]) * 1e9 / (len(times) - 1 - WARMING_FRAMES)


def applications(benchmark: Benchmark) -> Iterator[Result]:
    if ctypes.util.find_library("clblast"):
        size, products = ("1024", 1000) if benchmark.device == "gpu" else ("256", 200)
        run(benchmark.workload("gemm", size, "1"))  # fills the driver's cache of kernels
        gemm = benchmark.workload("gemm", size, benchmark.count(products))
        yield benchmark.compare(f"CLBlast, one SGEMM of order {size}", "ns", benchmark.modes(
            iteration_nanoseconds, gemm)).aim_at_ratio("record", "bare", 1.03)
    else:
        skip("CLBlast", "libclblast1 is not installed")

    if shutil.which("ffmpeg"):
        ffmpeg: Command = [
            "ffmpeg", "-nostdin", "-v", "error", "-init_hw_device", "opencl=cl:0.0",
            "-filter_hw_device", "cl", "-f", "lavfi", "-i", "testsrc2=s=640x480", "-vf",
            "format=yuv420p,hwupload,transpose_opencl=dir=clock,hwdownload,format=yuv420p",
            "-frames:v", str(WARMING_FRAMES + 1 + int(benchmark.count(200))),
            "-flush_packets", "1", "-f", "framecrc", "-"]
        yield benchmark.compare("FFmpeg, rotating one frame of 640 by 480", "ns", benchmark.modes(
            frame_nanoseconds, ffmpeg)).aim_at_ratio("record", "bare", 1.02)
    else:
        skip("FFmpeg", "ffmpeg is not installed")
