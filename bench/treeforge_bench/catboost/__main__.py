"""Times generated code beside CatBoost's own evaluator, for one row and in a batch."""

import argparse
from fnmatch import fnmatch
from pathlib import Path

import numpy as np

from .. import common
from ..prediction.timing import Stopwatch, race
from ..prediction.toolchains import CPUS
from . import contenders
from .cases import CASES, Case

TARGET = 2
WORKS = {"row": "One row", "batch": "Batch"}
CHECKED_ROWS = 3_000
PEER = ("CatBoost", "")


def build(case: Case, args: argparse.Namespace) -> dict[tuple[str, str], contenders.Loaded]:
    """The contenders, once each has given CatBoost's answers."""
    model, rows = case.model(args.assets), case.rows(args.assets)
    peer, inputs = contenders.peer(model, rows), contenders.codes(args.program, model, rows)
    expected = peer.run("batch", 0, CHECKED_ROWS, CHECKED_ROWS).copy()
    has_classes = case.data in common.DATA_SETS and common.DATA_SETS[case.data].classification
    if has_classes:
        expected = expected > 0 if expected.shape[1] == 1 else expected.argmax(1, keepdims=True)
    built = {PEER: peer}
    for key in ((toolchain, cpu) for cpu in args.cpus for toolchain in args.toolchains):
        built[key] = contenders.ours(args.program, model, inputs, has_classes, *key)
        for work in WORKS:
            if not np.array_equal(built[key].run(work, 0, CHECKED_ROWS, CHECKED_ROWS), expected):
                raise RuntimeError(f"{case.name}: {key} differs from CatBoost ({work})")
    return built


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    common.add_assets_argument(parser)
    parser.add_argument("--models", nargs="*", default=["*"], help="patterns of names")
    parser.add_argument("--held-out", action="store_true", help="add the models kept out of tuning")
    parser.add_argument("--toolchains", nargs="*", default=["rustc", "gcc", "clang"])
    parser.add_argument("--cpus", nargs="*", default=["default"], choices=CPUS)
    parser.add_argument("--build-only", action="store_true")
    parser.add_argument("--program", type=Path, default=common.TREEFORGE)
    args = parser.parse_args()

    cases = [case for case in CASES if any(fnmatch(case.name, name) for name in args.models)]
    times: dict[str, dict[str, dict[tuple[str, str], float]]] = {work: {} for work in WORKS}
    for case in (case for case in cases if args.held_out or not case.held_out):
        built = build(case, args)
        for work in () if args.build_only else WORKS:
            times[work][case.name] = race({key: Stopwatch(it, work) for key, it in built.items()})
    for work, title in () if args.build_only else WORKS.items():
        keys = [key for key in next(iter(times[work].values())) if key != PEER]
        lines = [
            [name, f"{ns[PEER]:,.0f}", *(f"{ns[k]:,.0f} ({ns[PEER] / ns[k]:.1f}x)" for k in keys)]
            for name, ns in times[work].items()
        ]
        ratios = [[ns[PEER] / ns[key] for ns in times[work].values()] for key in keys]
        lines.append(["Geometric mean", "", *(f"{common.geometric_mean(r):.1f}x" for r in ratios)])
        lines.append([f"All at {TARGET}x", "", *(common.verdict(min(r) >= TARGET) for r in ratios)])
        header = ["Model", "CatBoost", *(", ".join(key) for key in keys)]
        common.print_table(header, lines, f"{title}: nanoseconds a row")


main()
