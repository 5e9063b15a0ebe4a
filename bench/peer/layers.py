"""Each of wick's layer types as the module that a PyTorch user would write."""

import functools
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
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


def filter_options(layer: Settings, shape: torch.Size) -> Settings:
    return {
        "in_channels": shape[1],
        "out_channels": layer["channels"],
        "kernel_size": pair(layer["kernel"]),
        **{key: pair(layer[key]) for key in ("stride", "padding", "dilation")},
        **{key: layer[key] for key in ("groups", "bias")},
    }


def with_chosen_affine(module: nn.Module, layer: Settings) -> nn.Module:
    for name in ("weight", "bias"):
        if not layer[name]:
            module.register_parameter(name, None)
    return module


def batch_norm(layer: Settings, shape: torch.Size) -> nn.Module:
    kind = nn.BatchNorm2d if len(shape) == 4 else nn.BatchNorm1d
    return with_chosen_affine(kind(shape[1], layer["eps"], layer["momentum"]), layer)


def upsample(layer: Settings, shape: torch.Size) -> nn.Module:
    rows, columns = pair(layer.get("scale") or 2)
    size = pair(layer.get("size") or [shape[2] * rows, shape[3] * columns])
    corners = layer["align_corners"] if layer["mode"] == "bilinear" else None

    def resample(x: Tensor) -> Tensor:
        # Autocast would make it fp32, and so twice the traffic.
        with torch.autocast(x.device.type, enabled=False):
            return F.interpolate(x, size, mode=layer["mode"], align_corners=corners)

    return Apply(resample)


def multiply(*inputs: Tensor) -> Tensor:
    if any(x.dim() == 4 for x in inputs):
        inputs = tuple(x[:, :, None, None] if x.dim() == 2 else x for x in inputs)
    return functools.reduce(torch.mul, inputs)


# Each takes the layer's settings and the shape of its first input.
LAYERS: dict[str, Callable[[Settings, torch.Size], nn.Module]] = {
    "add": lambda layer, shape: Apply(lambda *inputs: functools.reduce(torch.add, inputs)),
    "avg_pool": lambda layer, shape: nn.AvgPool2d(
        *window(layer), pair(layer["padding"]), layer["ceil_mode"], layer["count_include_pad"]
    ),
    "batch_norm": batch_norm,
    "concat": lambda layer, shape: Apply(lambda *inputs: torch.cat(inputs, 1)),
    "conv": lambda layer, shape: nn.Conv2d(**filter_options(layer, shape)),
    "conv_transpose": lambda layer, shape: nn.ConvTranspose2d(
        **filter_options(layer, shape), output_padding=pair(layer["output_padding"])
    ),
    "dropout": lambda layer, shape: nn.Dropout(layer["p"]),
    "flatten": lambda layer, shape: nn.Flatten(),
    "gelu": lambda layer, shape: nn.GELU(),
    "global_avg_pool": lambda layer, shape: nn.AdaptiveAvgPool2d(1),
    "global_max_pool": lambda layer, shape: nn.MaxPool2d((shape[2], shape[3])),
    "group_norm": lambda layer, shape: with_chosen_affine(
        nn.GroupNorm(layer["groups"], shape[1], layer["eps"]), layer
    ),
    "leaky_relu": lambda layer, shape: nn.LeakyReLU(layer["negative_slope"]),
    "linear": lambda layer, shape: nn.Linear(shape[1], layer["features"], layer["bias"]),
    "log_softmax": lambda layer, shape: Apply(lambda x: ops.log_softmax(x, layer.get("constant"))),
    "max_pool": lambda layer, shape: nn.MaxPool2d(
        *window(layer), pair(layer["padding"]), ceil_mode=layer["ceil_mode"]
    ),
    "multiply": lambda layer, shape: Apply(multiply),
    "relu": lambda layer, shape: nn.ReLU(),
    "scale": lambda layer, shape: Apply(lambda x: x * layer["factor"]),
    "sigmoid": lambda layer, shape: nn.Sigmoid(),
    "silu": lambda layer, shape: nn.SiLU(),
    "skew": lambda layer, shape: Apply(ops.skew),
    "stochastic_pool": lambda layer, shape: ops.StochasticPool(*window(layer)),
    "tanh": lambda layer, shape: nn.Tanh(),
    "unskew": lambda layer, shape: Apply(ops.unskew),
    "upsample": upsample,
}
