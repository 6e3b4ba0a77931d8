"""Each library's defaults on the panel, with all the threads.

CatBoost takes minutes, so each result is saved. Treeforge's last only as long as its binary.
"""

import json
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import catboost
import lightgbm
import pandas as pd
import xgboost
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from ..common import TREEFORGE, geometric_mean, print_table, treeforge
from ..panel import IDENTIFIERS, Split, Use, tables

Result = dict[str, float]
QUIET = {"verbose": False, "allow_writing_files": False}
# Each makes a regressor or a classifier, given the categorical columns.
PEERS: dict[str, Callable[[bool, list[str]], Any]] = {
    "CatBoost": lambda classes, categorical: (
        catboost.CatBoostClassifier if classes else catboost.CatBoostRegressor
    )(cat_features=categorical, **QUIET),
    "LightGBM": lambda classes, _: (lightgbm.LGBMClassifier if classes else lightgbm.LGBMRegressor)(
        verbose=-1
    ),
    "XGBoost": lambda classes, _: (xgboost.XGBClassifier if classes else xgboost.XGBRegressor)(
        enable_categorical=True
    ),
    "scikit-learn": lambda classes, _: (
        HistGradientBoostingClassifier if classes else HistGradientBoostingRegressor
    )(),
}


def ours(split: Split) -> Result:
    """The time is the whole command's, which reads the CSV file and writes the model."""
    model, (train, test) = split.folder / "boosted.json", split.write()
    began = time.perf_counter()
    split.train_treeforge(train, model, "--boost")
    seconds = time.perf_counter() - began
    leaves = json.loads(treeforge("inspect", model, "--json"))["leaves"]
    error = split.error(split.predict_treeforge(model, test))
    return {"error": error, "seconds": seconds, "leaves": leaves}


def peer(name: str, split: Split) -> Result:
    x = pd.concat([split.train, split.test]).drop(columns=["y", *IDENTIFIERS], errors="ignore")
    x.columns = pd.Index(f"x{at}" for at in range(x.shape[1]))
    categorical = list(x.select_dtypes(exclude="number"))
    for column in categorical:
        x[column] = x[column].astype("string").fillna("NA").astype("category")
        if name == "scikit-learn" and x[column].nunique() > 255:
            x[column] = x[column].cat.codes
    train, test = x[: len(split.train)], x[len(split.train) :]
    y, classes = split.train["y"], None
    if split.classification:
        y, classes = pd.factorize(y, sort=True)

    model = PEERS[name](split.classification, categorical)
    began = time.perf_counter()
    model.fit(train, y)
    seconds = time.perf_counter() - began
    predicted = model.predict_proba(test) if split.classification else model.predict(test)
    result = {"error": split.error(pd.DataFrame(predicted, columns=classes)), "seconds": seconds}
    if name == "CatBoost":
        result["leaves"] = int(model.get_tree_leaf_counts().sum())
    return result


def saved(name: str, split: Split, is_fresh: bool) -> Result:
    file = split.folder / f"boosting-{name}.json"
    since = TREEFORGE.stat().st_mtime if name == "Treeforge" else 0
    if is_fresh or not file.exists() or file.stat().st_mtime < since:
        file.write_text(json.dumps(ours(split) if name == "Treeforge" else peer(name, split)))
    result: Result = json.loads(file.read_text())
    return result


def run(assets: Path, use: Use, names: list[str] | None, splits: int, is_fresh: bool) -> None:
    contenders = ["Treeforge", *PEERS]
    means: dict[str, dict[str, Result]] = {}
    for table in tables(assets, use):
        if names and table.name not in names:
            continue
        own = [table.split(seed) for seed in range(splits)]
        means[table.name] = {}
        for name in contenders:
            results = [saved(name, split, is_fresh) for split in own]
            mean = {key: statistics.mean(each[key] for each in results) for key in results[0]}
            means[table.name][name] = mean
    if not means:
        return

    others = [name for name in contenders if name != "CatBoost"]
    ratios = {
        table: [own[name]["error"] / own["CatBoost"]["error"] for name in others]
        for table, own in means.items()
    }
    ratios["Geometric mean"] = [geometric_mean(each) for each in zip(*ratios.values(), strict=True)]
    rows = [[table, *(f"{ratio:.3f}" for ratio in own)] for table, own in ratios.items()]
    print_table(["Table", *others], rows, f"Held-out error over CatBoost's: the {use} tables")

    pair = ["Treeforge", "CatBoost"]
    costs = {
        table: [own[name][key] for key in ("seconds", "leaves") for name in pair]
        for table, own in means.items()
    }
    costs["Total"] = [sum(each) for each in zip(*costs.values(), strict=True)]
    rows = [
        [table, f"{a:.2f}", f"{b:.2f}", f"{c:,.0f}", f"{d:,.0f}"]
        for table, (a, b, c, d) in costs.items()
    ]
    header = [f"{name}, {unit}" for unit in ("seconds", "leaves") for name in pair]
    print_table(["Table", *header], rows, f"Time and size: the {use} tables")
