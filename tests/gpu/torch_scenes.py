"""Faults of PyTorch programs, and correct ones: torch_scenes.py [SCENE faulty|mended]

Without arguments, it lists its scenes. A comment names the rule that must be found at the next line.
"""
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


@scene
def shapes_and_outputs():
    square, unwritten = ones(64, 64), torch.empty(64, 64, device="cuda")
    torch.add(square, torch.zeros_like(unwritten), out=unwritten)
    torch.empty(64, device="cuda").normal_().sum()
    torch.where(square > 0, square, torch.empty_like(square)).sum()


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
    print(*SCENES)
