#!/usr/bin/env python3
"""Times `wick train` from launch to exit, with ten times the layers, the classes and the images."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from streaming import striped_png

# By what grows, and with enough of it that the start hardly counts.
TASKS = {
    "layers": {"layers": 720, "classes": 10, "images": 64},
    "classes": {"layers": 3, "classes": 2000, "images": 20_000},
    "images": {"layers": 30, "classes": 10, "images": 4000},
}


def write_task(folder: Path, layers: int, classes: int, images: int) -> Path:
    picture = folder / "picture.png"
    picture.write_bytes(striped_png(0))
    for split, count in (("train", images), ("test", images // 8)):
        for number in range(max(count, classes)):
            file = folder / "data" / split / str(number % classes) / f"{number}.png"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.hardlink_to(picture)
    conv = {"type": "conv", "channels": 8, "kernel": 3, "padding": 1}
    residual = {"type": "add", "inputs": ["input", "norm"]}
    config = {
        "data": {"path": "data", "size": 8, "channels": 3},
        "blocks": {"unit": {"layers": [conv, {"type": "batch_norm", "name": "norm"}, residual]}},
        "model": [
            conv,
            {"type": "unit", "repeat": layers // 3},
            {"type": "global_avg_pool"},
            {"type": "flatten"},
            {"type": "linear", "features": classes},
        ],
        "optimizer": {"type": "sgd", "lr": 1e-6},
        "train": {"epochs": 1, "batch_size": 32},
    }
    (folder / "net.json").write_text(json.dumps(config))
    return folder / "net.json"


def measure(config: Path, options: argparse.Namespace) -> tuple[float, float]:
    """Seconds, and the process's peak resident memory in MiB."""
    run = tempfile.mkdtemp(dir=config.parent)
    start = time.perf_counter()
    process = subprocess.Popen(
        [options.wick, "train", config, "--out", run, "--quiet", "--device", options.device],
        stdout=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit("wick failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wick", type=Path, default=Path(__file__).parent.parent / "build/wick")
    parser.add_argument("--device", default="auto")
    options = parser.parse_args()
    for what, task in TASKS.items():
        count = task[what]
        results = []
        for times in (1, 10):
            with tempfile.TemporaryDirectory() as folder:
                config = write_task(Path(folder), **{**task, what: times * count})
                results.append(min(measure(config, options) for _ in range(3)))
        (seconds, memory), (more_seconds, more_memory) = results
        print(
            f"{count} -> {10 * count} {what}: {seconds:.2f} -> {more_seconds:.2f} s "
            f"({more_seconds / seconds:.1f}x), {memory:.0f} -> {more_memory:.0f} MiB",
            flush=True,
        )


if __name__ == "__main__":
    main()
