#!/usr/bin/env python3
"""Measures what an evaluation after each epoch, checkpoints and the report add to a run."""

import argparse
import re
import subprocess
import tempfile
from pathlib import Path


def time_epochs(options: argparse.Namespace, *arguments: str) -> tuple[float, float]:
    """The seconds of a run's steps, and of its epochs with all that lies between the steps."""
    command = [options.wick, "train", options.config, "--verbose", f"--device={options.device}"]
    command += [*arguments, *(f"--set={setting}" for setting in options.set)]
    with tempfile.TemporaryDirectory() as folder:
        log = subprocess.check_output([*command, "--out", folder], stderr=subprocess.STDOUT)
    steps, whole = re.findall(rb"steps took (\S+) of (\S+) s", log)[0]
    return float(steps), float(whole)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", type=Path)
    parser.add_argument("--wick", type=Path, default=Path(__file__).parent.parent / "build/wick")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--set", action="append", default=[], metavar="PATH=VALUE")
    options = parser.parse_args()
    for _ in range(options.rounds):
        steps, whole = time_epochs(options, "--checkpoint-every=5")
        bare, _ = time_epochs(options, "--no-checkpoint", "--set=train.eval_every=0")
        # The first is steady on a noisy machine. Only the second sees work in the background.
        print(
            f"{whole:.2f} s: {whole / steps - 1:.1%} more than its own steps, "
            f"{whole / bare - 1:.1%} more than those of a bare run",
            flush=True,
        )


if __name__ == "__main__":
    main()
