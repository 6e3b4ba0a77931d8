"""Times `explain` and generated `contributions` beside XGBoost's and LightGBM's, on one thread."""

import argparse
import ctypes
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
import xgboost

from treeforge_bench import common
from treeforge_bench.prediction.toolchains import c_command, digest, rust_command

# The largest difference allowed, as a share of the largest contribution. XGBoost sums in f32.
TOLERANCE = {"XGBoost": 1e-4, "LightGBM": 1e-9}
# Each calls `contributions` for one row at a time.
DRIVERS = {
    "rs": """
mod model;
use model::*;

#[unsafe(no_mangle)]
unsafe extern "C" fn explain(
    rows: *const [Input; N_FEATURES], count: usize, out: *mut [[f64; N_FEATURES]; N_SCORES],
) {
    (0..count).for_each(|row| unsafe { *out.add(row) = contributions(&*rows.add(row)) });
}
""",
    "c": """
#include "model.c"

__attribute__((visibility("default")))
void explain(const model_input *rows, size_t count, double *out) {
    for (size_t at = 0; at < count * MODEL_N_FEATURES; at += MODEL_N_FEATURES) {
        model_contributions(rows + at, out + at * MODEL_N_SCORES);
    }
}
""",
}


@dataclass
class Case:
    name: str
    library: str
    model: Path
    rows: pd.DataFrame
    contributions: Callable[[pd.DataFrame], np.ndarray]


def xgboost_case(name: str, model: Path, rows: pd.DataFrame) -> Case:
    booster = xgboost.Booster({"nthread": 1}, model_file=model)

    def contributions(rows: pd.DataFrame) -> np.ndarray:
        return booster.predict(xgboost.DMatrix(rows, nthread=1), pred_contribs=True)

    return Case(name, "XGBoost", model, rows, contributions)


def lightgbm_case(name: str, model: Path, rows: pd.DataFrame) -> Case:
    booster = lightgbm.Booster(model_file=model)

    def contributions(rows: pd.DataFrame) -> np.ndarray:
        return np.asarray(booster.predict(rows.to_numpy(), pred_contrib=True, num_threads=1))

    return Case(name, "LightGBM", model, rows, contributions)


def published_cases(assets: Path, count: int) -> Iterator[Case]:
    """These models come without data, so rows are drawn from what each says of its inputs."""
    random = np.random.default_rng(0)
    for name in ["lgbm_airline", "lgbm_nyc_taxi"]:
        model = assets / "models" / f"{name}.txt"
        columns = {
            feature: random.choice(info["values"], count)
            if info["values"]
            else random.uniform(info["min_value"], info["max_value"], count)
            for feature, info in lightgbm.Booster(model_file=model)
            .dump_model(num_iteration=1)["feature_infos"]
            .items()
        }
        yield lightgbm_case(name, model, pd.DataFrame(columns))

    model = assets / "models" / "xgb_year_msd.json"
    booster = xgboost.Booster(model_file=model)
    splits = booster.trees_to_dataframe().groupby("Feature")["Split"]
    means, deviations = splits.mean(), splits.std()
    names = booster.feature_names or []
    columns = {name: random.normal(means[name], deviations[name], count) for name in names}
    yield xgboost_case("xgb_year_msd", model, pd.DataFrame(columns))


def read_as_numbers(assets: Path, name: str) -> tuple[pd.DataFrame, pd.Series, list[str]]:
    """A data set's features and target with text turned into codes, and the columns that were."""
    data = common.DATA_SETS[name]
    table = data.read(assets)
    texts = [column for column in table if not pd.api.types.is_numeric_dtype(table[column])]
    for column in texts:
        table[column] = table[column].astype("category").cat.codes
    target = table.pop(data.target)
    return table, target, [column for column in texts if column != data.target]


def fitted_cases(assets: Path, count: int) -> Iterator[Case]:
    """Models fitted to public data, and kept between runs."""
    recipes: list[tuple[str, str, int, dict[str, Any]]] = [
        ("XGBoost", "housing", 200, {"max_depth": 6}),
        ("XGBoost", "letter", 10, {"objective": "multi:softprob", "num_class": 26}),
        ("LightGBM", "diamonds", 200, {"num_leaves": 31}),
        ("LightGBM", "adult", 50, {"objective": "binary", "num_leaves": 127}),
    ]
    for library, name, rounds, options in recipes:
        x, y, categorical = read_as_numbers(assets, name)
        rows = x.sample(count, replace=count > len(x), random_state=0)
        if library == "XGBoost":
            model = common.cache_dir("explain") / f"{name}.json"
            if not model.exists():
                xgboost.train(options, xgboost.DMatrix(x, y), rounds).save_model(model)
            yield xgboost_case(name, model, rows)
        else:
            model = common.cache_dir("explain") / f"{name}.txt"
            if not model.exists():
                data = lightgbm.Dataset(x, y, categorical_feature=categorical)
                lightgbm.train({**options, "verbose": -1}, data, rounds).save_model(model)
            yield lightgbm_case(name, model, rows)


