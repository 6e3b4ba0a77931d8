"""Times `treeforge explain` beside XGBoost's and LightGBM's own contributions, on one thread."""

import argparse
import os
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
import xgboost

from treeforge_bench import common

# The largest difference allowed, as a share of the largest contribution. XGBoost sums in f32.
TOLERANCE = {"XGBoost": 1e-4, "LightGBM": 1e-9}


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


def command(case: Case, rows: pd.DataFrame) -> Callable[[], str]:
    """The whole command, which reads the model and the rows from files and prints CSV."""
    path = common.cache_dir("explain") / "rows.csv"
    rows.to_csv(path, index=False)
    return lambda: common.treeforge("explain", case.model, path)


def difference(case: Case) -> float:
    """The largest disagreement on the first rows, which must be within the tolerance."""
    rows = case.rows.head(100)
    lines = command(case, rows)().splitlines()[1:]
    # Between `row,score` and `raw` stand the features and the expected value, as in the library.
    ours = np.array([line.split(",")[2:-1] for line in lines], dtype=float)
    theirs = case.contributions(rows).reshape(ours.shape)
    errors = np.abs(ours - theirs)
    features = errors[:, :-1].max() / np.abs(theirs[:, :-1]).max()
    largest = float(max(features, errors.max() / np.abs(theirs).max()))
    if not largest <= TOLERANCE[case.library]:
        raise SystemExit(f"{case.name}: contributions differ from {case.library}'s by {largest}")
    return largest


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run explain", description=__doc__)
    common.add_assets_argument(parser)
    parser.add_argument("--rows", type=int, default=1000, help="rows to explain in each case")
    parser.add_argument("--repeats", type=int, default=3, help="timings to take the median of")
    arguments = parser.parse_args()
    os.environ["RAYON_NUM_THREADS"] = "1"

    table, speedups = [], []
    for cases in (published_cases, fitted_cases):
        for case in cases(arguments.assets, arguments.rows):
            largest = difference(case)
            explain = command(case, case.rows)
            times = [
                (seconds(case.contributions, case.rows), seconds(explain))
                for _ in range(arguments.repeats)
            ]
            speedups.append(statistics.median(theirs / ours for theirs, ours in times))
            each_row = 1e6 * np.median(times, axis=0) / arguments.rows
            figures = [*(f"{micros:,.0f}" for micros in each_row), f"{speedups[-1]:.1f}x"]
            table.append([case.name, case.library, f"{largest:.0e}", *figures])

    header = ["Model", "Library", "Difference", "Library, µs a row", "Treeforge, µs a row"]
    common.print_table([*header, "Speed-up"], table)
    print(f"Geometric mean speed-up: {common.geometric_mean(speedups):.1f}x")


if __name__ == "__main__":
    main()
