import torch

side = torch.cuda.Stream()
stash = torch.empty(4096, device="cuda")
activation = torch.ones(4096, device="cuda")
side.wait_stream(torch.cuda.current_stream())
with torch.cuda.stream(side):
    torch.mul(activation, 2, out=stash)
del activation
following = torch.zeros(4096, device="cuda")
torch.cuda.synchronize()
