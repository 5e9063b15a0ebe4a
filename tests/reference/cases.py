"""Each case as wick spells it, beside the PyTorch code that it must match."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.optim import SGD, AdamW, Optimizer
from torch.optim.lr_scheduler import CosineAnnealingLR, LambdaLR, LinearLR, LRScheduler, MultiStepLR

Spec = dict[str, Any]
Function = Callable[..., Tensor]
Twin = tuple[Spec, Any]


def twin(kind: str, pytorch: Any, **options: Any) -> Twin:
    return {"type": kind, **options}, pytorch


@dataclass
class Case:
    """The first layer takes all inputs, and the loss, if there is one, random classes."""

    inputs: Sequence[Sequence[int]]
    layers: Sequence[Twin]
    loss: Twin | None = None
    training: bool = True


@dataclass
class Training:
    optimizer: tuple[Spec, Callable[[list[Tensor]], Optimizer]]
    schedule: tuple[Spec, Callable[[Optimizer], LRScheduler]]
    groups: dict[str, Twin] = field(default_factory=dict)
    settings: Spec = field(default_factory=dict)


def weights(channels: int) -> list[float]:
    return [0.5 + c % 4 for c in range(channels)]


def single_layers(c: int) -> list[Twin]:
    bilinear = partial(F.interpolate, mode="bilinear")
    return [
        twin("avg_pool", nn.AvgPool2d(2), kernel=2),
        twin(
            "avg_pool",
            nn.AvgPool2d((3, 2), 2, 1, True),
            kernel=[3, 2],
            stride=2,
            padding=1,
            ceil_mode=True,
        ),
        twin(
            "avg_pool",
            nn.AvgPool2d(3, 1, 1, False, False),
            kernel=3,
            stride=1,
            padding=1,
            count_include_pad=False,
        ),
        twin("batch_norm", nn.BatchNorm2d(c)),
        twin("conv", nn.Conv2d(c, 5, (3, 2), 2, 1), channels=5, kernel=[3, 2], stride=2, padding=1),
        twin(
            "conv",
            nn.Conv2d(c, 2 * c, 3, 1, 2, 2, c),
            channels=2 * c,
            kernel=3,
            padding=2,
            dilation=2,
            groups=c,
        ),
        twin(
            "conv_transpose",
            nn.ConvTranspose2d(c, 5, 3, 2, 1, (1, 0)),
            channels=5,
            kernel=3,
            stride=2,
            padding=1,
            output_padding=[1, 0],
        ),
        twin(
            "conv_transpose",
            nn.ConvTranspose2d(c, 2 * c, 2, groups=c, dilation=2),
            channels=2 * c,
            kernel=2,
            dilation=2,
            groups=c,
        ),
        twin("flatten", nn.Flatten()),
        twin("global_avg_pool", nn.AdaptiveAvgPool2d(1)),
        twin("global_max_pool", nn.AdaptiveMaxPool2d(1)),
        twin("group_norm", nn.GroupNorm(1, c), groups=1),
        twin("group_norm", nn.GroupNorm(c, c, 0.01), groups=c, eps=0.01),
        twin("log_softmax", nn.LogSoftmax(1)),
        twin("max_pool", nn.MaxPool2d(3, 2, 1), kernel=3, stride=2, padding=1),
        twin("max_pool", nn.MaxPool2d(2, ceil_mode=True), kernel=2, ceil_mode=True),
        twin("upsample", nn.Upsample(scale_factor=2)),
        twin("upsample", nn.Upsample((11, 9)), size=[11, 9]),
        twin("upsample", partial(bilinear, scale_factor=(2, 3)), mode="bilinear", scale=[2, 3]),
        twin(
            "upsample",
            partial(bilinear, size=(4, 12), align_corners=True),
            mode="bilinear",
            size=[4, 12],
            align_corners=True,
        ),
    ]


def layer_cases(c: int) -> list[Case]:
    images = (2, c, 7, 5)
    # Stretched, so that the tails count too.
    stretch = twin("scale", lambda x: 6 * x, factor=6)
    activations = [
        twin("gelu", F.gelu),
        twin("leaky_relu", F.leaky_relu),
        twin("relu", F.relu),
        twin("sigmoid", torch.sigmoid),
        twin("silu", F.silu),
        twin("tanh", torch.tanh),
    ]
    multiply = twin("multiply", torch.mul)
    linear = twin("linear", nn.Linear(c * 35, 3), features=3)
    return [
        *(Case([images], [layer]) for layer in single_layers(c)),
        *(Case([images], [stretch, activation]) for activation in activations),
        Case([images], [twin("batch_norm", nn.BatchNorm2d(c))], training=False),
        Case([images], [twin("flatten", nn.Flatten()), linear]),
        Case([images, (2, 4, 7, 5), images], [twin("concat", lambda *x: torch.cat(x, 1))]),
        *(Case([images, other], [multiply]) for other in (images, (2, c, 1, 1), (1, 1, 7, 5))),
        Case([(2, 2 * c, 3, 5)], [twin("group_norm", nn.GroupNorm(2, 2 * c), groups=2)]),
    ]


def one_hot_mse(x: Tensor, target: Tensor) -> Tensor:
    return F.mse_loss(x, F.one_hot(target, x.shape[1]).movedim(-1, 1).double())


def loss_cases(c: int) -> list[Case]:
    tensor = torch.tensor(weights(c), dtype=torch.float64)
    anywhere = [
        twin("cross_entropy", F.cross_entropy),
        twin(
            "cross_entropy",
            nn.CrossEntropyLoss(tensor, ignore_index=1, label_smoothing=0.1),
            weight=weights(c),
            ignore_index=1,
            label_smoothing=0.1,
        ),
        twin("nll", nn.NLLLoss(tensor, reduction="sum"), weight=weights(c), reduction="sum"),
        twin("mse", one_hot_mse),
    ]
    margin = twin(
        "multi_margin", nn.MultiMarginLoss(2, 0.5, tensor), p=2, margin=0.5, weight=weights(c)
    )
    return [
        *(Case([shape], [], loss) for loss in anywhere for shape in ((9, c), (2, c, 3, 5))),
        Case([(9, c)], [], margin),
    ]


LAYER_CASES = [case for c in (1, 3, 37) for case in layer_cases(c) + loss_cases(c)]

TRAINED = Case(
    [(4, 3, 5, 5)],
    [
        twin("conv", nn.Conv2d(3, 37, 3, bias=False), channels=37, kernel=3, bias=False),
        twin("batch_norm", nn.BatchNorm2d(37)),
        twin("tanh", nn.Tanh()),
        twin("flatten", nn.Flatten()),
        twin("linear", nn.Linear(333, 7), features=7),
    ],
    twin("cross_entropy", F.cross_entropy),
)
STEPS = 8


def training_cases() -> list[Training]:
    nesterov: Spec = {"lr": 0.05, "momentum": 0.9, "nesterov": True, "weight_decay": 0.01}
    sgd = twin("sgd", partial(SGD, **nesterov), **nesterov)
    adamw = twin("adamw", partial(AdamW, lr=0.01), lr=0.01)
    tuned: Spec = {"lr": 0.02, "betas": [0.5, 0.9], "eps": 1e-3, "weight_decay": 0.3}
    constant = twin("constant", partial(LambdaLR, lr_lambda=lambda step: 1))
    warm = twin(
        "linear",
        partial(LambdaLR, lr_lambda=lambda step: min(step / 2, (8 - step) / 6)),
        warmup=0.25,
    )
    cosine = twin("cosine", partial(CosineAnnealingLR, T_max=STEPS, eta_min=0.001), final=0.1)
    stepped = twin("step", partial(MultiStepLR, milestones=[4, 6]))
    three_updates = twin("linear", partial(LinearLR, start_factor=1, end_factor=0, total_iters=3))
    groups = {"*.bias": twin("sgd", partial(SGD, lr=0.2), lr=0.2), "4.*": adamw}
    everything = {"accumulate": 3, "clip_norm": 4.0, "average_decay": 0.7}
    return [
        Training(twin("sgd", partial(SGD, lr=0.05), lr=0.05), constant),
        Training(twin("sgd", partial(SGD, lr=0.02, momentum=0.8), lr=0.02, momentum=0.8), stepped),
        Training(sgd, warm),
        Training(adamw, cosine),
        Training(twin("adamw", partial(AdamW, **tuned), **tuned), warm),
        Training(sgd, stepped, groups),
        Training(sgd, constant, settings={"clip_norm": 9.0}),
        Training(sgd, constant, settings={"accumulate": 2}),
        Training(sgd, constant, settings={"average_decay": 0.9}),
        Training(sgd, three_updates, groups, everything),
    ]
