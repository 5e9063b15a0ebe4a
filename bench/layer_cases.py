"""What layers.py times: each entry of the registry, at a small and a large shape."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

Settings = dict[str, Any]
Shape = tuple[int, ...]


@dataclass(frozen=True)
class Case:
    kind: str
    label: str
    # The entries of the registry that it stands for.
    covers: tuple[str, ...]
    shapes: list[Shape]
    sections: Settings


PLAIN_LAYERS = (
    *("batch_norm", "dropout", "gelu", "global_avg_pool", "global_max_pool", "leaky_relu"),
    *("log_softmax", "relu", "sigmoid", "silu", "skew", "tanh", "unskew", "upsample"),
)
LAYERS_WITH_OPTIONS: dict[str, Settings] = {
    "avg_pool 2": {"kernel": 2},
    "avg_pool 3/1": {"kernel": 3, "stride": 1, "padding": 1},
    "conv 3": {"channels": 32, "kernel": 3, "padding": 1},
    "conv_transpose 2/2": {"channels": 32, "kernel": 2, "stride": 2},
    "group_norm": {"groups": 4},
    "max_pool 2": {"kernel": 2},
    "max_pool 3/2": {"kernel": 3, "stride": 2, "padding": 1},
    "scale": {"factor": 0.5},
    "stochastic_pool 3/2": {"kernel": 3, "stride": 2},
    "upsample bilinear": {"mode": "bilinear"},
}
OPTIMIZERS: dict[str, Settings] = {
    "adamw": {},
    "muon": {},
    "sgd": {"momentum": 0.9, "nesterov": True, "weight_decay": 5e-4},
}
AUGMENTATIONS: dict[str, Settings] = {
    "no augmentation": {},
    "crop": {"crop": 4},
    "crop reflect": {"crop": 4, "padding_mode": "reflect"},
    "resized_crop": {"resized_crop": [0.08, 1], "aspect_ratio": [0.75, 1.333]},
    "flip": {"flip": True, "flip_mode": "random"},
    "brightness": {"brightness": 0.4},
    "contrast": {"contrast": 0.4},
    "saturation": {"saturation": 0.4},
    "hue": {"hue": 0.1},
    "cutout": {"cutout": 8},
    "mixup": {"mixup": 0.2},
    "sizes": {"sizes": [24]},
}


def layer(label: str, shapes: list[Shape], *model: Settings) -> Case:
    return Case("layer", label, tuple(each["type"] for each in model), shapes, {"model": model})


def layer_cases(image: Shape, matrix: Shape) -> Iterator[Case]:
    for label, options in {**{name: {} for name in PLAIN_LAYERS}, **LAYERS_WITH_OPTIONS}.items():
        yield layer(label, [image], {"type": label.split()[0], **options})
    both = {"inputs": ["input", "input"]}
    for name in ("add", "concat", "multiply"):
        yield layer(name, [image, image], {"type": name, **both})
    # Alone, PyTorch's gradient is a view that nothing reads. Here both sides read it.
    yield layer(
        "relu, concat", [image, image], {"type": "relu"}, {"type": "concat", "inputs": ["0", "0"]}
    )
    yield layer("multiply by gates", [image, (*image[:2], 1, 1)], {"type": "multiply", **both})
    yield layer("linear", [matrix], {"type": "linear", "features": 256})
    yield layer("log_softmax", [matrix], {"type": "log_softmax"})
    # Alone it is a view in one layout and a copy in the other; networks never use it alone.
    head = {"type": "linear", "features": 10}
    yield layer("flatten, linear", [(*image[:2], 7, 7)], {"type": "flatten"}, head)


def loss_cases(matrix: Shape, pixels: Shape) -> Iterator[Case]:
    for name in ("cross_entropy", "mse", "multi_margin", "nll"):
        for shape in [matrix] if name == "multi_margin" else [matrix, pixels]:
            yield Case("loss", name, (name,), [shape], {"loss": {"type": name}})


def optimizer_cases(width: int) -> Iterator[Case]:
    for name, options in OPTIMIZERS.items():
        # Muon's products grow with the cube of the width.
        side = max(64, width // 4) if name == "muon" else width
        matrices = {"type": "linear", "features": side, "bias": False, "repeat": 8}
        sections = {"model": [matrices], "optimizer": {"type": name, **options}}
        yield Case("optimizer", name, (name,), [(side, side)], sections)


def augment_cases(images: Shape) -> Iterator[Case]:
    data = {"size": images[2:], "channels": 3, "mean": [0.5, 0.4, 0.4], "std": [0.2, 0.2, 0.3]}
    for label, options in AUGMENTATIONS.items():
        yield Case("augment", label, tuple(options), [images], {"data": data, "augment": options})


def all_cases(on_gpu: bool) -> list[Case]:
    """Small shapes have channels that fill no vector. Large ones are larger on a GPU."""
    times = 8 if on_gpu else 1
    return [
        *layer_cases((16, 20, 14, 18), (128, 10)),
        *layer_cases((16 * times, 64, 48, 56), (1024 * times, 1000)),
        *loss_cases((128, 10), (4, 11, 32, 32)),
        *loss_cases((1024 * times, 1000), (4 * times, 21, 176, 240)),
        *optimizer_cases(64),
        *optimizer_cases(2048 if on_gpu else 768),
        *augment_cases((64, 3, 32, 32)),
        *augment_cases((16 * times, 3, 224, 224)),
    ]
