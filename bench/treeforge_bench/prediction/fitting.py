"""Fits each case's model in its own library, and makes the rows that it is timed on."""

import json
import pickle
import shutil
import warnings
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
import treelite
import xgboost
from sklearn import ensemble, tree

from ..common import DATA_SETS, friedman
from .cases import N_ROWS, Case

CHECKED_ROWS_OF_LARGE = 2_048
N_IDENTIFIERS = 5_000
CATEGORICAL_NODE = 2

warnings.filterwarnings("ignore", message=".*saved before XGBoost 1.6")


def prepare(case: Case, assets: Path) -> None:
    """Writes the model, the rows, the library's outputs for them, and the model's shape."""
    random = np.random.default_rng(0)
    if case.options:
        x, y, categorical, rows = _table(case, assets, random)
        _fit(case, x, y, categorical)
    else:
        shutil.copyfile(assets / "models" / case.data, case.model_file)
        rows = _rows_among_thresholds(load(case), random)
    rows = np.unique(rows.astype(np.float64 if case.library == "LightGBM" else np.float32), axis=0)
    rows = random.permutation(rows)[:N_ROWS]
    assert len(rows) == N_ROWS, f"{case.name} has only {len(rows)} distinct rows"
    np.save(case.folder / "rows.npy", rows)
    checked = rows[:CHECKED_ROWS_OF_LARGE] if case.is_large else rows
    expected = predict(case, load(case), checked).reshape(len(checked), -1)
    np.save(case.folder / "expected.npy", expected)
    model = as_treelite(case)
    types = np.concatenate(
        [model.get_tree_accessor(k).get_field("node_type") for k in range(model.num_tree)]
    )
    categorical_splits = int((types == CATEGORICAL_NODE).sum())
    shape = {"trees": model.num_tree, "nodes": len(types), "categorical": categorical_splits}
    (case.folder / "shape.json").write_text(json.dumps(shape))


def load(case: Case) -> Any:
    if case.library == "XGBoost":
        return xgboost.Booster({"nthread": 1}, model_file=case.model_file)
    if case.library == "LightGBM":
        return lightgbm.Booster(model_file=case.model_file)
    return pickle.loads(case.model_file.read_bytes())


def predict(case: Case, model: Any, rows: np.ndarray) -> np.ndarray:
    """The case's output, by the library's fastest public call."""
    if case.library == "XGBoost":
        return model.inplace_predict(rows, validate_features=False)
    if case.library == "LightGBM":
        return model.predict(rows, num_threads=1)
    return model.predict_proba(rows) if case.output == "probabilities" else model.predict(rows)


def as_treelite(case: Case) -> treelite.Model:
    model = load(case)
    if case.library == "XGBoost":
        return treelite.frontend.from_xgboost(model)
    if case.library == "LightGBM":
        return treelite.frontend.from_lightgbm(model)
    return treelite.sklearn.import_model(_as_forest(model) if case.is_tree else model)


def _as_forest(single: Any) -> Any:
    """Treelite takes a scikit-learn tree only as a forest of one."""
    classifies = hasattr(single, "classes_")
    forest = (ensemble.RandomForestClassifier if classifies else ensemble.RandomForestRegressor)(1)
    forest.estimators_ = [single]
    for name in ["n_features_in_", "n_outputs_"] + classifies * ["classes_", "n_classes_"]:
        setattr(forest, name, getattr(single, name))
    return forest


def _fit(case: Case, x: np.ndarray, y: np.ndarray, categorical: list[int]) -> None:
    kind = "Regressor" if case.output == "value" else "Classifier"
    options = {"random_state": 0, **case.options}
    if case.library == "XGBoost":
        if categorical:
            types = ["c" if column in categorical else "q" for column in range(x.shape[1])]
            options |= {"enable_categorical": True, "feature_types": types}
        model = getattr(xgboost, f"XGB{kind}")(base_score=0.5, **options).fit(x, y)
        model.get_booster().save_model(case.model_file)
    elif case.library == "LightGBM":
        model = getattr(lightgbm, f"LGBM{kind}")(verbose=-1, n_jobs=1, **options)
        model.fit(x, y, categorical_feature=categorical).booster_.save_model(case.model_file)
    else:
        module, name = (tree, "DecisionTree") if case.is_tree else (ensemble, "RandomForest")
        model = getattr(module, name + kind)(**options).fit(x, y)
        case.model_file.write_bytes(pickle.dumps(model))


def _table(
    case: Case, assets: Path, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, list[int], np.ndarray]:
    """Training inputs and targets, the categorical columns, and rows to time on."""
    if case.data == "friedman":
        return *friedman(case.training_rows), [], friedman(N_ROWS, seed=1)[0]
    if case.data == "identifiers":
        n = case.training_rows
        numbers, y = friedman(n + N_ROWS, features=8)
        # Squaring makes some categories common and most of them rare.
        codes = (N_IDENTIFIERS * random.random((len(y), 4)) ** 2).astype(int)
        y += 2 * random.standard_normal((4, N_IDENTIFIERS))[np.arange(4), codes].sum(axis=1)
        x = np.column_stack([codes, numbers])
        return x[:n], y[:n], [0, 1, 2, 3], x[n:]
    if case.data == "wide":
        x = random.standard_normal((10_000 + N_ROWS, 300))
        y = np.tanh(x[:10_000]) @ random.standard_normal(300)
        x[random.random(x.shape) < 0.1] = np.nan
        return x[:10_000], y, [], x[10_000:]
    data = DATA_SETS[case.data]
    table = data.read(assets)
    y = table.pop(data.target).to_numpy()
    text = [name for name in table if not pd.api.types.is_numeric_dtype(table[name])]
    for name in text:
        table[name] = table[name].astype("category").cat.codes.replace(-1, np.nan)
    x = table.to_numpy(dtype=np.float64)
    targets = y if case.output == "value" else np.unique(y, return_inverse=True)[1]
    return x, targets, [list(table).index(name) for name in text], _blend(x, random)


def _blend(x: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """More distinct rows than a data set has: real rows, with a tenth of the cells redrawn."""
    shape = (4 * N_ROWS, x.shape[1])
    own, other = random.integers(len(x), size=(shape[0], 1)), random.integers(len(x), size=shape)
    return np.take_along_axis(x, np.where(random.random(shape) < 0.1, other, own), axis=0)


def _rows_among_thresholds(booster: Any, random: np.random.Generator) -> np.ndarray:
    """Rows for a model that comes without data: each feature is spread as its thresholds are."""
    nodes = booster.trees_to_dataframe()
    if isinstance(booster, xgboost.Booster):
        names, splits = booster.feature_names or [], nodes.groupby("Feature")["Split"]
    else:
        names, splits = booster.feature_name(), nodes.groupby("split_feature")["threshold"]
    columns = []
    for name in names:
        tests = list(splits.get_group(name)) if name in splits.groups else [0.0]
        if any(isinstance(test, str) for test in tests):
            codes = [float(code) for test in tests for code in str(test).split("||")]
            columns.append(random.choice(codes, 2 * N_ROWS))
        else:
            ends = np.unique([*tests, min(tests) - 1, max(tests) + 1])
            columns.append(np.quantile(ends, random.random(2 * N_ROWS)))
    return np.column_stack(columns)
