"""Fit models with the source libraries, and record what each library predicts for them.

Fixtures come from `python tests/imports/oracle FOLDER`. Those with a release in their name come from
`--only LIBRARY --core` with that release installed or, for LightGBM, from `old_lightgbm.py`. They
stay as they were recorded, so that older exports are covered too.
"""

import argparse
import importlib
import warnings
from pathlib import Path

from answers import record
from samples import LARGE, SMALL, Samples

LIBRARIES = ("xgboost", "lightgbm", "sklearn")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the models and answers go")
    parser.add_argument("models", type=Path, nargs="*", help="XGBoost or LightGBM files to add")
    parser.add_argument("--large", action="store_true", help="more rows, rounds and depth")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", choices=LIBRARIES, nargs="*", default=LIBRARIES)
    parser.add_argument("--core", action="store_true", help="only what releases spell differently")
    args = parser.parse_intermixed_args()

    warnings.simplefilter("ignore")
    args.folder.mkdir(parents=True, exist_ok=True)
    samples = Samples(LARGE if args.large else SMALL, args.seed)
    for library in args.only:
        module = importlib.import_module(f"{library}_cases")
        for case in (module.core_cases if args.core else module.cases)(samples, args.folder):
            record(case, samples.size, samples.rng)
    for model in args.models:
        contents = model.read_bytes()
        copy = args.folder / model.name
        copy.write_bytes(contents)
        library = "lightgbm" if contents.startswith(b"tree") else "xgboost"
        case = importlib.import_module(f"{library}_cases").load(copy)
        size = LARGE._replace(thresholds=30_000, plain_rows=1000) if args.large else SMALL
        record(case, size, samples.rng)


main()
