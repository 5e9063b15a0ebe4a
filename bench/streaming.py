"""Measures time per epoch and peak memory while streaming N and 10N images.

usage: streaming.py [--images N] [--wick PROGRAM] [--device DEVICE]
"""

import argparse
import json
import os
import random
import statistics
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
    "train": {"epochs": 5, "batch_size": 128},
}


def striped_png(seed: int) -> bytes:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    rows = (b"\0" + random.Random(seed).randbytes(3 * SIDE)) * SIDE
    header = b"IHDR" + struct.pack(">IIBBBBB", SIDE, SIDE, 8, 2, 0, 0, 0)
    chunks = (header, b"IDAT" + zlib.compress(rows, 1), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))


def measure(folder: Path, images: int, wick: str, device: str) -> tuple[float, float]:
    """The median epoch in seconds, and the process's peak resident memory in MiB."""
    for number in range(images):
        file = folder / "images" / str(number % CLASSES) / f"{number}.png"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(striped_png(number))
    (folder / "net.json").write_text(json.dumps(CONFIG))
    process = subprocess.Popen(
        [wick, "train", folder / "net.json", "--out", folder / "run", "--device", device],
        env=os.environ | {"XDG_CACHE_HOME": str(folder / "cache")},
        stdout=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit("wick failed")
    lines = (folder / "run" / "metrics.jsonl").read_text().splitlines()
    ends = [json.loads(line)["seconds"] for line in lines]
    epochs = [end - start for start, end in zip([0, *ends], ends, strict=False)]
    return statistics.median(epochs), usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=5120)
    parser.add_argument("--wick", default="build/wick")
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args()
    for images in (arguments.images, 10 * arguments.images):
        with tempfile.TemporaryDirectory() as folder:
            seconds, memory = measure(Path(folder), images, arguments.wick, arguments.device)
        decoded = images * 3 * SIDE**2 / 2**20
        print(f"{images} images, {decoded:.0f} MiB: {seconds:.3f} s an epoch, peak {memory:.0f} MiB")


if __name__ == "__main__":
    main()
