"""One layer, loss, optimizer or augmentation by itself in eager PyTorch, as in layers.cpp."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from peer.allocator import keep_freed_memory
from peer.augment import make_batcher
from peer.layers import LAYERS, Settings
from peer.stopwatch import seconds_per_call
from peer.training import make_loss, make_optimizer

Shape = tuple[int, ...]
Step = Callable[[], object]


@dataclass(frozen=True)
class Form:
    device: torch.device
    dtype: torch.dtype
    layout: torch.memory_format

    def empty(self, shape: Shape, dtype: torch.dtype | None = None) -> Tensor:
        layout = self.layout if len(shape) == 4 else torch.contiguous_format
        dtype = dtype or self.dtype
        return torch.empty(shape, device=self.device, dtype=dtype, memory_format=layout)

    def noise(self, shape: Shape) -> Tensor:
        return self.empty(shape).uniform_(-1, 1)


def forward(layers: nn.ModuleList, inputs: list[Tensor]) -> Tensor:
    """Each input passes through all layers but the last, which takes them together."""
    *first, last = layers
    for layer in first:
        inputs = [layer(each) for each in inputs]
    output: Tensor = last(*inputs)
    return output


def build(config: Settings, inputs: list[Tensor], form: Form) -> nn.ModuleList:
    """Weights have the type of the activations, which spares PyTorch autocast's copies."""
    layers = nn.ModuleList()
    for settings in config["model"]:
        with torch.no_grad():
            shape = nn.Sequential(*layers)(inputs[0]).shape
        layer = LAYERS[settings["type"]](settings, shape)
        dtype = torch.float32 if settings["type"] == "batch_norm" else form.dtype
        layers.append(layer.to(form.device, dtype, memory_format=form.layout))  # type: ignore[call-overload]
    return layers


def layer_step(config: Settings, shapes: list[Shape], form: Form) -> Step:
    inputs = [form.noise(shape).requires_grad_() for shape in shapes]
    layers = build(config, inputs, form)
    leaves = [*inputs, *layers.parameters()]
    seed = form.noise(forward(layers, inputs).shape)
    return lambda: torch.autograd.grad(forward(layers, inputs), leaves, seed)


def loss_step(config: Settings, shapes: list[Shape], form: Form) -> Step:
    scores = form.noise(shapes[0]).requires_grad_()
    batch, classes, *places = shapes[0]
    labels = torch.randint(classes, (batch, *places), device=form.device)
    loss = make_loss(config["loss"], form.device)
    return lambda: torch.autograd.grad(loss(scores, labels), scores)


def optimizer_step(config: Settings, shapes: list[Shape], form: Form) -> Step:
    layers = build(config, [form.noise(shapes[0])], form).float()
    for weight in layers.parameters():
        weight.grad = torch.rand_like(weight) * 2 - 1
    return make_optimizer(config["optimizer"], layers, form.device).step


def augment_step(config: Settings, shapes: list[Shape], form: Form) -> Step:
    batch, channels, *size = shapes[0]
    settings = config["augment"]
    if settings.get("resized_crop"):
        size = [-(-side * 8 // 7) for side in size]
    size = [side + 2 * (settings.get("crop") or 0) for side in size]
    stored = form.empty((2 * batch, channels, *size), torch.uint8).random_()
    return make_batcher(config, batch, stored, form.dtype)


STEPS = {
    "layer": layer_step,
    "loss": loss_step,
    "optimizer": optimizer_step,
    "augment": augment_step,
}


def best_seconds(
    kind: str, config: Settings, shapes: list[Shape], device: str, seconds: float
) -> float:
    """In the better of the layouts that PyTorch takes: nll's gradient refuses channels last."""
    keep_freed_memory()
    torch.backends.cudnn.benchmark = True
    on_gpu = device != "cpu"
    wait = (lambda: torch.cuda.synchronize(device)) if on_gpu else lambda: None

    def seconds_in(layout: torch.memory_format) -> float:
        form = Form(torch.device(device), torch.bfloat16 if on_gpu else torch.float32, layout)
        return seconds_per_call(seconds, STEPS[kind](config, shapes, form), wait)

    best = seconds_in(torch.contiguous_format)
    if len(shapes[0]) == 4:
        try:
            best = min(best, seconds_in(torch.channels_last))
        except RuntimeError as error:
            if "must be contiguous" not in str(error):
                raise
    return best
