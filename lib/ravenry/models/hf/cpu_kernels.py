"""Faster matrix products on x86 processors.

torch multiplies float32 matrices with MKL, which leaves the widest instructions unused on AMD processors. oneDNN
ships with torch too, uses them on every make, and computes in the same precision.

The operator is not public. `RAVENRY_ONEDNN=0` in the workers' environment turns it off.
"""

import os
import platform
from functools import partial
from typing import Any

import torch
from transformers.pytorch_utils import Conv1D

SWITCH = "RAVENRY_ONEDNN"
"""The environment variable that leaves torch's own products in place, if it is 0."""

_LEAST_ROWS = 4
"""With fewer, the time goes to reading the weights, whatever the library."""


def use_onednn(network: torch.nn.Module) -> None:
    """Send the float32 linear layers of a model on the CPU to oneDNN, if this torch can."""
    if os.environ.get(SWITCH) == "0" or platform.machine().lower() not in ("x86_64", "amd64") or not _available():
        return
    for layer in network.modules():
        linear: Any = layer
        if type(layer) is Conv1D:  # GPT-2's linear layer, which stores its weight transposed
            linear.weight.data = linear.weight.t().contiguous().t()
            linear.forward = partial(_linear, linear.weight.detach().t(), linear.bias)
        elif type(layer) is torch.nn.Linear:
            linear.forward = partial(_linear, linear.weight, linear.bias)


def _available() -> bool:
    """The operator is one that torch keeps for its compiler, so it is tried before it is trusted."""
    values = torch.arange(64.0).reshape(8, 8)
    try:
        return torch.equal(_linear(values, None, values), values @ values.t())
    except (AttributeError, RuntimeError):
        return False


def _linear(weight: torch.Tensor, bias: torch.Tensor | None, inputs: torch.Tensor) -> torch.Tensor:
    if inputs.numel() < _LEAST_ROWS * inputs.shape[-1]:
        return torch.nn.functional.linear(inputs, weight, bias)
    return torch.ops.mkldnn._linear_pointwise(inputs.contiguous(), weight, bias, "none", [], "")
