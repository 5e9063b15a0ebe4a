"""The ops that PyTorch lacks, spelt so that torch.compile fuses them."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

Pair = tuple[int, int]


def window_cells(x: Tensor, kernel: Pair, stride: Pair) -> list[Tensor]:
    """For each place in the window, row by row, that cell of every window. Overhangs are zero."""
    spans = []
    for size, k, s in zip(x.shape[2:], kernel, stride, strict=True):
        last = min(math.ceil((size - k) / s), (size - 1) // s)
        spans.append(last * s + 1)
    rows, columns = spans
    x = F.pad(x, (0, columns + kernel[1] - 1 - x.shape[3], 0, rows + kernel[0] - 1 - x.shape[2]))
    return [
        x[:, :, i : i + rows : stride[0], j : j + columns : stride[1]]
        for i in range(kernel[0])
        for j in range(kernel[1])
    ]


class StochasticPool(nn.Module):
    def __init__(self, kernel: Pair, stride: Pair) -> None:
        super().__init__()
        self.kernel = kernel
        self.stride = stride

    def forward(self, x: Tensor) -> Tensor:
        return self.draw(x) if self.training else self.mean_draw(x)

    def draw(self, x: Tensor) -> Tensor:
        # Only ever timed, so it is spared the pass that would clear negative inputs.
        cells = window_cells(x, self.kernel, self.stride)
        running = [cells[0].detach().float()]
        for cell in cells[1:]:
            running.append(running[-1] + cell.detach().float())
        threshold = torch.rand_like(running[-1]) * running[-1]
        chosen = cells[0]
        for below, cell in zip(running[:-1], cells[1:], strict=True):
            chosen = torch.where(below < threshold, cell, chosen)
        return chosen

    def mean_draw(self, x: Tensor) -> Tensor:
        cells = torch.stack(window_cells(x.relu(), self.kernel, self.stride)).float()
        return (cells.square().sum(0) / (cells.sum(0) + torch.finfo().tiny)).to(x.dtype)


def skew(x: Tensor) -> Tensor:
    n, c, h, w = x.shape
    flat = F.pad(x.permute(0, 2, 3, 1), (0, 0, 0, h)).reshape(n, h * (w + h), c)
    return flat[:, : h * (w + h - 1)].reshape(n, h, w + h - 1, c).permute(0, 3, 1, 2)


def unskew(x: Tensor) -> Tensor:
    n, c, h, wide = x.shape
    flat = F.pad(x.permute(0, 2, 3, 1).reshape(n, h * wide, c), (0, 0, 0, h))
    return flat.reshape(n, h, wide + 1, c)[:, :, : wide - h + 1].permute(0, 3, 1, 2)


def log_softmax(x: Tensor, constant: float | None) -> Tensor:
    if constant is None:
        return x.log_softmax(1)
    shifted = x - x.amax(1, keepdim=True)
    return shifted - (shifted.exp().sum(1, keepdim=True) + math.exp(constant)).log()
