"""Times the Python package on one thread: predicting beside the peers, and fitting beside Rust.

It shares the prediction benchmark's models and peers.
"""

import argparse
import fnmatch
import os
from pathlib import Path

from ..common import add_assets_argument, cache_dir
from ..prediction.cases import CACHE_VARIABLE, CASES, KINDS
from . import fitting, predicting

PARTS = ["batch", "row", "frames", "fit"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run python", description=__doc__)
    add_assets_argument(parser)
    add = parser.add_argument
    add("--parts", nargs="+", choices=PARTS, default=PARTS)
    add("--models", nargs="+", default=["*"], metavar="PATTERN", help="names, or such as 'xgb-*'")
    add("--kinds", nargs="+", choices=KINDS, default=["ensemble", "tree"])
    add("--cache", type=Path, metavar="DIR", help="where to keep models and others' builds")
    add("--build-only", action="store_true", help="build and check the batches' contenders")
    arguments = parser.parse_args()
    os.environ["TREEFORGE_CACHE"] = str(cache_dir("python"))
    if arguments.cache:
        os.environ[CACHE_VARIABLE] = str(arguments.cache.resolve())
    cases = [
        case
        for case in CASES
        if case.kind in arguments.kinds
        and any(fnmatch.fnmatch(case.name, pattern) for pattern in arguments.models)
    ]

    if arguments.build_only:
        for case in cases:
            predicting.contenders(case, arguments.assets)
        return
    if "batch" in arguments.parts:
        predicting.batches(cases, arguments.assets)
    if "row" in arguments.parts:
        predicting.one_row()
    if "frames" in arguments.parts:
        predicting.frames(arguments.assets)
    if "fit" in arguments.parts:
        fitting.main(arguments.assets)


if __name__ == "__main__":
    main()
