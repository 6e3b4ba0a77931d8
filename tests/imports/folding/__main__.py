"""Fit pipelines and convert models to ONNX, and record what their sources predict for raw rows.

The cases that `cargo test` runs are the output of `python tests/imports/folding tests/imports/folded`.
"""

import argparse
import itertools
import warnings
from pathlib import Path

import numpy as np
from pipeline_cases import Maker
from record import Recorder

BUILT = Path(__file__).parents[3] / "target/debug/treeforge"
GROUPS = ("steps", "boosters", "wrappers", "onnx")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the models and answers go")
    parser.add_argument("models", type=Path, nargs="*", help="ONNX files to add")
    parser.add_argument("--large", action="store_true", help="more rows, rounds and depth")
    parser.add_argument("--random", type=int, default=0, help="how many random pipelines to add")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", choices=GROUPS, nargs="*", default=GROUPS)
    parser.add_argument("--treeforge", type=Path, default=BUILT, help="says where thresholds lie")
    args = parser.parse_intermixed_args()

    warnings.simplefilter("ignore")
    args.folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(args.seed)
    maker = Maker(args.folder, rng, large=args.large)
    groups = [getattr(maker, name)() for name in args.only if name != "onnx"]
    if "onnx" in args.only or args.models:
        import onnx_cases  # Importing the converters takes seconds.

        groups.append(onnx_cases.published(args.folder, path, rng) for path in args.models)
        if "onnx" in args.only:
            makers = (onnx_cases.from_sklearn, onnx_cases.from_boosters, onnx_cases.by_hand)
            groups += [cases(maker) for cases in makers]
    if args.random:
        groups.append(maker.random(args.random))
    recorder = Recorder(
        args.treeforge, rng, thresholds=1000 if args.models else 100 if args.large else 6
    )
    for case in itertools.chain(*groups):
        recorder.record(case)


main()
