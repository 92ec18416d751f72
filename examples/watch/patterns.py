"""The task of these examples: tell ten noisy patterns apart. It needs no download."""

import torch

FEATURES, CLASSES = 32, 10
_PATTERNS = torch.randn(CLASSES, FEATURES, generator=torch.Generator().manual_seed(0))


def batch(size: int = 128) -> tuple[torch.Tensor, torch.Tensor]:
    labels = torch.randint(CLASSES, (size,))
    return _PATTERNS[labels] + 1.5 * torch.randn(size, FEATURES), labels
