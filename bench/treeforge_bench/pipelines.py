"""Times a folded pipeline on raw rows beside its bare last step on rows that are already transformed."""

import argparse
import statistics
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import treeforge
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler
from xgboost import XGBClassifier

from .common import DATA_SETS, TREEFORGE, add_assets_argument, cache_dir, print_table, verdict
from .generated import raw_inputs, timer

ROWS = 16_384
ROUNDS = 7
#: Timing noise, within which two times count as equal.
NOISE = 1.03


def pipelines(x: pd.DataFrame) -> dict[str, Any]:
    numbers = list(x.select_dtypes("number"))
    words = [name for name in x if name not in numbers]

    def whole(encoder: Any, last: Any, sparse: bool = False) -> Any:
        scaled = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
        parts = make_column_transformer(
            (scaled, numbers), (encoder, words), sparse_threshold=sparse
        )
        return make_pipeline(parts, last)

    def one_hot() -> Any:
        return OneHotEncoder(handle_unknown="ignore")

    size: dict[str, Any] = {"n_estimators": 100, "n_jobs": 1, "random_state": 0}
    ordinal = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    return {
        "one-hot, random forest": whole(one_hot(), RandomForestClassifier(max_depth=8, **size)),
        "one-hot, LightGBM": whole(one_hot(), LGBMClassifier(verbose=-1, **size)),
        "one-hot, XGBoost": whole(one_hot(), XGBClassifier(**size)),
        "sparse one-hot, XGBoost": whole(one_hot(), XGBClassifier(**size), sparse=True),
        "ordinal, XGBoost": whole(ordinal, XGBClassifier(**size)),
    }


def transformed_inputs(pipeline: Any, x: pd.DataFrame) -> Any:
    rows = pipeline[:-1].transform(x)
    if isinstance(rows, np.ndarray):
        return rows
    return np.where(rows.toarray() == 0, np.nan, rows.toarray())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_assets_argument(parser)
    parser.add_argument("--treeforge", type=Path, default=TREEFORGE, help="the command to time")
    parser.add_argument(
        "--build-only", action="store_true", help="fit and compile, but time nothing"
    )
    args = parser.parse_args()

    data = DATA_SETS["adult"]
    x = data.read(args.assets)
    y = x.pop(data.target).factorize()[0]
    held_out, folder, lines = x.iloc[-ROWS:], cache_dir("pipelines"), []
    for name, pipeline in pipelines(x).items():
        stem = folder / name.replace(", ", "-").replace(" ", "-")
        whole, bare, saved = (Path(f"{stem}{end}") for end in (".json", "-bare.json", ".npz"))
        if not saved.exists():
            pipeline.fit(x.iloc[:-ROWS], y[:-ROWS])
            treeforge.export(pipeline, whole, sample=held_out.iloc[:10])
            treeforge.export(pipeline[-1], bare)
            np.savez(
                saved,
                rows=transformed_inputs(pipeline, held_out),
                expected=pipeline.predict_proba(held_out),
            )
        known = np.load(saved)
        raw, expected = raw_inputs(args.treeforge, whole, held_out), known["expected"]
        timers = [
            timer(args.treeforge, whole, raw, expected),
            timer(args.treeforge, whole, raw, expected, "--input=f32"),
            timer(args.treeforge, bare, known["rows"], expected),
        ]
        for work in [] if args.build_only else ["row", "batch"]:
            rounds = [[time_of(work) for time_of in timers] for _ in range(ROUNDS)]
            times = [statistics.median(own) for own in zip(*rounds, strict=True)]
            is_as_fast = times[0] <= NOISE * times[2]
            lines.append([name, work, *(f"{ns:.0f}" for ns in times), verdict(is_as_fast)])
    header = ["Pipeline", "Work", "Folded, ns", "With `--input f32`", "Last step alone", "As fast"]
    print_table(header, lines)


if __name__ == "__main__":
    main()
