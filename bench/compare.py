#!/usr/bin/env python3
"""Times a config's training step in wick and in PyTorch at its best, in one run."""

import argparse
import dataclasses
import gc
import json
import os
import subprocess
import sys
from pathlib import Path

import torch

from peer.layers import Settings
from peer.timing import MODES, time_step


def with_pytorchs_libraries() -> dict[str, str]:
    """An environment in which wick loads the cuDNN and cuBLAS that PyTorch's wheels bring."""
    wheels = Path(torch.__file__).parent.parent / "nvidia"
    folders = [*map(str, sorted(wheels.glob("*/lib"))), os.environ.get("LD_LIBRARY_PATH", "")]
    return {**os.environ, "LD_LIBRARY_PATH": ":".join(filter(None, folders))}


def bench_wick(config: Path, options: argparse.Namespace) -> Settings:
    command = [options.wick, "bench", config, "--json", "--quiet", "--device", options.device]
    command += [f"--set={setting}" for setting in options.set]
    run = subprocess.run(command, stdout=subprocess.PIPE, env=with_pytorchs_libraries())
    if run.returncode != 0:
        sys.exit(run.returncode)
    report: Settings = json.loads(run.stdout)
    return report


def compare(config: Path, options: argparse.Namespace) -> Settings:
    wick = bench_wick(config, options)
    print(f"{config.stem} wick: {wick['step_ms']:.3f} ms", file=sys.stderr)
    if extras := {"freeze", "clip_norm", "accumulate", "average_decay", "groups"} & {
        *wick["config"]["train"],
        *wick["config"]["optimizer"],
    }:
        sys.exit(f"{config}: the PyTorch step has no {', '.join(sorted(extras))}")
    device = torch.device(options.device)
    peers = {}
    for name in options.modes or MODES[device.type]:
        # What the last mode left must not count towards this one's memory.
        gc.collect()
        mode = MODES[device.type][name]
        peers[name] = time_step(wick["config"], device, wick["precision"] == "bf16", mode)
        print(f"{config.stem} PyTorch {name}: {peers[name].step_ms:.3f} ms", file=sys.stderr)
    best = min(peers, key=lambda name: peers[name].step_ms)
    return {
        "network": config.stem,
        "wick": {key: wick[key] for key in ("device", "precision", "step_ms", "memory")},
        "pytorch": {name: dataclasses.asdict(timing) for name, timing in peers.items()},
        "pytorch_version": torch.__version__,
        "best_mode": best,
        "speed_up": peers[best].step_ms / wick["step_ms"],
    }


def print_table(results: list[Settings]) -> None:
    print(f"{results[0]['wick']['device']}, PyTorch {torch.__version__}, ms per training step")
    print(f"{'network':<16}{'wick':>10}{'PyTorch':>10}{'speed-up':>10}  best mode")
    for result in results:
        best = result["best_mode"]
        print(
            f"{result['network']:<16}{result['wick']['step_ms']:>10.3f}"
            f"{result['pytorch'][best]['step_ms']:>10.3f}{result['speed_up']:>9.2f}x  {best}"
        )


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("configs", nargs="+", type=Path, metavar="CONFIG")
    parser.add_argument("--wick", type=Path, default=Path(__file__).parent.parent / "build/wick")
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--modes", nargs="+", metavar="MODE", help="PyTorch's modes (default: all)")
    parser.add_argument("--set", action="append", default=[], metavar="PATH=VALUE")
    parser.add_argument("--json", action="store_true", help="print every figure as JSON")
    options = parser.parse_args()
    modes = MODES.get(options.device.partition(":")[0])
    if modes is None:
        parser.error("the device must be cpu, cuda or cuda:N")
    if not modes.keys() >= set(options.modes or []):
        parser.error(f"the modes on {options.device} are {', '.join(modes)}")
    if not options.wick.is_file():
        parser.error(f"there is no {options.wick}; run scripts/quickstart, or give --wick")
    options.wick = options.wick.resolve()
    return options


def main() -> None:
    options = parse_options()
    results = [compare(config, options) for config in options.configs]
    if options.json:
        print(json.dumps(results, indent=2))
    else:
        print_table(results)


if __name__ == "__main__":
    main()
