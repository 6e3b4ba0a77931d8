"""Each library, set to grow the same trees: best split first, on 255 bins, with an L2 penalty of 1.

A contender gives the seconds from arrays in memory to a model, binning included, and its
predictions for the test rows.
"""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import catboost
import lightgbm
import numpy as np
import pandas as pd
import xgboost
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from threadpoolctl import threadpool_limits

from ..common import ROOT, TREEFORGE, cache_dir, repeated, run
from .tables import Table

LEAVES = 63
RATE = 0.1
# A fit is repeated for this long, and the median counts.
SECONDS = 1.0

Result = tuple[float, np.ndarray]


@functools.cache
def program(name: str) -> Path:
    """Builds a Rust contender. Treeforge gets Cargo's defaults, and hessboost this processor."""
    build = ["cargo", "build", "--release"]
    if name == "ours":
        run(*build, "--example", "boost-ours", cwd=ROOT)
        return TREEFORGE.parent / "examples" / "boost-ours"
    target, native = cache_dir(name), "RUSTFLAGS=-C target-cpu=native"
    run("env", native, *build, "--target-dir", target, cwd=ROOT / "bench" / "boosters")
    return target / "release" / "boost-hessboost"


def in_rust(name: str, table: Table, rate: float, threads: int) -> Result:
    levels = [0] * (table.x.shape[1] - len(table.levels)) + list(table.levels)
    job = [table.folder, table.rounds, LEAVES, rate, SECONDS, table.classes]
    command = ["env", f"RAYON_NUM_THREADS={threads}", program(name)]
    seconds = float(run(*command, *job, ",".join(map(str, levels))))
    return seconds, np.fromfile(table.folder / "predicted", "<f4")


def treeforge(table: Table, threads: int = 1) -> Result:
    return in_rust("ours", table, RATE, threads)


def softmax_factor(table: Table) -> int:
    """XGBoost and hessboost double softmax's hessian, so they need twice the rate and penalty."""
    return 2 if table.classes > 2 else 1


def hessboost(table: Table) -> Result:
    return in_rust("hessboost", table, RATE * softmax_factor(table), 1)


def fit_lightgbm(table: Table) -> Result:
    options = {
        "objective": {0: "l2", 2: "binary"}.get(table.classes, "multiclass"),
        "num_class": table.classes if table.classes > 2 else 1,
        "num_leaves": LEAVES,
        "learning_rate": RATE,
        "lambda_l2": 1,
        "min_data_in_leaf": 1,
        "num_threads": 1,
        "verbose": -1,
    }

    def fit() -> lightgbm.Booster:
        data = lightgbm.Dataset(*table.train, categorical_feature=table.categorical)
        return lightgbm.train(options, data, table.rounds)

    seconds, model = repeated(SECONDS, fit)
    return seconds, model.predict(table.test)


def fit_xgboost(table: Table) -> Result:
    objectives = {0: "reg:squarederror", 2: "binary:logistic"}
    options = {
        "objective": objectives.get(table.classes, "multi:softprob"),
        "num_class": table.classes if table.classes > 2 else 0,
        "grow_policy": "lossguide",
        "max_depth": 0,
        "max_leaves": LEAVES,
        "max_bin": 255,
        "eta": RATE * softmax_factor(table),
        "lambda": softmax_factor(table),
        "min_child_weight": 1e-3,
        "nthread": 1,
    }
    types = ["c" if at in table.categorical else "q" for at in range(table.x.shape[1])]
    reading: dict[str, Any] = {"feature_types": types, "enable_categorical": True, "nthread": 1}

    def fit() -> xgboost.Booster:
        data = xgboost.QuantileDMatrix(*table.train, max_bin=255, **reading)
        return xgboost.train(options, data, table.rounds)

    seconds, model = repeated(SECONDS, fit)
    return seconds, model.predict(xgboost.DMatrix(table.test, **reading))


def predicted_by(model: Any, table: Table, rows: Any) -> np.ndarray:
    return np.asarray(model.predict_proba(rows) if table.classes else model.predict(rows))


def fit_scikit_learn(table: Table) -> Result | None:
    """It takes at most 255 categories in a column."""
    if any(count > 255 for count in table.levels):
        return None
    kind = HistGradientBoostingClassifier if table.classes else HistGradientBoostingRegressor
    model = kind(
        max_iter=table.rounds,
        max_leaf_nodes=LEAVES,
        learning_rate=RATE,
        l2_regularization=1,
        min_samples_leaf=1,
        early_stopping=False,
    )
    with threadpool_limits(1):
        seconds, model = repeated(SECONDS, lambda: model.fit(*table.train))
    return seconds, predicted_by(model, table, table.test)


def fit_catboost(table: Table) -> Result:
    """Its trees are symmetric, of 64 leaves, and all the classes share one."""

    def frame(x: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(x).astype(dict.fromkeys(table.categorical, int))

    kind = catboost.CatBoostClassifier if table.classes else catboost.CatBoostRegressor
    model = kind(
        iterations=table.rounds,
        depth=6,
        learning_rate=RATE,
        l2_leaf_reg=1,
        bootstrap_type="No",
        leaf_estimation_iterations=1,
        cat_features=table.categorical,
        thread_count=1,
        verbose=False,
        allow_writing_files=False,
    )
    x, y = frame(table.train[0]), table.train[1]
    seconds, model = repeated(SECONDS, lambda: model.fit(x, y))
    return seconds, predicted_by(model, table, frame(table.test))


CONTENDERS: dict[str, Callable[[Table], Result | None]] = {
    "Treeforge": treeforge,
    "hessboost": hessboost,
    "LightGBM": fit_lightgbm,
    "XGBoost": fit_xgboost,
    "scikit-learn": fit_scikit_learn,
    "CatBoost": fit_catboost,
}
