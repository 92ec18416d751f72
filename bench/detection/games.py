"""Loops whose losses are no measure of progress: a GAN and a policy gradient."""

import random
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

import dialects
from curves import History
from loggers import Logger
from models import mlp


def train_gan(folder: Path) -> list[History]:
    """Fits a shifted, stretched Gaussian. Progress is the error of the samples' moments."""
    log = Logger(folder, random.choice(dialects.BY_STEP))
    tags = random.choice([("loss_G", "loss_D"), ("g_loss", "d_loss"), ("gen/loss", "disc/loss")])
    mean, std = 1 + torch.rand(4), 0.5 + torch.rand(4)
    generator, critic = mlp([8, 32, 4], "gelu"), mlp([4, 48, 48, 1], "gelu")
    optimizers = [
        torch.optim.Adam(net.parameters(), lr, betas=(0.5, 0.999))
        for net, lr in ((generator, 5e-4), (critic, 1e-3))
    ]

    def fooled(samples: Tensor, target: float) -> Tensor:
        logits = critic(samples)
        return functional.binary_cross_entropy_with_logits(logits, torch.full_like(logits, target))

    for step in range(1, 2001):
        fake = generator(torch.randn(64, 8))
        critic_loss = fooled(mean + std * torch.randn(64, 4), 1) + fooled(fake.detach(), 0)
        _descend(optimizers[1], critic_loss)
        generator_loss = fooled(fake, 1)
        _descend(optimizers[0], generator_loss)
        if step % 5 == 0:
            log.step = step
            log.time += 1
            log.scalar(tags[0], generator_loss.item())
            log.scalar(tags[1], critic_loss.item())
            log.note("error", ((fake.mean(0) - mean).norm() + (fake.std(0) - std).norm()).item())
    log.close()
    return [log.history]


def train_policy(folder: Path) -> list[History]:
    """REINFORCE steers a drifting point to the origin. The axis counts environment steps."""
    log = Logger(folder, random.choice(dialects.BY_STEP))
    policy, critic = mlp([2, 32, 4], "tanh"), mlp([3, 32, 1], "tanh")
    optimizer = torch.optim.Adam([*policy.parameters(), *critic.parameters()], 4e-3)
    moves = 0.25 * torch.tensor([[1.0, 0.0], [-1.0, 0.0], [0.0, 1.0], [0.0, -1.0]])
    episodes, horizon = 16, 12
    for _ in range(300):
        position = torch.randn(episodes, 2)
        states, actions, rewards = [], [], []
        with torch.no_grad():
            for elapsed in range(horizon):
                states.append(functional.pad(position, (0, 1), value=elapsed / horizon))
                actions.append(torch.multinomial(policy(position).softmax(dim=1), 1)[:, 0])
                position = position + moves[actions[-1]] + 0.05 * torch.randn_like(position)
                rewards.append(torch.exp(-position.square().sum(dim=1)))
        seen = torch.stack(states)
        returns = torch.stack(rewards).flip(0).cumsum(0).flip(0)
        advantages = returns - critic(seen)[..., 0]
        choices = torch.distributions.Categorical(logits=policy(seen[..., :2]))
        policy_loss = -(choices.log_prob(torch.stack(actions)) * advantages.detach()).mean()
        value_loss, entropy = advantages.square().mean(), choices.entropy().mean()
        _descend(optimizer, policy_loss + 0.5 * value_loss - 0.01 * entropy)
        log.step += episodes * horizon
        log.time += 2
        log.scalar("charts/episodic_return", returns[0].mean().item())
        log.scalar("losses/policy_loss", policy_loss.item())
        log.scalar("losses/value_loss", value_loss.item())
        log.scalar("losses/entropy", entropy.item())
        log.note("error", horizon - returns[0].mean().item())
    log.close()
    return [log.history]


def _descend(optimizer: torch.optim.Optimizer, loss: Tensor) -> None:
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
