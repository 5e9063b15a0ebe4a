"""Measures time per epoch and peak memory while streaming N and 10N images.

usage: streaming.py [--images N] [--wick PROGRAM] [--device DEVICE]
"""

import argparse
import json
import os
import random
import struct
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

SIDE = 128
CLASSES = 10
CONFIG = {
    "data": {"path": "images", "size": SIDE, "channels": 3, "storage": "stream"},
    "augment": {"crop": 8, "flip": True},
    # A network this small leaves the data path most of the time.
    "model": [
        {"type": "conv", "channels": 16, "kernel": 8, "stride": 8},
        {"type": "relu"},
        {"type": "global_avg_pool"},
        {"type": "flatten"},
        {"type": "linear", "features": CLASSES},
    ],
    "train": {"batch_size": 128},
}


def striped_png(seed: int) -> bytes:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    rows = (b"\0" + random.Random(seed).randbytes(3 * SIDE)) * SIDE
    header = b"IHDR" + struct.pack(">IIBBBBB", SIDE, SIDE, 8, 2, 0, 0, 0)
    chunks = (header, b"IDAT" + zlib.compress(rows, 1), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))


def write_task(folder: Path, images: int) -> None:
    pictures = [striped_png(seed) for seed in range(CLASSES)]
    for label, picture in enumerate(pictures):
        (folder / "images" / str(label)).mkdir(parents=True)
        for number in range(label, images, CLASSES):
            (folder / "images" / str(label) / f"{number}.png").write_bytes(picture)
    (folder / "net.json").write_text(json.dumps(CONFIG))


def measure(folder: Path, epochs: int, wick: str, device: str) -> tuple[float, float]:
    """Seconds for each epoch, and the process's peak resident memory in MiB."""
    run = Path(tempfile.mkdtemp(dir=folder))
    options = ["--out", str(run), "--device", device, "--set", f"train.epochs={epochs}"]
    process = subprocess.Popen(
        [wick, "train", str(folder / "net.json"), *options],
        env=os.environ | {"XDG_CACHE_HOME": str(folder / "cache")},
        stdout=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit("wick failed")
    last = json.loads((run / "metrics.jsonl").read_text().splitlines()[-1])
    return last["seconds"] / epochs, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=5120)
    parser.add_argument("--wick", default="build/wick")
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args()
    # Both sizes take the same number of steps, in turns, so that noise meets them alike.
    epochs = {arguments.images: 20, 10 * arguments.images: 2}
    runs: dict[int, list[tuple[float, float]]] = {images: [] for images in epochs}
    with tempfile.TemporaryDirectory() as scratch:
        for images in epochs:
            write_task(Path(scratch, str(images)), images)
        for images in list(epochs) * 3:
            folder = Path(scratch, str(images))
            runs[images].append(measure(folder, epochs[images], arguments.wick, arguments.device))
    for images, results in runs.items():
        seconds = ", ".join(f"{each:.3f}" for each, _ in results)
        memory = max(peak for _, peak in results)
        decoded = images * 3 * SIDE**2 / 2**20
        print(f"{images} images, {decoded:.0f} MiB: {seconds} s an epoch, peak {memory:.0f} MiB")


if __name__ == "__main__":
    main()
