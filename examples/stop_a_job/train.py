"""Trains until it is stopped. Its learning rate never stops rising, so it diverges."""

import itertools
import os
import signal
import sys
import time
from pathlib import Path

import torch
from torch.utils.tensorboard import SummaryWriter


def main(folder: Path) -> None:
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(8, 32), torch.nn.ReLU(), torch.nn.Linear(32, 1))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    schedule = torch.optim.lr_scheduler.ExponentialLR(optimizer, gamma=1.02)
    writer = SummaryWriter(str(folder), flush_secs=1)
    signal.signal(signal.SIGUSR1, lambda *_: print("train.py: was asked to save", flush=True))
    (folder / "trainer.pid").write_text(str(os.getpid()))
    for step in itertools.count():
        inputs = torch.randn(64, 8)
        loss = torch.nn.functional.mse_loss(model(inputs), inputs.sum(dim=1, keepdim=True))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        writer.add_scalar("loss", loss.item(), step)
        time.sleep(0.01)  # As if the model were larger.


if __name__ == "__main__":
    main(Path(sys.argv[1]))
