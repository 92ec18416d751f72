"""Gradients fade on their way back through ten sigmoids. With --fixed, there is only one.

python vanishing_gradient.py runs/deep && rules run runs/deep
"""

import sys

import torch
from patterns import CLASSES, FEATURES, batch
from torch import nn

import trainrules

torch.manual_seed(0)
model = nn.Sequential()
for _ in range(1 if "--fixed" in sys.argv else 10):
    model.extend([nn.Linear(FEATURES, FEATURES), nn.Sigmoid()])
model.append(nn.Linear(FEATURES, CLASSES))
optimizer = torch.optim.SGD(model.parameters(), lr=0.2)
trainrules.watch(model, optimizer, sys.argv[1])

for _ in range(401):
    inputs, labels = batch()
    optimizer.zero_grad()
    nn.functional.cross_entropy(model(inputs), labels).backward()
    optimizer.step()
