"""Turns timm's resnet18.a1_in1k into a wick model, and compares the two.

usage: timm_parity.py BUILD_DIR DEVICE [PHOTO...]
BUILD_DIR holds wick and wick_outputs. Without photos, it draws pictures of its own. It downloads
nothing: the model must be in Hugging Face's cache. timm runs on the CPU, whatever wick's DEVICE.
"""

import json
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

try:
    import numpy as np
    import timm
    import torch
    from huggingface_hub import hf_hub_download
    from PIL import Image, ImageOps
    from safetensors.torch import load_file, save_file
    from torch.nn.functional import cross_entropy

    WEIGHTS = hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors", local_files_only=True)
except (ImportError, FileNotFoundError) as error:
    print(f"skipped: {error}")
    sys.exit(77)

CONFIG = Path(__file__).resolve().parents[2] / "configs/finetune.json"
OWN_HEAD = ["weights.replace=[]", "model.fc.features=1000"]
TOLERANCE = 1e-3
# Rounding can put a value on the other side of a ReLU, which changes a whole gradient a little.
TRAINING_TOLERANCE = 2e-2
BATCH = 8


def draw_pictures(folder):
    """Smooth shapes under fine noise, so that both the crop and the filter matter."""
    random = np.random.default_rng(0)
    sizes = {"wide.jpg": (641, 427), "tall.jpg": (375, 500), "small.png": (97, 120)}
    for name, (width, height) in sizes.items():
        shapes = Image.fromarray(random.integers(40, 216, (7, 9, 3), np.uint8))
        noise = random.integers(-40, 40, (height, width, 3))
        pixels = np.clip(np.asarray(shapes.resize((width, height))) + noise, 0, 255)
        Image.fromarray(pixels.astype(np.uint8)).save(folder / name)
    return [folder / name for name in sizes]


def train(build, device, out, settings):
    command = [build / "wick", "train", CONFIG, "--out", out, "--device", device, "--quiet"]
    subprocess.check_output([*command, *(f"--set={setting}" for setting in settings)])


def convert(build, device, folder, dtype):
    """Returns the wick model and timm's, both from the weights rounded to dtype."""
    state = {
        name: tensor.to(dtype) if tensor.is_floating_point() else tensor
        for name, tensor in load_file(WEIGHTS).items()
    }
    save_file(state, folder / "weights")
    model = folder / str(dtype)
    train(build, device, model, [f"weights.path={folder / 'weights'}", "train.epochs=0", *OWN_HEAD])
    peer = timm.create_model("resnet18.a1_in1k").eval()
    peer.load_state_dict(state)
    return model, peer


def compare_logits(build, device, model, peer, images):
    command = [build / "wick_outputs", model, device]
    outputs = np.frombuffer(subprocess.check_output(command, input=images.numpy().tobytes()), "f4")
    return np.abs(outputs - peer(images).numpy().ravel()).max()


def compare_predictions(build, device, model, peer, images):
    command = [build / "wick", "predict", model, *images, "--device", device, "--precision", "fp32"]
    lines = subprocess.check_output([*command, "--json", "--quiet"], text=True).splitlines()
    assert len(lines) == len(images)
    worst = 0.0
    for line in map(json.loads, lines):
        probability, label = peer(images[line["path"]][None])[0].softmax(0).max(0)
        assert str(line["label"]) == str(label.item()), line
        worst = max(worst, abs(line["probability"] - probability.item()))
    return worst


def compare_fine_tuning(build, device, folder, peer):
    """The error of three steps on one batch, as a share of how far they move the tensors."""
    pixels = np.random.default_rng(0).integers(0, 256, (BATCH, 64, 64, 3), np.uint8)
    (folder / "train-images-idx3-ubyte").write_bytes(
        struct.pack(">5I", 0x804, *pixels.shape) + pixels.tobytes()
    )
    (folder / "train-labels-idx1-ubyte").write_bytes(
        struct.pack(">2I", 0x801, BATCH) + bytes(range(BATCH))
    )
    frozen = ["conv1.*", "bn1.*", "layer2.*", "layer3.*.running_*"]
    groups = [{"match": "fc.*", "lr": 0.1}]
    sections = {
        "data": {"path": str(folder), "mean": 0.5, "std": 0.25},
        "augment": {},
        "optimizer": {"type": "sgd", "lr": 0.01, "momentum": 0.9, "groups": groups},
        "schedule": {"type": "constant"},
        "train": {
            "epochs": 3,
            "batch_size": BATCH,
            "precision": "fp32",
            "clip_norm": 1,
            "freeze": frozen,
        },
    }
    settings = [f"{name}={json.dumps(section)}" for name, section in sections.items()]
    train(build, device, folder / "tuned", [f"weights.path={WEIGHTS}", *OWN_HEAD, *settings])

    peer.train()
    for part in (peer.conv1, peer.bn1, peer.layer2):
        part.eval().requires_grad_(False)
    peer.layer3.eval()
    body = [tensor for name, tensor in peer.named_parameters() if not name.startswith("fc.")]
    optimizer = torch.optim.SGD(
        [{"params": body}, {"params": peer.fc.parameters(), "lr": 0.1}], lr=0.01, momentum=0.9
    )
    images = (torch.from_numpy(pixels).permute(0, 3, 1, 2) / 255 - 0.5) / 0.25
    for _ in range(3):
        optimizer.zero_grad()
        with torch.enable_grad():
            cross_entropy(peer(images), torch.arange(BATCH), label_smoothing=0.1).backward()
        torch.nn.utils.clip_grad_norm_(peer.parameters(), 1)
        optimizer.step()
    start, expected = load_file(WEIGHTS), peer.state_dict()
    return max(
        (tensor - expected[name]).norm() / ((expected[name] - start[name]).norm() + 1e-30)
        for name, tensor in load_file(folder / "tuned/model.safetensors").items()
    )


@torch.no_grad()
def main(build, device, photos, folder):
    settings = timm.get_pretrained_cfg("resnet18.a1_in1k").to_dict()
    transform = timm.data.create_transform(**timm.data.resolve_data_config(pretrained_cfg=settings))
    images = {
        str(path): transform(ImageOps.exif_transpose(Image.open(path)).convert("RGB"))
        for path in photos or draw_pictures(folder)
    }
    batch = torch.stack(list(images.values())[:BATCH])
    for dtype in (torch.bfloat16, torch.float16, torch.float32):
        model, peer = convert(build, device, folder, dtype)
        worst = compare_logits(build, device, model, peer, batch)
        print(f"from {dtype} on {device}: logits differ by at most {worst:.1e}")
        assert worst <= TOLERANCE
    worst = compare_predictions(build, device, model, peer, images)
    print(f"all {len(images)} labels agree; probabilities differ by at most {worst:.1e}")
    assert worst <= TOLERANCE
    worst = compare_fine_tuning(build, device, folder, peer)
    print(f"fine-tuned tensors differ by at most {worst:.1e} of their change")
    assert worst <= TRAINING_TOLERANCE


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]).resolve(), sys.argv[2], sys.argv[3:], Path(scratch))