def command(program: Path, case: Case) -> Callable[[], str]:
    """The whole command, which reads the model and the rows from files and prints CSV."""
    path = common.cache_dir("explain", case.name) / "rows.csv"
    case.rows.to_csv(path, index=False)
    return lambda: common.run(program, "explain", case.model, path)


def generated(program: Path, case: Case, language: str, wanted: np.ndarray) -> Callable[[], None]:
    """Builds generated code with default flags, and checks that it gives the command's bits."""
    folder = common.cache_dir("explain", case.name)
    source, driver = folder / f"model.{language}", folder / f"driver.{language}"
    options = ["--contributions", "--only=predict_raw", "--input=f64"]
    common.run(program, "compile", case.model, "-o", source, *options)
    driver.write_text(DRIVERS[language])
    library = folder / f"{digest([source, driver])}.so"
    if not library.exists():
        rust = [*rust_command("default"), "--crate-type=cdylib"]
        compiler = rust if language == "rs" else [*c_command("gcc", "default"), "-shared"]
        common.run(*compiler, driver, "-o", library)
    code = ctypes.CDLL(str(library))
    rows, out = np.ascontiguousarray(case.rows, dtype=float), np.empty(wanted.shape)

    def explain() -> None:
        code.explain(rows.ctypes, ctypes.c_size_t(len(rows)), out.ctypes)

    explain()
    if not np.array_equal(out, wanted):
        raise SystemExit(f"{case.name}: {source.name} does not give the bits of `explain`")
    return explain


def difference(case: Case, ours: np.ndarray) -> float:
    """The largest disagreement on the first rows, which must be within the tolerance."""
    theirs = case.contributions(case.rows.head(100)).reshape(-1, ours.shape[1])
    errors = np.abs(ours[: len(theirs)] - theirs)
    features = errors[:, :-1].max() / np.abs(theirs[:, :-1]).max()
    largest = float(max(features, errors.max() / np.abs(theirs).max()))
    if not largest <= TOLERANCE[case.library]:
        raise SystemExit(f"{case.name}: contributions differ from {case.library}'s by {largest}")
    return largest


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run explain", description=__doc__)
    common.add_assets_argument(parser)
    parser.add_argument("--treeforge", type=Path, default=common.TREEFORGE, help="the command")
    parser.add_argument("--rows", type=int, default=1000, help="rows to explain in each case")
    parser.add_argument("--repeats", type=int, default=3, help="timings to take the median of")
    parser.add_argument("--build-only", action="store_true", help="check, but time nothing")
    arguments = parser.parse_args()
    os.environ["RAYON_NUM_THREADS"] = "1"

    table, speedups = [], []
    for cases in (published_cases, fitted_cases):
        for case in cases(arguments.assets, arguments.rows):
            explain = command(arguments.treeforge, case)
            # Between `row,score` and `raw` stand the features and the expected value.
            lines = explain().splitlines()[1:]
            ours = np.array([line.split(",")[2:-1] for line in lines], dtype=float)
            largest = difference(case, ours)
            code = [generated(arguments.treeforge, case, kind, ours[:, :-1]) for kind in DRIVERS]
            if arguments.build_only:
                continue
            library = partial(case.contributions, case.rows)
            works: list[Callable[[], object]] = [library, explain, *code]
            times = np.array([[seconds(work) for work in works] for _ in range(arguments.repeats)])
            speedups.append(np.median(times[:, :1] / times[:, 1:], axis=0))
            theirs, *each_row = 1e6 * np.median(times, axis=0) / arguments.rows
            figures = [
                f"{us:,.0f} ({x:.1f}x)" for us, x in zip(each_row, speedups[-1], strict=True)
            ]
            table.append([case.name, case.library, f"{largest:.0e}", f"{theirs:,.0f}", *figures])

    if not arguments.build_only:
        means = [f"{common.geometric_mean(own):.1f}x" for own in zip(*speedups, strict=True)]
        header = ["Model", "Library", "Difference", "The library", "`explain`", "Rust", "C"]
        common.print_table(header, [*table, ["Geometric mean", "", "", "", *means]], "µs a row")


if __name__ == "__main__":
    main()
