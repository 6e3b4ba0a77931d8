"""The table with which `treeforge verify` checks an export: some rows, and their predictions."""

import csv
import io
from typing import Any

import joblib
import numpy as np
from scipy.sparse import issparse

from treeforge._arrays import members
from treeforge._json import Document
from treeforge._labels import is_gap, label

#: Most values of a scaled column lie this near to zero.
SCALED = 3.0
#: Fewer values say nothing of their column.
FEWEST_VALUES = 3


def table(
    estimator: Any, document: Document, sample: Any, names: list[str], named: dict[int, list[str]]
) -> bytes:
    """The sample and its predictions as CSV. `named` has the names of some columns' codes."""
    # Threads add a forest's trees in any order, which moves the last bits.
    with joblib.parallel_config(backend="sequential"):
        expected = _predictions(estimator, document, sample)
    while not expected.keys().isdisjoint(names):
        expected = {f"{name}_": column for name, column in expected.items()}

    columns = _columns(sample)
    has_own_trees = "trees" in document
    if has_own_trees:
        is_categorical = document.get("is_categorical", [False] * len(names))
    else:
        is_categorical = [column.dtype.kind not in "iuf" for column in columns]
    numeric = {at: _floats(column) for at, column in enumerate(columns) if not is_categorical[at]}
    if has_own_trees and document["estimator"] != "IsolationForest":
        _check_scale(estimator, numeric, names)
    cells = []
    for at, column in enumerate(columns):
        if at in named:
            cells.append(_category_cells(_decoded(_floats(column), named[at], names[at])))
        else:
            cells.append(numeric[at].tolist() if at in numeric else _category_cells(column))

    text = io.StringIO()
    # Quotes keep the spaces at the ends of a name.
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow([*names, *expected])
    writer.writerows(zip(*cells, *expected.values(), strict=True))
    return text.getvalue().encode()


def layout(sample: Any, count: int) -> Document:
    """What holds the sample, and the type of each of its `count` columns as NumPy sees it."""
    if hasattr(sample, "iloc"):
        container, dtypes = "frame", list(sample.dtypes)
    elif hasattr(sample, "columns"):
        container, dtypes = "frame", [column.dtype for column in _columns(sample)]
    else:
        container = "sparse" if issparse(sample) else "array"
        dtypes = [getattr(sample, "dtype", None)] * count
    if len(dtypes) != count:
        raise ValueError(f"the sample has {len(dtypes)} columns, but {count} were fitted")
    is_number = [isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes]
    names = [str(dtype) if own else "object" for dtype, own in zip(dtypes, is_number, strict=True)]
    return {"container": container, "dtypes": names}


def _predictions(estimator: Any, document: Document, sample: Any) -> dict[str, list[Any]]:
    """A column for each target, then one for each of their classes' probabilities."""
    count = document["n_outputs"]
    targets = [""] if count == 1 else [f"_{k}" for k in range(count)]
    predicted = estimator.predict(sample).reshape(-1, count).T
    columns = {f"expected{name}": y.tolist() for name, y in zip(targets, predicted, strict=True)}
    if "classes" not in document:
        return columns
    for target, own, chances in zip(
        targets, document["classes"], _chances(estimator, sample, count), strict=True
    ):
        labels = document["declared"]["classes"] or own
        names = dict(zip(own, labels, strict=True))
        # XGBoost gives the labels of several targets as floats.
        predicted = [str(y) if str(y) in names else label(y) for y in columns[f"expected{target}"]]
        columns[f"expected{target}"] = [names[y] for y in predicted]
        for name, column in zip(labels, chances.T, strict=True):
            columns[f"expected_p{target}_{name}"] = column.tolist()
    return columns


def _chances(estimator: Any, sample: Any, count: int) -> list[Any]:
    """For each of `count` targets, a column for each class."""
    if not hasattr(estimator, "predict_proba"):
        anomaly = -estimator.score_samples(sample)
        return [np.column_stack([1 - anomaly, anomaly])]
    chances = estimator.predict_proba(sample)
    if count == 1 or isinstance(chances, list):
        return [chances] if count == 1 else chances
    return [np.column_stack([1 - second, second]) for second in chances.T]


