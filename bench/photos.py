#!/usr/bin/env python3
"""Times epochs over a folder of photo-sized JPEGs, in wick and with torchvision's DataLoader."""

import argparse
import functools
import json
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor
from torchvision import datasets, io  # type: ignore[import-not-found]
from torchvision.transforms import v2  # type: ignore[import-not-found]

from compare import with_pytorchs_libraries
from peer.layers import Settings
from peer.network import Network
from peer.training import make_loss, make_optimizer

EPOCHS = 3
Step = Callable[[Tensor, Tensor], None]


def write_photo(folder: Path, classes: int, size: list[int], number: int) -> None:
    """Noise at several scales, which takes about as many bytes as a photo does."""
    torch.set_num_threads(1)
    generator = torch.Generator().manual_seed(number)
    picture = torch.full((1, 3, *size), 128.0)
    for cell, spread in ((64, 40), (4, 20), (1, 12)):
        noise = torch.randn(1, 3, size[0] // cell, size[1] // cell, generator=generator)
        picture += torch.nn.functional.interpolate(spread * noise, size, mode="bilinear")
    file = folder / "train" / f"{number % classes:04}" / f"{number}.jpg"
    file.parent.mkdir(parents=True, exist_ok=True)
    io.write_jpeg(picture[0].clamp(0, 255).byte(), str(file), quality=92)


def write_photos(folder: Path, classes: int, size: list[int], count: int) -> None:
    with multiprocessing.get_context("fork").Pool() as pool:
        pool.map(functools.partial(write_photo, folder, classes, size), range(count))


def start_wick(
    options: argparse.Namespace, cache: Path, *arguments: str | Path
) -> "subprocess.Popen[str]":
    command = [options.wick, *arguments, "--json", "--quiet", "--device", options.device]
    command += [f"--set={setting}" for setting in options.set]
    environment = {**with_pytorchs_libraries(), "XDG_CACHE_HOME": str(cache)}
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)


def time_wick(options: argparse.Namespace, folder: Path) -> list[float]:
    """The seconds from its launch to each epoch's end. It starts with no photo in its cache."""
    shutil.rmtree(folder / "cache/wick/data", ignore_errors=True)
    os.sync()
    run = Path(tempfile.mkdtemp(dir=folder))
    settings = [f"--set=data.path={folder / 'photos'}", f"--set=train.epochs={EPOCHS}"]
    metrics = run / "metrics.jsonl"
    marks: list[float] = []
    launch = time.monotonic()
    wick = start_wick(options, folder / "cache", "train", options.config, "--out", run, *settings)
    # Each epoch ends with a line there.
    while wick.poll() is None:
        if metrics.exists() and metrics.read_text().count("\n") > len(marks):
            marks.append(time.monotonic() - launch)
        time.sleep(0.005)
    if wick.returncode != 0:
        sys.exit("wick failed")
    return marks


def compile_step(config: Settings, device: torch.device) -> Step:
    """It takes bytes, and normalises them on the device."""
    torch.backends.cudnn.benchmark = True
    network = Network(config)
    network.to(device=device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    criterion = make_loss(config["loss"], device)
    optimizer = make_optimizer(config["optimizer"], network, device)
    data = config["data"]
    mean, std = (255 * torch.tensor(data[key], device=device) for key in ("mean", "std"))

    def loss(pixels: Tensor, labels: Tensor) -> Tensor:
        images = (pixels - mean[:, None, None]) / std[:, None, None]
        with torch.autocast(device.type, torch.bfloat16, enabled=device.type == "cuda"):
            return criterion(network(images.contiguous(memory_format=torch.channels_last)), labels)

    compiled = torch.compile(loss, dynamic=False)

    def step(pixels: Tensor, labels: Tensor) -> None:
        optimizer.zero_grad()
        compiled(*(each.to(device, non_blocking=True) for each in (pixels, labels))).backward()
        optimizer.step()

    batch = config["train"]["batch_size"]
    for _ in range(3):
        step(torch.zeros(batch, 3, *data["size"]).byte(), torch.zeros(batch).long())
    return step


def train_pytorch(config: Settings, folder: Path, device: torch.device) -> list[float]:
    """The clock when importing and compiling are over, and at each epoch's end."""
    on_gpu = device.type == "cuda"
    step = compile_step(config, device)
    marks = [time.monotonic()]
    crop = v2.RandomResizedCrop(config["data"]["size"], config["augment"]["resized_crop"])
    photos = datasets.ImageFolder(
        folder / "photos/train",
        v2.Compose([crop, v2.RandomHorizontalFlip()]),
        loader=io.decode_image,
    )
    loader = torch.utils.data.DataLoader(
        photos,
        config["train"]["batch_size"],
        shuffle=True,
        drop_last=True,
        num_workers=len(os.sched_getaffinity(0)),
        persistent_workers=True,
        pin_memory=on_gpu,
    )
    for _ in range(EPOCHS):
        for pixels, labels in loader:
            step(pixels, labels)
        if on_gpu:
            torch.cuda.synchronize()
        marks.append(time.monotonic())
    return marks


def time_pytorch(options: argparse.Namespace, folder: Path) -> list[float]:
    """The same marks from the launch of a process of its own."""
    config = str(folder / "config.json")
    command = [sys.executable, __file__, config, "--peer", "--device", options.device]
    launch = time.monotonic()
    return [mark - launch for mark in json.loads(subprocess.check_output(command))]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", type=Path, help="with resized_crop, flip, mean and std")
    parser.add_argument("--images", type=int, default=20_000)
    parser.add_argument("--size", type=int, nargs=2, default=[375, 500], help="ImageNet's usual")
    parser.add_argument("--peer", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--wick", type=Path, default=Path(__file__).parent.parent / "build/wick")
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--set", action="append", default=[], metavar="PATH=VALUE")
    return parser.parse_args()


def later_epoch(ends: list[float]) -> float:
    return (ends[-1] - ends[0]) / (EPOCHS - 1)


def compare(options: argparse.Namespace, folder: Path) -> None:
    # Each side first fills its cache of kernels.
    bench = start_wick(options, folder / "cache", "bench", options.config)
    config = json.loads(bench.communicate()[0])["config"]
    (folder / "config.json").write_text(json.dumps(config))
    write_photos(folder / "photos", config["data"]["classes"], options.size, options.images)
    time_pytorch(options, folder)

    size = sum(file.stat().st_size for file in folder.rglob("*.jpg")) / options.images
    print(f"{options.images} JPEGs of {size / 1000:.0f} kB; seconds")
    print(f"{'':<36}{'wick':>8}{'PyTorch':>10}{'speed-up':>10}", flush=True)
    for _ in range(options.rounds):
        ours, (ready, *theirs) = time_wick(options, folder), time_pytorch(options, folder)
        for label, wick, peer in (
            ("first epoch, from the launch", ours[0], theirs[0]),
            ("the same, less PyTorch's start-up", ours[0], theirs[0] - ready),
            ("a later epoch", later_epoch(ours), later_epoch(theirs)),
        ):
            print(f"{label:<36}{wick:>8.2f}{peer:>10.2f}{peer / wick:>9.2f}x", flush=True)


def main() -> None:
    options = parse_options()
    if options.peer:
        config = json.loads(options.config.read_text())
        print(train_pytorch(config, options.config.parent, torch.device(options.device)))
        return
    with tempfile.TemporaryDirectory() as folder:
        compare(options, Path(folder))


if __name__ == "__main__":
    main()
