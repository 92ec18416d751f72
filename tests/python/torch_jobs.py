"""Small PyTorch jobs, and the figures that their tensors should have. A GPU is used if present."""

import numpy as np
import pytest
import torch
from torch import nn

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


class Net(nn.Module):
    """It has state that a careless hook would disturb: dropout, running means and a counter."""

    def __init__(self):
        super().__init__()
        self.fc1 = nn.Linear(8, 16)
        self.norm = nn.BatchNorm1d(16)
        self.act = nn.ReLU(inplace=True)
        self.drop = nn.Dropout(0.2)
        self.fc2 = nn.Linear(16, 16)
        self.head = nn.Linear(16, 1)

    def forward(self, x):
        hidden = self.drop(self.act(self.norm(self.fc1(x))))
        return self.head(torch.tanh(self.fc2(hidden)))


def new_job(kind=Net, optimizer=torch.optim.Adam, device=DEVICE, **settings):
    torch.manual_seed(0)
    model = kind().to(device)
    return model, optimizer(model.parameters(), **{"lr": 0.01} | settings)


def batch(device=DEVICE):
    x = torch.randn(32, 8, device=device)
    return x, x[:, :1] * x[:, 1:2]


def loss_of(model, x, y):
    return nn.functional.mse_loss(model(x).float(), y)


def train(model, optimizer, steps):
    losses = []
    for _ in range(steps):
        optimizer.zero_grad()
        loss = loss_of(model, *batch())
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses


def state_of(model):
    """Every bit that further training depends on."""
    tensors = [*model.state_dict().values(), torch.rand(4), torch.rand(4, device=DEVICE)]
    return [tensor.cpu().reshape(-1).view(torch.uint8).tolist() for tensor in tensors]


def assert_describes(sample, tensor):
    elements = tensor.detach().double().cpu().numpy().ravel()
    finite = elements[np.isfinite(elements)]
    assert sample["shape"] == list(tensor.shape)
    if tensor.numel() == 1 and "value" in sample:
        assert sample["value"] == elements[0]
        return
    counts = [sample[key] for key in ("nan_count", "inf_count", "zero_count")]
    assert counts == [np.isnan(elements).sum(), np.isinf(elements).sum(), (elements == 0).sum()]
    assert (sample["min"], sample["max"]) == (finite.min(), finite.max())
    size = np.abs(finite).mean()
    assert sample["mean"] == pytest.approx(finite.mean(), rel=1e-5, abs=1e-6 * size)
    expected = [finite.std(), size, np.linalg.norm(finite)]
    assert [sample["std"], sample["abs_mean"], sample["l2"]] == pytest.approx(
        expected, rel=1e-5, abs=0
    )
