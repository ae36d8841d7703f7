"""Faults of PyTorch programs, and correct ones: torch_scenes.py [SCENE faulty|mended]

Without arguments, it lists what it takes. A comment names the rule that the next line breaks.
"""
import ctypes
import inspect
import os
import sys

import torch
import triton
import triton.language as tl

SCENES = {}
faulty = sys.argv[2:] == ["faulty"]


def scene(function):
    SCENES[function.__name__] = function
    return function


def ones(*shape, **options):
    return torch.ones(*shape, device="cuda", **options)


def beside(waits=True):
    stream = torch.cuda.Stream()
    if waits:
        stream.wait_stream(torch.cuda.current_stream())
    return stream


@scene
def side_stream():
    weights = ones(64, 48, dtype=torch.bfloat16)
    with torch.cuda.stream(beside(waits=not faulty)):
        # finding: race
        weights.mul_(5)


@scene
def dropped_while_in_use():
    activation, side = ones(4096), beside()
    with torch.cuda.stream(side):
        activation.sum()
    if not faulty:
        activation.record_stream(side)
    del activation
    # finding: race
    torch.zeros(4096, device="cuda")


@scene
def among_many_dropped():
    parts = [ones(128) for _ in range(16)]
    side = beside()
    with torch.cuda.stream(side):
        parts[0].sum()
    if not faulty:
        torch.cuda.current_stream().wait_stream(side)
    del parts
    # finding: race
    torch.zeros(16 * 128, device="cuda")


@scene
def overlapping_columns():
    table = ones(32, 32)
    with torch.cuda.stream(beside()):
        table[:, :16].fill_(2)
    # finding: race
    table[:, 15 if faulty else 16:].fill_(3)


@scene
def reused_block():
    ones(100).sum()
    total = torch.empty(100, device="cuda") if faulty else torch.zeros(100, device="cuda")
    # finding: uninitialized-read
    total += 1


@scene
def past_the_filled_rows():
    cache = torch.empty(8, 64, device="cuda")
    cache[:2] = ones(64)
    # finding: uninitialized-read
    cache[:3 if faulty else 2].sum()


@scene
def nonzero_beta():
    square = ones(64, 64)
    # finding: uninitialized-read
    torch.empty_like(square).addmm_(square, square, beta=faulty)


@scene
def graph_input_dropped():
    source, graph = ones(1024), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = source * 2 + 1
    if faulty:
        del source
    # finding: use-after-release
    graph.replay()
    result.sum()


@triton.jit
def double(source, target, count, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(target + at, 2 * tl.load(source + at, mask=at < count), mask=at < count)


@scene
def triton_overrun():
    source, target = ones(3072), ones(3000)
    # finding: kernel-out-of-bounds
    double[(3,)](source, target, 3001 if faulty else 3000, BLOCK=1024)


@triton.jit
def take_root(values, BLOCK: tl.constexpr):
    at = tl.arange(0, BLOCK)
    tl.store(values + at, tl.sqrt(tl.load(values + at).to(tl.float32)))


@scene
def triton_root():
    values = ones(1024, dtype=torch.bfloat16)
    values[700] = -1 if os.environ.get("NEGATIVE") else 4
    take_root[(1,)](values, BLOCK=1024)


@scene
def shapes_and_outputs():
    square, unwritten = ones(64, 64), torch.empty(64, 64, device="cuda")
    torch.add(square, torch.zeros_like(unwritten), out=unwritten)
    torch.empty(64, device="cuda").normal_().sum()
    torch.where(square > 0, square, torch.empty_like(square)).sum()


@scene
def wrapped_number():
    torch.pow(2.0, ones(64))
    torch.bucketize(0.5, ones(64))


@scene
def gradients_read_twice():
    weights = ones(4096, requires_grad=True)
    weights.grad = ones(4096)
    optimizer = torch.optim.Adam([weights], fused=True)
    with torch.cuda.stream(beside()):
        weights.grad.norm()
    optimizer.step()
    torch.cuda.synchronize()


@scene
def kernel_in_a_hook():
    def stash_aside(tensor):
        with torch.cuda.stream(beside()):
            double[(1,)](tensor, stash, 1024, BLOCK=1024)
        return tensor.detach()

    stash, source = ones(1024), ones(1024, requires_grad=True)
    with torch.autograd.graph.saved_tensors_hooks(stash_aside, lambda tensor: tensor):
        result = source.exp()
    result + 1
    torch.cuda.synchronize()


@scene
def without_caching():
    os.environ["PYTORCH_NO_CUDA_MEMORY_CACHING"] = "1"
    ones(4096).nonzero()


@scene
def destroyed_stream():
    @torch.library.custom_op("scene::on_own_stream", mutates_args=["values"])
    def on_own_stream(values: torch.Tensor) -> None:
        driver, stream = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
        driver.cuStreamCreate(ctypes.byref(stream), 0)
        # So that the kernel is this operator's own.
        torch.autograd._enable_record_function(False)
        with torch.cuda.stream(torch.cuda.ExternalStream(stream.value)):
            values.mul_(2)
        torch.autograd._enable_record_function(True)
        driver.cuStreamSynchronize(stream)
        driver.cuStreamDestroy_v2(stream)

    on_own_stream(ones(1024))


def train(compile_model):
    layers = torch.nn.Linear(64, 64), torch.nn.GELU(), torch.nn.LayerNorm(64)
    model = torch.nn.Sequential(*layers).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    forward = compile_model(model)
    for _ in range(4):
        optimizer.zero_grad()
        with torch.cuda.nvtx.range("forward"):
            loss = forward(ones(32, 64)).square().mean()
        loss.backward()
        optimizer.step()


@scene
def eager():
    train(lambda model: model)


@scene
def compiled():
    train(lambda model: torch.compile(model, mode="reduce-overhead"))


if sys.argv[1:]:
    SCENES[sys.argv[1]]()
    torch.cuda.synchronize()
else:
    for name, function in SCENES.items():
        print(name, "mended")
        if "# finding" in inspect.getsource(function):
            print(name, "faulty")
