"""An exponential outgrows float16 as training goes on. With --fixed, it uses bfloat16.

python fp16_overflow.py runs/half && rules run runs/half
"""

import sys

import torch
from patterns import CLASSES, FEATURES, batch
from torch import nn

import trainrules


class Gate(nn.Module):
    """A softmax that forgets to subtract the maximum. In float16, exp ends at about 11."""

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        weights = x.exp()
        return weights / weights.sum(-1, keepdim=True)


torch.manual_seed(0)
model = nn.Sequential()
model.add_module("embed", nn.Linear(FEATURES, 64))
model.add_module("gate", Gate())
model.add_module("head", nn.Linear(64, CLASSES))
optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
scaler = torch.amp.GradScaler("cpu", init_scale=1024)
trainrules.watch(model, optimizer, sys.argv[1], keep_batch=True)

for _ in range(151):
    inputs, labels = batch()
    optimizer.zero_grad()
    with torch.autocast("cpu", torch.bfloat16 if "--fixed" in sys.argv else torch.float16):
        loss = nn.functional.cross_entropy(model(inputs), labels)
    scaler.scale(loss).backward()
    scaler.step(optimizer)
    scaler.update()