def _columns(sample: Any) -> list[Any]:
    if hasattr(sample, "column_names"):
        return [_cells(sample[name]) for name in sample.column_names]
    if hasattr(sample, "columns"):
        return [_cells(sample[name]) for name in sample.columns]
    if issparse(sample):
        return list(sample.toarray().T)
    return list(np.asarray(sample, dtype=None if hasattr(sample, "dtype") else object).T)


def _cells(column: Any) -> Any:
    """NumPy would give the times of a polars or an Arrow column in UTC, without their zone."""
    if getattr(getattr(column, "dtype", None), "time_zone", None):
        return np.array(column.to_list())
    if getattr(getattr(column, "type", None), "tz", None):
        return np.array(column.to_pylist())
    return np.asarray(column)


def _floats(column: Any) -> Any:
    if column.dtype == object:
        return np.array([np.nan if is_gap(value) else float(value) for value in column])
    return column.astype(np.float64)


def _decoded(codes: Any, names: list[str], column: str) -> list[str | None]:
    if not np.isin(codes[~np.isnan(codes)], range(len(names))).all():
        raise ValueError(f"the sample's {column!r} holds a code that categories does not name")
    return [None if np.isnan(code) else names[int(code)] for code in codes]


def _category_cells(values: Any) -> list[Any]:
    names = [None if is_gap(value) else label(value) for value in values]
    # A float is written without quotes, as nan. That text is a gap unless it names a category.
    gap = next(mark for mark in (np.nan, "<NA>", "#N/A", "?") if str(mark) not in names)
    return [gap if name is None else name for name in names]


def _check_scale(estimator: Any, numeric: dict[int, Any], names: list[str]) -> None:
    """Refuse raw rows for an estimator that was fitted on scaled ones, as a pipeline's last step is.

    The estimator gives such rows wrong answers, and the exported model would agree with it.
    """
    splits = [pair for pair in _thresholds(estimator) if pair[0] in numeric]
    if not splits or any(abs(np.median(thresholds)) > SCALED for _, thresholds in splits):
        return
    for at, thresholds in splits:
        values = numeric[at][~np.isnan(numeric[at])]
        if len(values) < FEWEST_VALUES:
            continue
        middle = np.median(values)
        beyond = max(np.mean(values < thresholds.min()), np.mean(values > thresholds.max()))
        if abs(middle) > SCALED and beyond > 0.95:
            raise ValueError(
                f"the sample is not on the scale of the estimator's training rows: its "
                f"{names[at]!r} lies around {middle:.4g}, but the trees split that between "
                f"{thresholds.min():.4g} and {thresholds.max():.4g}. The last step of a pipeline "
                "cannot take the pipeline's columns; export the whole pipeline"
            )


def _thresholds(estimator: Any) -> list[tuple[int, Any]]:
    """The finite thresholds of each column that the first few trees split as a number."""
    if hasattr(estimator, "_predictors"):
        nodes = np.concatenate([stage[0].nodes for stage in estimator._predictors[:20]])
        nodes = nodes[(nodes["is_leaf"] == 0) & (nodes["is_categorical"] == 0)]
        order = np.arange(estimator.n_features_in_)
        if estimator.is_categorical_ is not None:
            order = np.argsort(~estimator.is_categorical_, kind="stable")
        features, thresholds = order[nodes["feature_idx"]], nodes["num_threshold"]
    else:
        trees = [member.tree_ for member in members(estimator)[:20]]
        features = np.concatenate([tree.feature for tree in trees])
        thresholds = np.concatenate([tree.threshold for tree in trees])
    features = np.where(np.isfinite(thresholds), features, -1)
    return [(at, thresholds[features == at]) for at in np.unique(features[features >= 0]).tolist()]
