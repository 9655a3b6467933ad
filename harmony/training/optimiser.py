"""Adam, or Muon for the hidden matrices with Adam for the rest, and the learning-rate schedule."""

from typing import Any

import torch
from torch import Tensor, nn

from .config import Optimiser


class Muon(torch.optim.Optimizer):
    """Momentum whose update is orthogonalised (Jordan et al., 2024), scaled so that Adam's rates suit it.

    PyTorch's own takes no convolution kernels.
    """

    def __init__(self, groups: list[dict[str, Any]], weight_decay: float) -> None:
        super().__init__(groups, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is None:
                    continue
                if not self.state[weight]:
                    self.state[weight]["momentum"] = torch.zeros_like(weight)
                momentum = self.state[weight]["momentum"].lerp_(weight.grad, 0.05)
                update = _orthogonalise(weight.grad.lerp(momentum, 0.95).flatten(1))
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.add_(update.reshape(weight.shape), alpha=-group["lr"] * 0.2 * max(update.shape) ** 0.5)


def _orthogonalise(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalise(matrix.T).T
    x = matrix / (matrix.norm() + 1e-12)
    if torch.is_autocast_enabled(x.device.type):
        x = x.bfloat16()
    for _ in range(5):  # Newton-Schulz iteration
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


def build(network: nn.Module, settings: Optimiser) -> list[torch.optim.Optimizer]:
    """The optimisers of a network's trainable weights. Each group's `peak` is its full rate."""
    groups: dict[tuple[bool, bool], list[Tensor]] = {}
    for name, weight in network.named_parameters():
        if weight.requires_grad:
            matrix = weight.ndim > 1 and weight.shape[1] > 1
            hidden = (
                matrix
                and min(weight.shape[:2]) >= 16
                and not name.endswith(("head.weight", "position", "embed.weight"))
            )
            groups.setdefault((hidden and settings.kind == "muon", matrix), []).append(weight)
    adam: list[dict[str, Any]] = []
    muon: list[dict[str, Any]] = []
    for (hidden, matrix), weights in groups.items():
        (muon if hidden else adam).append(
            {"params": weights, "peak": settings.rate, "weight_decay": settings.weight_decay * matrix}
        )
    return [
        torch.optim.AdamW(adam, betas=settings.betas, fused=True),
        *([Muon(muon, settings.weight_decay)] if muon else []),
    ]


def rate_share(settings: Optimiser, step: int, steps: int, epochs: int | None) -> float:
    """The share of the full rate at a step (from 0). A run in epochs changes it once an epoch, as in the papers."""
    total = epochs or steps
    current, held = step * total // steps + 1, round(total * settings.hold)
    if settings.schedule == "step":
        share = 1.0 if current <= held else 0.1
    else:
        share = 1 - max(0, current - held) / (total - held + 1)
    return share * min(1.0, (step + 1) / (settings.warmup + 1))
