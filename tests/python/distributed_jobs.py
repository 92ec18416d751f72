"""One of the two processes of test_watch_distributed.py. Usage: FOLDER RANK"""

import math
import sys
from datetime import timedelta
from pathlib import Path

import torch
from reading import ask
from torch import distributed, nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import FullyShardedDataParallel, fully_shard
from torch_jobs import Net, batch, loss_of

import trainrules
from trainrules import control

root, rank = Path(sys.argv[1]), int(sys.argv[2])
distributed.init_process_group(
    "gloo", f"file://{root}/store", timedelta(seconds=120), world_size=2, rank=rank
)
control.POLL_SECONDS = 0


def wrapped(kind):
    torch.manual_seed(0)
    model = Net()
    if kind == "ddp":
        return nn.parallel.DistributedDataParallel(model)
    if kind == "fsdp1":
        return FullyShardedDataParallel(model, device_id=torch.device("cpu"), use_orig_params=True)
    mesh = init_device_mesh("cpu", (2,))
    fully_shard(model.fc2, mesh=mesh)
    return fully_shard(model, mesh=mesh)


def local(tensor):
    return (tensor.to_local() if hasattr(tensor, "to_local") else tensor).detach().clone()


def run(kind, fault=None, is_watched=True):
    folder = root / (fault or kind)
    model = wrapped(kind)
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    # Only the first rank sees the request, as without a shared file system.
    own_folder = folder / "elsewhere" if fault == "stop" and rank else folder
    watcher = is_watched and trainrules.watch(model, optimizer, own_folder, interval=2)
    torch.manual_seed(rank + 1)
    seen = {"losses": []}
    for step in range(40 if fault == "stop" else 9):
        x, y = batch("cpu")
        if fault in ("nan-ddp", "nan-fsdp2") and (rank, step) == (1, 3):
            x[0, 0] = math.nan
        optimizer.zero_grad()
        loss = loss_of(model, x, y)
        loss.backward()
        seen["losses"].append(loss.item())
        weight = getattr(model, "module", model).fc2.weight
        if weight.grad is not None:
            seen |= {"weight": local(weight), "gradient": local(weight.grad)}
        if fault == "drift" and rank and step > 2:
            weight.grad += 0.1
        if fault == "stop" and (rank, step) == (0, 3):
            ask(folder, "stop")
        optimizer.step()
        if watcher and watcher.should_stop:
            break
    if watcher:
        watcher.close()
    return seen | {"final": [local(parameter) for parameter in model.parameters()]}


results = {}
for kind in ("ddp", "fsdp1", "fsdp2"):
    results[kind], results[f"{kind} plain"] = run(kind), run(kind, is_watched=False)
for kind, fault in [("ddp", "drift"), ("ddp", "stop"), ("ddp", "nan-ddp"), ("fsdp2", "nan-fsdp2")]:
    results[fault] = run(kind, fault)
torch.save(results, root / f"results-{rank}.pt")
distributed.barrier()
distributed.destroy_process_group()
