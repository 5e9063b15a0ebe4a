"""Builds a PyTorch module from a config as wick resolves it: blocks expanded, defaults filled."""

import torch
from torch import Tensor, nn

from peer.layers import LAYERS, Settings


class Network(nn.Module):
    """Its state dict has the names of wick's model file."""

    def __init__(self, config: Settings) -> None:
        super().__init__()
        data = config["data"]
        self.steps: list[tuple[str, nn.Module, list[str]]] = []
        # Two images go through as it is built, to tell each layer the shape of its input.
        values = {"input": torch.zeros(2, data["channels"], *data["size"])}
        for settings in config["model"]:
            name, sources = settings["name"], settings["inputs"]
            inputs = [values[source] for source in sources]
            layer = LAYERS[settings["type"]](settings, inputs[0].shape)
            with torch.no_grad():
                values[name] = layer.eval()(*inputs)
            self.adopt(name, layer)
            self.steps.append((name, layer, sources))
        self.output_shape = values[name].shape[1:]
        self.train()

    def adopt(self, dotted_name: str, layer: nn.Module) -> None:
        *blocks, name = dotted_name.split(".")
        parent: nn.Module = self
        for block in blocks:
            if not hasattr(parent, block):
                parent.add_module(block, nn.Module())
            parent = parent.get_submodule(block)
        parent.add_module(name, layer)

    def forward(self, images: Tensor) -> Tensor:
        values = {"input": images}
        # Whatever autograd does not keep is freed after its last reader, as in handwritten code.
        last_reader = {source: name for name, _, sources in self.steps for source in sources}
        for name, layer, sources in self.steps:
            values[name] = layer(*[values[source] for source in sources])
            for source in sources:
                if last_reader[source] == name:
                    values.pop(source, None)
        return values[name]
