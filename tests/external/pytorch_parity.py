"""Trains configs briefly in wick, loads each model file into PyTorch, and compares fp32 outputs.

usage: pytorch_parity.py BUILD_DIR DEVICE CONFIG...
BUILD_DIR holds wick and wick_outputs. PyTorch runs on the CPU, whatever wick's DEVICE.
"""

import gzip
import json
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

try:
    import numpy as np
    import torch
    from safetensors import safe_open
except ImportError as error:
    print(f"skipped: {error}")
    sys.exit(77)

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "bench"))
from peer.network import Network  # noqa: E402

TOLERANCE = 1e-4
SAMPLES = {"train": 512, "t10k": 37}
TRAINING = ["train.epochs=1", "train.batch_size=16", "optimizer.lr=0.02"]


def write_small_set(folder):
    """Copies the start of the shipped data set, and returns its test images."""
    for split, count in SAMPLES.items():
        for kind, header, size in (("labels-idx1", 8, 1), ("images-idx3", 16, 28 * 28)):
            name = f"{split}-{kind}-ubyte"
            with gzip.open(ROOT / "data/fashion-mnist-subset" / f"{name}.gz") as file:
                content = bytearray(file.read(header + count * size))
            struct.pack_into(">I", content, 4, count)
            (folder / name).write_bytes(content)
    return np.frombuffer(content, np.uint8, offset=16).reshape(-1, 1, 28, 28)


def largest_difference(build, device, config_file, folder):
    pixels = write_small_set(folder)
    settings = [f"--set={setting}" for setting in (f"data.path={folder}", *TRAINING)]
    train = [build / "wick", "train", config_file, "--out", folder / "run", "--device", device]
    subprocess.run([*train, "--quiet", *settings], check=True)

    model_file = folder / "run/model.safetensors"
    with safe_open(model_file, "pt") as file:
        config = json.loads(file.metadata()["wick.config"])
        tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    assert all(tensor.dtype == torch.float32 for tensor in tensors.values())
    network = Network(config).eval()
    network.load_state_dict(tensors, strict=True)

    images = ((pixels / 255 - config["data"]["mean"][0]) / config["data"]["std"][0]).astype("f4")
    with torch.no_grad():
        expected = network(torch.from_numpy(images)).numpy()
    assert expected.std(axis=0).mean() > 100 * TOLERANCE, "the outputs hardly depend on the images"
    command = [build / "wick_outputs", model_file, device]
    outputs = subprocess.check_output(command, input=images.tobytes())
    return np.abs(np.frombuffer(outputs, "f4").reshape(expected.shape) - expected).max()


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    build, device, *config_files = sys.argv[1:]
    for config_file in config_files:
        with tempfile.TemporaryDirectory() as folder:
            worst = largest_difference(Path(build).resolve(), device, config_file, Path(folder))
        print(f"{Path(config_file).stem} on {device}: outputs differ by at most {worst:.1e}")
        assert worst <= TOLERANCE
