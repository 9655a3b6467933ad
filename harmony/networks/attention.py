"""Attention, which the default network and the papers' share."""

import torch
from torch import Tensor
from torch.nn import functional as F


def attend(q: Tensor, k: Tensor, v: Tensor, heads: int, allowed: Tensor | None = None) -> Tensor:
    """Multi-head attention on projected tokens. `allowed` is (B, keys), False for the keys to ignore."""
    q, k, v = (x.unflatten(2, (heads, -1)).transpose(1, 2) for x in (q, k, v))
    mask = None if allowed is None else allowed[:, None, None]
    if k.shape[2] > 256:
        result = F.scaled_dot_product_attention(q, k, v, mask)
    else:  # for few tokens, plain products train three times faster on a CPU than the fused kernel
        logits = q * q.shape[-1] ** -0.5 @ k.mT
        result = (logits if mask is None else logits.masked_fill(~mask, -torch.inf)).softmax(-1) @ v
    return result.transpose(1, 2).flatten(2)
