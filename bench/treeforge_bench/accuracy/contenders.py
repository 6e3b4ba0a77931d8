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
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from ..common import run, treeforge
from .splits import IDENTIFIERS, Split

TREES = 50


class Outcome(NamedTuple):
    score: float
    leaves: int


Contender = Callable[[Split], Outcome]


def cached(contender: Contender) -> Contender:
    """Keeps a peer's outcome under target/, since its search takes minutes and is seeded."""

    @wraps(contender)
    def remembered(split: Split) -> Outcome:
        path = split.folder / f"{contender.__name__}.json"
        if not path.exists():
            path.write_text(json.dumps(contender(split)))
        return Outcome(*json.loads(path.read_text()))

    return remembered


def ours(split: Split, *options: object) -> Outcome:
    train, test = split.write("", without=[])
    model = split.folder / "model.json"
    treeforge("train", train, "--target", "y", "-o", model, *options)
    predicted = pd.read_csv(io.StringIO(treeforge("predict", model, test))).iloc[:, 0]
    leaves = json.loads(treeforge("inspect", model, "--json"))["leaves"]
    return Outcome(split.score(predicted.to_numpy()), leaves)


@cached
def rpart(split: Split) -> Outcome:
    script = Path(__file__).with_name("rpart.R")
    method = "class" if split.classification else "anova"
    files = split.write("rpart-", without=IDENTIFIERS)
    leaves, *predicted = run("Rscript", script, *files, method).splitlines()
    return Outcome(split.score(np.array(predicted)), int(leaves))


@cached
def searched_tree(split: Split) -> Outcome:
    shared: dict[str, Any] = {"min_samples_leaf": [1, 5, 20]}
    if split.classification:
        shared["criterion"] = ["gini", "entropy"]
    sizes: list[dict[str, Any]] = [
        {"max_depth": [3, 5, 8, 12, None]},
        {"max_leaf_nodes": [8, 32, 128, 512, 2048]},
    ]
    kind = DecisionTreeClassifier if split.classification else DecisionTreeRegressor
    folds = KFold(5, shuffle=True, random_state=0)
    search = GridSearchCV(kind(random_state=0), [shared | size for size in sizes], cv=folds)
    score = fit_and_score(search, split)
    return Outcome(score, int(search.best_estimator_.get_n_leaves()))


@cached
def forest(split: Split) -> Outcome:
    kind = RandomForestClassifier if split.classification else RandomForestRegressor
    estimator = kind(TREES, random_state=0)
    score = fit_and_score(estimator, split)
    return Outcome(score, int(sum(tree.get_n_leaves() for tree in estimator.estimators_)))


def fit_and_score(estimator: Any, split: Split) -> float:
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
    estimator.fit(train.to_numpy(float), y.to_numpy())
    return split.score(estimator.predict(test.to_numpy(float)))
