"""A PyTorch without CUDA, on the stand-in driver: operators.py LAUNCHER SCENE [ARGUMENT]

Its tensors are in managed memory. Each operator launches a kernel that has no code, and then
does that kernel's work on the processor.
"""
import ctypes
import sys
import threading

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

driver, launcher = ctypes.CDLL("libcuda.so.1"), ctypes.CDLL(sys.argv.pop(1))
context, module, kernel = (ctypes.c_void_p() for _ in range(3))
driver.cuInit(0)
driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
driver.cuCtxSetCurrent(context)
driver.cuModuleLoadData(ctypes.byref(module), b".entry work(.param .align 8 .b8 tensors[64]) {}")
driver.cuModuleGetFunction(ctypes.byref(kernel), module, b"work")
on_device = set()


def allocate_like(tensor):
    address = ctypes.c_uint64()
    driver.cuMemAllocManaged(ctypes.byref(address), ctypes.c_size_t(tensor.nbytes), 1)
    on_device.add(address.value)
    memory = (ctypes.c_char * tensor.nbytes).from_address(address.value)
    return torch.frombuffer(memory, dtype=tensor.dtype).view(tensor.shape)


def upload(tensor):
    copy = allocate_like(tensor)
    driver.cuMemcpy(*map(ctypes.c_uint64, (copy.data_ptr(), tensor.data_ptr(), tensor.nbytes)))
    return copy


def launch(tensors):
    addresses = (ctypes.c_uint64 * 8)(*(tensor.data_ptr() for tensor in tensors))
    launcher.launch(driver.cuLaunchKernel, kernel, addresses)  # launched


class Device(TorchDispatchMode):
    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        def work():
            return operator(*args, **(kwargs or {}))

        given = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)
                 and leaf.untyped_storage().data_ptr() in on_device]
        if not given or operator.is_view or operator is torch.ops.aten._local_scalar_dense.default:
            return work()
        if operator._schema.is_mutable:
            launch(given)
            return work()
        results = work()
        placed = tree_map_only(torch.Tensor, allocate_like, results)
        launch(given + tree_leaves(placed))
        for target, result in zip(tree_leaves(placed), tree_leaves(results)):
            target.copy_(result)
        return placed


def scale(steps):
    weights = upload(torch.arange(1, 13, dtype=torch.bfloat16).view(3, 4) / 2)
    with Device():
        for _ in range(int(steps)):
            weights.mul_(5)  # scaled
            weights.neg_()
    print(weights[0, 0].item())


def root(dtype):
    values = torch.ones(5000)
    values[4000] = -1
    values = upload(values.to(getattr(torch, dtype)))
    with Device():
        doubled = values * 2
        roots = doubled.sqrt()  # root
        print((roots + 1).sum().item())


def overflow():
    values = upload(torch.tensor([1.0, 100]))
    with Device():
        values.exp() * 0


def narrow():
    values = upload(torch.tensor([0.5, -1.5, 3] * 100 + [torch.nan]))
    with Device():
        for form in "e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz":
            values.to(getattr(torch, f"float8_{form}"))


def accumulate(order):
    """Floats add up differently in another order, as under atomics."""
    terms, places = upload(torch.tensor([1e8, 1, -1e8])), upload(torch.zeros(3, dtype=torch.long))
    total = upload(torch.zeros(1))

    def reordered(self, dim, index, source, alpha=1):
        for term in order:
            self += source[int(term)]
        return self

    with torch.library._scoped_library("aten", "IMPL") as library, Device():
        library.impl("index_add_", reordered, "CPU")
        total.index_add_(0, places, terms * 1)  # accumulated
        print((total + 1).item())


def learn():
    weights = upload(torch.ones(4)).requires_grad_()
    with Device():
        weights.sin().sum().backward()
    print(weights.grad.tolist())


def strain():
    """What an operator's hook could disturb."""
    scale(1)
    square = torch.eye(2)
    with torch.profiler.profile() as profile:
        square.t()
        scale(1)
    print([event.name for event in profile.events()])
    try:
        with Device():
            upload(torch.ones(3)).add_(torch.ones(4))
    except RuntimeError as error:
        print(error)
    print(torch.eye(3).to_sparse().mul(2).to_dense().sum(), torch.ones(2, device="meta") + 1,
          torch.vmap(torch.sin)(torch.zeros(2, 2)), torch.ones([1] * 40).sum(), torch.empty(0) + 1)
    worker = threading.Thread(target=scale, args=[1])
    worker.start()
    worker.join()
    print(*torch.utils.data.DataLoader(range(4), batch_size=2, num_workers=1))


globals()[sys.argv[1]](*sys.argv[2:])
driver.cuStreamSynchronize(None)
for address in on_device:
    driver.cuMemFree_v2(ctypes.c_uint64(address))
