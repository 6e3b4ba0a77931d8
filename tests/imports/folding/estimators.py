"""What scikit-learn's objects answer, through their public methods wherever those exist."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import treeforge
from catboost import CatBoostError
from record import Case
from sklearn.base import is_classifier


def exported(path: Path, estimator: Any, x: pd.DataFrame, given: Any = pd.DataFrame) -> Case:
    """`given` turns a table into what the estimator takes."""
    table = treeforge.export(estimator, path, sample=given(x.iloc[:12]))
    assert table is not None
    return Case(path, x, lambda rows: _answers(estimator, given(rows)), refusals=(CatBoostError,))


def _answers(estimator: Any, x: Any) -> list[Any]:
    raw, predicted = _raw(estimator, x), estimator.predict(x)
    if hasattr(estimator, "score_samples"):
        return [raw, -estimator.score_samples(x), predicted]
    if not is_classifier(estimator):
        return [raw, predicted]
    chances = estimator.predict_proba(x)
    each = chances if isinstance(chances, list) else [chances]
    shares_score = raw.shape[1] < sum(own.shape[1] for own in each) or _is_calibrated(estimator)
    linked = [own[:, 1:] if shares_score and own.shape[1] == 2 else own for own in each]
    return [raw, np.hstack(linked), predicted]


def _inner(estimator: Any) -> Any:
    names = ("best_estimator_", "regressor_", "estimator_")
    if type(estimator).__name__ == "FrozenEstimator":
        return estimator.estimator
    if hasattr(estimator, "estimators_"):
        return None
    return next((getattr(estimator, name) for name in names if hasattr(estimator, name)), None)


def _is_calibrated(estimator: Any) -> bool:
    if hasattr(estimator, "calibrated_classifiers_"):
        return True
    inner = estimator[-1] if type(estimator).__name__ == "Pipeline" else _inner(estimator)
    return inner is not None and _is_calibrated(inner)


def _raw(estimator: Any, x: Any, *, second_only: bool = False) -> Any:
    """The sums over the trees, with a row for each row."""
    kind, library = type(estimator).__name__, type(estimator).__module__.split(".")[0]
    if kind == "Pipeline":
        return _raw(estimator[-1], estimator[:-1].transform(x), second_only=second_only)
    if (inner := _inner(estimator)) is not None:
        return _raw(inner, x, second_only=second_only)
    if kind == "CalibratedClassifierCV":
        members = [member.estimator for member in estimator.calibrated_classifiers_]
        return np.hstack([_raw(member, x, second_only=True) for member in members])
    if kind.startswith("MultiOutput"):
        return np.hstack([_raw(member, x) for member in estimator.estimators_])
    if kind == "IsolationForest":
        raw = -_path_lengths(estimator, x)
    elif library == "xgboost":
        raw = estimator.predict(x, output_margin=True)
    elif library == "lightgbm":
        raw = estimator.predict(x, raw_score=True)
    elif library == "catboost":
        raw = estimator.predict(x, prediction_type="RawFormulaVal")
    elif hasattr(estimator, "_raw_predict"):
        raw = estimator.decision_function(x) if is_classifier(estimator) else estimator.predict(x)
    elif is_classifier(estimator):
        raw = estimator.predict_proba(x)
        raw = raw[:, 1] if second_only and raw.shape[1] == 2 else raw
    else:
        raw = estimator.predict(x)
    # A sum here starts from +0, and so is never -0.
    return np.reshape(raw, (x.shape[0], -1)) + 0.0


def _path_lengths(forest: Any, x: Any) -> Any:
    x = x.toarray() if hasattr(x, "toarray") else np.asarray(x)
    total = np.zeros(len(x))
    for at, tree in enumerate(forest.estimators_):
        own = x[:, forest.estimators_features_[at]] if tree.n_features_in_ < x.shape[1] else x
        leaves = tree.apply(own.astype(np.float32))
        depths, rests = forest._decision_path_lengths[at], forest._average_path_length_per_tree[at]
        total += depths[leaves] + rests[leaves] - 1.0
    return total
