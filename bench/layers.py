#!/usr/bin/env python3
"""Times every layer, loss, optimizer and augmentation in wick and in eager PyTorch, in one run."""

import argparse
import json
import math
import os
import re
import subprocess
import sys
from pathlib import Path

from layer_cases import Case, Settings, all_cases

BASE_CONFIG = {"model": [{"type": "relu"}], "train": {"epochs": 2}}
CLEAR = 1.3


def registered(wick: Path) -> set[tuple[str, str]]:
    entries = json.loads(subprocess.check_output([wick, "layers", "--json"]))
    schema = json.loads(subprocess.check_output([wick, "schema"]))
    # Schedules are tabulated before training, and test views are no part of it.
    return {(entry["kind"], entry["type"]) for entry in entries if entry["kind"] != "schedule"} | {
        ("augment", key) for key in schema["properties"]["augment"]["properties"]
    } - {("augment", "test_views")}


def start_wick(options: argparse.Namespace) -> "subprocess.Popen[str]":
    cores = os.sched_getaffinity(0)
    if options.device == "cpu":
        # Threads that have just woken may share a core for longer than a timing lasts. PyTorch
        # reads this, and pins this thread, as it is imported.
        os.environ.setdefault("OMP_PROC_BIND", "true")
    from compare import with_pytorchs_libraries

    return subprocess.Popen(
        [options.build / "wick_bench_layers", options.device, str(options.seconds)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=with_pytorchs_libraries(),
        preexec_fn=lambda: os.sched_setaffinity(0, cores),
    )


def time_wick(case: Case, program: "subprocess.Popen[str]", guard: bool) -> Settings:
    assert program.stdin and program.stdout
    sizes = [size for shape in case.shapes for size in (len(shape), *shape)]
    config = json.dumps({**BASE_CONFIG, **case.sections})
    kind = "guarded" if guard and case.kind == "optimizer" else case.kind
    print(kind, len(case.shapes), *sizes, config, file=program.stdin, flush=True)
    answer: Settings = json.loads(program.stdout.readline() or sys.exit("error: wick has ended"))
    if "error" in answer:
        raise RuntimeError(f"wick: {answer['error']}")
    return answer


def compare(case: Case, program: "subprocess.Popen[str]", options: argparse.Namespace) -> float:
    from peer.parts import best_seconds

    print(f"{case.label:<22}{'x'.join(map(str, case.shapes[0])):<16}", end="")
    ours = theirs = math.inf
    try:
        # Each side keeps its best time. Two rounds settle a clear win.
        for done in range(options.rounds):
            if done >= 2 and theirs > CLEAR * ours:
                break
            wick = time_wick(case, program, options.guard)
            ours = min(ours, wick["seconds"])
            peer = best_seconds(
                case.kind, wick["config"], case.shapes, options.device, options.seconds
            )
            theirs = min(theirs, peer)
    except RuntimeError as error:
        print(f"failed: {error}", flush=True)
        return math.nan
    mark = "  slower" if theirs < ours else ""
    print(f"{1e6 * ours:>10.1f}{1e6 * theirs:>10.1f}{theirs / ours:>9.2f}x{mark}", flush=True)
    return theirs / ours


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("pattern", nargs="?", default="", help="a regular expression that picks cases by name")
    add("--device", default="cpu", help="cpu, cuda or cuda:N")
    add("--seconds", type=float, default=0.02, help="the length of each timing")
    add("--rounds", type=int, default=9, help="the most times that a case is timed")
    add(
        "--guard",
        action="store_true",
        help="add the guard to wick's optimizers, but not the peer's",
    )
    add("--build", type=Path, default=Path(__file__).parent.parent / "build-test")
    options = parser.parse_args()
    if not (options.build / "wick_bench_layers").is_file():
        parser.error(f"{options.build} has no wick_bench_layers; run scripts/test, or give --build")
    options.build = options.build.resolve()
    return options


def main() -> int:
    options = parse_options()
    cases = all_cases(options.device != "cpu")
    covered = {(case.kind, name) for case in cases for name in case.covers}
    if missing := registered(options.build / "wick") - covered:
        sys.exit(f"error: layer_cases.py has no case for {sorted(missing)}")

    print(f"{options.device}, microseconds forward plus backward")
    print(f"{'case':<22}{'shape':<16}{'wick':>10}{'PyTorch':>10}{'speed-up':>10}")
    with start_wick(options) as program:
        chosen = [case for case in cases if re.search(options.pattern, case.label)]
        ratios = [compare(case, program, options) for case in chosen]
    failed = sum(map(math.isnan, ratios))
    print(f"{len(ratios)} cases: {sum(ratio < 1 for ratio in ratios)} slower, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
