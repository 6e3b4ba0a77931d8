"""Times a folded pipeline on raw rows beside its bare last step on rows that are already transformed."""

import argparse
import ctypes
import json
import shutil
import statistics
import time
from collections.abc import Callable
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

from .common import DATA_SETS, TREEFORGE, add_assets_argument, cache_dir, print_table, run, verdict
from .prediction.toolchains import DRIVER_RS, digest, rust_command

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


def raw_inputs(program: Path, model: Path, x: pd.DataFrame) -> Any:
    """The rows as generated code takes them, with each category as its code."""
    columns = []
    for feature in json.loads(run(program, "inspect", model, "--json"))["inputs"]:
        codes = {name: code for code, name in enumerate(feature.get("categories", []))}
        column = x[feature["name"]]
        unseen = column.notna().map({True: feature.get("unseen_code", np.nan), False: np.nan})
        columns.append(column.map(codes).fillna(unseen) if codes else column)
    return np.column_stack(columns)


def transformed_inputs(pipeline: Any, x: pd.DataFrame) -> Any:
    rows = pipeline[:-1].transform(x)
    if isinstance(rows, np.ndarray):
        return rows
    return np.where(rows.toarray() == 0, np.nan, rows.toarray())


def timer(
    program: Path, model: Path, rows: Any, expected: Any, *options: str
) -> Callable[[str], float]:
    """Builds and checks generated Rust. The result gives nanoseconds a row for `row` or `batch`."""
    folder = cache_dir("pipelines", "".join([model.stem, *options]))
    run(program, "compile", model, "-o", folder / "model.rs", *options)
    driver = Path(shutil.copy(DRIVER_RS, folder))
    library = folder / f"{digest([driver, folder / 'model.rs'])}.so"
    if not library.exists():
        flags = ["--crate-type=cdylib", "--cfg", 'output="probabilities"', "-Adead_code"]
        run(*rust_command("default"), *flags, driver, "-o", library)
    code = ctypes.CDLL(str(library))
    sizes = [ctypes.c_size_t.in_dll(code, name).value for name in ("input_size", "result_size")]
    inputs = np.ascontiguousarray(rows, dtype=f"f{sizes[0]}")
    out = np.empty((len(inputs), 2), dtype=f"f{sizes[1]}")

    def time_of(work: str) -> float:
        pointers = [ctypes.c_void_p(array.ctypes.data) for array in (inputs, out)]
        count = ctypes.c_size_t(len(inputs))
        began = time.perf_counter_ns()
        code[work](pointers[0], count, pointers[1], count)
        taken = time.perf_counter_ns() - began
        if not np.allclose(out, expected, rtol=0, atol=1e-6):
            raise RuntimeError(f"{model.name} gives other probabilities ({work})")
        return taken / len(inputs)

    return time_of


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
