"""Each of wick's layer types as the module that a PyTorch user would write."""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from peer import ops

Settings = dict[str, Any]


class Apply(nn.Module):
    def __init__(self, function: Callable[..., Tensor]) -> None:
        super().__init__()
        self.function = function

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.function(*inputs)


def pair(value: int | list[int]) -> ops.Pair:
    return (value, value) if isinstance(value, int) else (value[0], value[1])


def window(layer: Settings) -> tuple[ops.Pair, ops.Pair]:
    return pair(layer["kernel"]), pair(layer.get("stride") or layer["kernel"])


def conv(layer: Settings, shape: torch.Size) -> nn.Module:
    geometry = (pair(layer[key]) for key in ("kernel", "stride", "padding", "dilation"))
    kernel, stride, padding, dilation = geometry
    return nn.Conv2d(
        shape[1],
        layer["channels"],
        kernel,
        stride,
        padding,
        dilation,
        layer["groups"],
        layer["bias"],
    )


def batch_norm(layer: Settings, shape: torch.Size) -> nn.Module:
    kind = nn.BatchNorm2d if len(shape) == 4 else nn.BatchNorm1d
    module = kind(shape[1], layer["eps"], layer["momentum"])
    for name in ("weight", "bias"):
        if not layer[name]:
            module.register_parameter(name, None)
    return module


# Each takes the layer's settings and the shape of its first input.
LAYERS: dict[str, Callable[[Settings, torch.Size], nn.Module]] = {
    "add": lambda layer, shape: Apply(lambda *inputs: functools.reduce(torch.add, inputs)),
    "batch_norm": batch_norm,
    "conv": conv,
    "flatten": lambda layer, shape: nn.Flatten(),
    "linear": lambda layer, shape: nn.Linear(shape[1], layer["features"], layer["bias"]),
    "log_softmax": lambda layer, shape: Apply(lambda x: ops.log_softmax(x, layer.get("constant"))),
    "max_pool": lambda layer, shape: nn.MaxPool2d(
        *window(layer), pair(layer["padding"]), ceil_mode=layer["ceil_mode"]
    ),
    "relu": lambda layer, shape: nn.ReLU(),
    "skew": lambda layer, shape: Apply(ops.skew),
    "stochastic_pool": lambda layer, shape: ops.StochasticPool(*window(layer)),
    "unskew": lambda layer, shape: Apply(ops.unskew),
}
