"""Too high a learning rate kills a layer of ReLUs. With --fixed, the rate is a usual one.

python dead_relu.py runs/dead && rules run runs/dead
"""

import sys

import torch
from patterns import CLASSES, FEATURES, batch
from torch import nn

import trainrules

torch.manual_seed(0)
model = nn.Sequential(
    *(nn.Linear(FEATURES, 64), nn.ReLU()),
    *(nn.Linear(64, 64), nn.ReLU()),
    nn.Linear(64, CLASSES),
)
optimizer = torch.optim.Adam(model.parameters(), lr=0.001 if "--fixed" in sys.argv else 0.7)
trainrules.watch(model, optimizer, sys.argv[1])

for _ in range(601):
    inputs, labels = batch()
    optimizer.zero_grad()
    nn.functional.cross_entropy(model(inputs), labels).backward()
    optimizer.step()
