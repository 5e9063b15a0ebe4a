"""Writes tests/data/pytorch.json, which pytorch_test.cpp compares wick with.

Both sides draw inputs and parameters from one small generator, so the file holds only a digest of
each result: a few of its values, and a random projection of all of them.

Usage: python tests/reference/generate.py
"""

import copy
import fnmatch
import json
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

import torch
from cases import LAYER_CASES, STEPS, TRAINED, Case, Function, Spec, Training, training_cases
from torch import Tensor, nn

DIGEST_SAMPLES = 12


def uniform(count: int, seed: int, low: float = -1, high: float = 1) -> Tensor:
    """The same numbers as random_floats in tests/support/values.cpp."""
    state = seed * 0x9E3779B97F4A7C15
    draws = []
    for _ in range(count):
        state = (state * 6364136223846793005 + 1442695040888963407) % 2**64
        draws.append(((state >> 40) + 1) / 2**24)
    return (low + (high - low) * torch.tensor(draws, dtype=torch.float32)).double()


def random_value(shape: Sequence[int], seed: int, low: float = -1) -> Tensor:
    values = uniform(math.prod(shape), seed, low).reshape(tuple(shape))
    return values.sign() * (values.abs() * 256 + 0.5).floor() / 256


def seed_of(name: str) -> int:
    seed = 2166136261
    for letter in name.encode():
        seed = (seed ^ letter) * 16777619 % 2**32
    return seed


def digest(tensor: Tensor) -> list[float]:
    values = tensor.detach().flatten()
    count = len(values)
    samples = min(count, DIGEST_SAMPLES)
    picked = [values[count * i // samples] for i in range(samples)]
    projection = values @ uniform(count, 7) / math.sqrt(count)
    return [float(f"{value:.7g}") for value in [*picked, projection]]


def float_state(network: nn.Module) -> dict[str, Tensor]:
    return {name: each for name, each in network.state_dict().items() if each.is_floating_point()}


class Network(nn.Module):
    def __init__(self, case: Case) -> None:
        super().__init__()
        self.layers: list[Function] = [copy.deepcopy(layer) for _, layer in case.layers]
        self.case = case
        for name, layer in enumerate(self.layers):
            if isinstance(layer, nn.Module):
                self.add_module(str(name), layer.double())
        for key, tensor in float_state(self).items():
            low = 0.5 if key.endswith("running_var") else -1
            tensor.copy_(random_value(tensor.shape, seed_of(key), low))
        self.train(case.training)

    def forward(self, *inputs: Tensor) -> Tensor:
        for layer in self.layers:
            inputs = (layer(*inputs),)
        output = inputs[0]
        if self.case.loss is None:
            return output
        shape = output[:, 0].shape
        target = (uniform(shape.numel(), 50, 0, output.shape[1]).ceil() - 1).long().reshape(shape)
        loss: Function = self.case.loss[1]
        return loss(output, target)


def describe(case: Case) -> Spec:
    spec: Spec = {"inputs": case.inputs, "layers": [spec for spec, _ in case.layers]}
    if case.loss:
        spec["loss"] = case.loss[0]
    return spec if case.training else {**spec, "training": False}


def run_layers(case: Case) -> Spec:
    inputs = [random_value(shape, i + 1).requires_grad_() for i, shape in enumerate(case.inputs)]
    network = Network(case)
    output = network(*inputs)
    seed = random_value(output.shape, 100) if output.dim() > 0 else None
    gradients = torch.autograd.grad(output, [*inputs, *network.parameters()], seed)
    return {**describe(case), "results": [digest(each) for each in (output, *gradients)]}


def run_training(case: Training) -> Spec:
    network = Network(TRAINED)
    left = dict(network.named_parameters())
    optimizers = [
        make([left.pop(name) for name in fnmatch.filter(list(left), pattern)])
        for pattern, (_, make) in {**case.groups, "*": case.optimizer}.items()
    ]
    schedules = [case.schedule[1](optimizer) for optimizer in optimizers]
    accumulate = case.settings.get("accumulate", 1)
    blend = torch.optim.swa_utils.get_ema_multi_avg_fn(case.settings.get("average_decay", 0))
    averaged = torch.optim.swa_utils.AveragedModel(network, multi_avg_fn=blend, use_buffers=True)
    for step in range(1, STEPS + 1):
        (network(random_value(TRAINED.inputs[0], step)) / accumulate).backward()
        if step % accumulate != 0 and step < STEPS:
            continue
        nn.utils.clip_grad_norm_(network.parameters(), case.settings.get("clip_norm", math.inf))
        for optimizer, schedule in zip(optimizers, schedules, strict=True):
            optimizer.step()
            schedule.step()
        network.zero_grad()
        averaged.update_parameters(network)
    result = averaged.module if "average_decay" in case.settings else network
    return {
        **describe(TRAINED),
        **case.settings,
        "steps": STEPS,
        "optimizer": case.optimizer[0],
        "schedule": case.schedule[0],
        "groups": [{"match": key, "optimizer": spec} for key, (spec, _) in case.groups.items()],
        "results": {name: digest(tensor) for name, tensor in float_state(result).items()},
    }


def lines(records: Iterable[Spec]) -> str:
    return ",\n".join(json.dumps(record, separators=(",", ":")) for record in records)


if __name__ == "__main__":
    (Path(__file__).parents[1] / "data" / "pytorch.json").write_text(
        f'{{"pytorch": "{torch.__version__}",\n'
        f'"layers": [\n{lines(map(run_layers, LAYER_CASES))}],\n'
        f'"training": [\n{lines(map(run_training, training_cases()))}]}}\n'
    )
