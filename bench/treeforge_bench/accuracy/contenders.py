"""Each contender fits a split's training rows, and is scored on its test rows."""

import io
import json
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from ..common import run, treeforge
from ..panel import IDENTIFIERS, Split
from .search import best_tree

# As in scikit-learn's default forest.
TREES = 100


class Outcome(NamedTuple):
    error: float
    """RMSE or log loss."""
    score: float
    """R² or accuracy."""
    leaves: int


Contender = Callable[[Split], Outcome]


def outcome(split: Split, predicted: pd.DataFrame, leaves: int) -> Outcome:
    return Outcome(split.error(predicted), split.score(predicted), int(leaves))


def cached(contender: Contender) -> Contender:
    """Keeps a peer's outcome under target/, since the peers take minutes and are seeded."""

    @wraps(contender)
    def remembered(split: Split) -> Outcome:
        path = split.folder / f"{contender.__name__}.json"
        if not path.exists():
            path.write_text(json.dumps(contender(split)))
        return Outcome(*json.loads(path.read_text()))

    return remembered


def ours(split: Split, *options: object) -> Outcome:
    model = split.folder / "model.json"
    predicted = split.run_treeforge(model, *options)
    leaves = json.loads(treeforge("inspect", model, "--json"))["leaves"]
    model.unlink()
    return outcome(split, predicted, leaves)


@cached
def rpart(split: Split) -> Outcome:
    script = Path(__file__).with_name("rpart.R")
    method = "class" if split.classification else "anova"
    printed = run("Rscript", script, *split.write(for_peers=True), method)
    leaves, predicted = printed.split("\n", 1)
    return outcome(split, pd.read_csv(io.StringIO(predicted)), int(leaves))


@cached
def searched_tree(split: Split) -> Outcome:
    train, test = numbered(split)
    tree = best_tree(train, split.train["y"].to_numpy(), split.classification)
    return outcome(split, predict(tree, test), tree.get_n_leaves())


@cached
def default_forest(split: Split) -> Outcome:
    train, test = numbered(split)
    kind = RandomForestClassifier if split.classification else RandomForestRegressor
    forest = kind(TREES, random_state=0).fit(train, split.train["y"].to_numpy())
    leaves = sum(tree.get_n_leaves() for tree in forest.estimators_)
    return outcome(split, predict(forest, test), leaves)


def predict(estimator: Any, x: np.ndarray) -> pd.DataFrame:
    if hasattr(estimator, "predict_proba"):
        return pd.DataFrame(estimator.predict_proba(x), columns=estimator.classes_)
    return pd.DataFrame(estimator.predict(x))


def numbered(split: Split) -> tuple[np.ndarray, np.ndarray]:
    """scikit-learn has no categorical splits, so categories are numbered by their mean target."""
    train, test = (
        rows.drop(columns=["y", *IDENTIFIERS], errors="ignore")
        for rows in (split.train, split.test)
    )
    y = split.train["y"]
    numbers = y.astype("category").cat.codes if split.classification else y
    for name in train.select_dtypes(exclude="number"):
        ranks = numbers.groupby(train[name]).mean().rank()
        train[name], test[name] = train[name].map(ranks), test[name].map(ranks)
    return train.to_numpy(np.float32), test.to_numpy(np.float32)
