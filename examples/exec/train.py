"""A small PyTorch job that knows nothing of trainrules, with a fault of your choice.

rules exec --stop-on critical -- python train.py nan
"""

import argparse
import time

import torch


def train(fault: str, steps: int) -> None:
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(8, 32), torch.nn.ReLU(), torch.nn.Linear(32, 1))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    kept = []
    for step in range(steps):
        inputs = torch.randn(64, 8)
        if step == 40 and fault == "nan":
            inputs[0, 0] = torch.log(-inputs[0, 0].abs())
        if step == 40 and fault == "hang":
            time.sleep(3600)
        if fault == "leak":
            kept.append(torch.ones(256, 1024))  # 1 MiB
        loss = torch.nn.functional.mse_loss(model(inputs), inputs.sum(dim=1, keepdim=True))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        print(f"step {step} loss {loss.item():.4f}")
        time.sleep(0.05)  # As if the model were larger.
    print("finished")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fault", choices=["none", "nan", "leak", "hang"])
    parser.add_argument("--steps", type=int, default=1600)
    arguments = parser.parse_args()
    train(arguments.fault, arguments.steps)
