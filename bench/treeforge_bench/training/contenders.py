"""One timed fit by each contender. Reading the table is not timed, unless a name says so."""

import json
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from ..common import ROOT, TREEFORGE, cache_dir, repeated, run
from .inputs import Input

PROGRAMS = ROOT / "target" / "trainers"
# A short fit is repeated for this long, and its median is taken.
REPEAT_SECONDS = 0.3


class Run(NamedTuple):
    seconds: float
    leaves: int | None = None
    # The mean squared error, or the share of wrong classes, on the training rows.
    error: float | None = None
    peak_bytes: int | None = None


def build() -> None:
    manifest = ROOT / "bench" / "trainers" / "Cargo.toml"
    places = ["--manifest-path", manifest, "--target-dir", PROGRAMS]
    run("cargo", "build", "--release", "--features", "peers", *places)


def training_error(table: Input, predicted: np.ndarray, y: np.ndarray) -> float:
    return float(np.mean(predicted != y if table.classification else (predicted - y) ** 2))


def in_rust(program: str, table: Input, threads: int = 1, **options: object) -> Run:
    options |= {"classify": table.classification, "features": table.features()}
    command = [PROGRAMS / "release" / program, table.path]
    arguments = json.dumps({"seconds": REPEAT_SECONDS} | options)
    result = json.loads(run("env", f"RAYON_NUM_THREADS={threads}", *command, arguments))
    return Run(result["seconds"], result.get("leaves"), result["error"])


def ours(table: Input, **options: Any) -> Run:
    """The library, without pruning unless the options ask for it."""
    return in_rust("ours", table, **{"prune": "none", **options})


def our_command(table: Input, *options: object) -> Run:
    """The command, from the CSV file to the model file."""
    model = cache_dir("training") / "model.json"
    words = [TREEFORGE, "train", table.path, "--target", "y", "-o", model, *options]
    start = time.perf_counter()
    # GNU time forks from a small process; a child of this one would start with our own peak.
    peak = model.with_name("peak.txt")
    run("/usr/bin/time", "--format=%M", f"--output={peak}", *words)
    return Run(time.perf_counter() - start, peak_bytes=int(peak.read_text()) * 1024)


def scikit_learn(table: Input, trees: int = 1, score: bool = False, **options: Any) -> Run:
    x, y = table.arrays()
    if trees > 1:
        forest = RandomForestClassifier if table.classification else RandomForestRegressor
        estimator = forest(trees, random_state=0, **options)
    else:
        tree = DecisionTreeClassifier if table.classification else DecisionTreeRegressor
        estimator = tree(random_state=0, **options)
    seconds, _ = repeated(REPEAT_SECONDS, lambda: estimator.fit(x, y))
    leaves = sum(tree.get_n_leaves() for tree in getattr(estimator, "estimators_", [estimator]))
    return Run(seconds, leaves, training_error(table, estimator.predict(x), y) if score else None)


def scikit_learn_path(table: Input) -> Run:
    x, y = table.arrays()
    tree = DecisionTreeRegressor(random_state=0)
    return Run(repeated(REPEAT_SECONDS, lambda: tree.cost_complexity_pruning_path(x, y))[0])


def pandas_and_scikit_learn(table: Input, depth: int) -> Run:
    def work() -> None:
        rows = pd.read_csv(table.path)
        DecisionTreeRegressor(max_depth=depth).fit(rows.drop(columns="y"), rows["y"])

    return Run(repeated(REPEAT_SECONDS, work)[0])


def xgboost_exact(table: Input, depth: int) -> Run:
    import xgboost

    x, y = table.arrays()
    plain = {"eta": 1, "lambda": 0, "min_child_weight": 0, "tree_method": "exact", "nthread": 1}
    seconds, booster = repeated(
        REPEAT_SECONDS,
        lambda: xgboost.train(plain | {"max_depth": depth}, xgboost.DMatrix(x, y, nthread=1), 1),
    )
    error = training_error(table, booster.inplace_predict(x), y)
    return Run(seconds, booster.get_dump()[0].count("leaf="), error)


def ydf_cart(table: Input, depth: int) -> Run:
    import ydf

    x, y = table.arrays()
    columns = {f"x{at}": column for at, column in enumerate(x.T)} | {"y": y}
    # YDF counts the root as depth 1.
    plain = {"max_depth": depth + 1, "min_examples": 1, "validation_ratio": 0.0, "num_threads": 1}
    learner = ydf.CartLearner("y", task=ydf.Task.REGRESSION, sorting_strategy="PRESORT", **plain)
    seconds, model = repeated(REPEAT_SECONDS, lambda: learner.train(columns, verbose=0))
    return Run(
        seconds, (model.num_nodes() + 1) // 2, training_error(table, model.predict(columns), y)
    )


def rpart(table: Input, depth: int, folds: int = 0, split: int = 2, leaf: int = 1) -> Run:
    script = Path(__file__).with_name("rpart.R")
    seconds, leaves, error = run("Rscript", script, table.path, depth, folds, split, leaf).split()
    return Run(float(seconds), int(leaves), float(error))
