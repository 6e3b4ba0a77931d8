"""The scikit-learn objects of other libraries, each as the file that its library saves."""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from treeforge._json import Document
from treeforge._labels import label
from treeforge._support import check_unchanged

#: Each library's classes, with a subclass before its base.
CLASSES = {
    "xgboost": "XGBClassifier XGBRanker XGBModel",
    "lightgbm": "LGBMClassifier LGBMModel",
    "catboost": "CatBoostClassifier CatBoostRegressor CatBoostRanker",
}


def library_of(estimator: Any) -> str | None:
    """Raises `TypeError` for a subclass that predicts in its own way."""
    for library, names in CLASSES.items():
        # An object of a library's class cannot exist until that has been imported.
        for base in [getattr(sys.modules.get(library), name, None) for name in names.split()]:
            if base is not None and isinstance(estimator, base):
                check_unchanged(estimator, base, "predict predict_proba decision_function")
                return library
    return None


def describe(estimator: Any, library: str) -> Document:
    if library == "catboost":
        return _catboost(estimator)
    check_is_fitted(estimator)
    document = _xgboost(estimator) if library == "xgboost" else _lightgbm(estimator)
    if is_classifier(estimator):
        document["classes"] = [[str(name) for name in estimator.classes_]] * document["n_outputs"]
    return document


def _saved(estimator: Any, **options: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        estimator.save_model(str(path), **options)
        return path.read_text(encoding="utf-8")


def _xgboost(estimator: Any) -> Document:
    shape = json.loads(estimator.get_booster().save_config())["learner"]["learner_model_param"]
    return {
        "estimator": "XGBModel",
        "n_features": int(shape["num_feature"]),
        "n_outputs": int(shape.get("num_target", 1)),
        "feature_names": estimator.get_booster().feature_names,
        "missing": [] if estimator.missing is None else [str(float(estimator.missing))],
        "saved": _saved(estimator),
    }


def _lightgbm(estimator: Any) -> Document:
    if estimator.get_params().get("pred_early_stop"):
        raise TypeError(f"{type(estimator).__name__} is not supported with pred_early_stop")
    names = estimator.feature_name_
    has_names = names != [f"Column_{at}" for at in range(len(names))]
    return {
        "estimator": "LGBMModel",
        "n_features": len(names),
        "n_outputs": 1,
        "feature_names": names if has_names else None,
        "saved": estimator.booster_.model_to_string(),
    }


def _catboost(estimator: Any) -> Document:
    if not estimator.is_fitted():
        raise NotFittedError(f"This {type(estimator).__name__} is not fitted yet")
    names = estimator.feature_names_
    has_names = names != [str(at) for at in range(len(names))]
    document = {
        "estimator": "CatBoost",
        "n_features": len(names),
        "n_outputs": np.size(estimator.get_scale_and_bias()[1]),
        "feature_names": names if has_names else None,
        "saved": _saved(estimator, format="json"),
    }
    if not hasattr(estimator, "predict_proba"):
        return document
    if estimator.get_all_params().get("loss_function") in ("MultiLogloss", "MultiCrossEntropy"):
        count = len(estimator.classes_)
        return document | {"n_outputs": count, "classes": [["0", "1"]] * count}
    return document | {"n_outputs": 1, "classes": [[str(name) for name in estimator.classes_]]}


def sample_categories(estimator: Any, sample: Any) -> dict[int, list[str]]:
    """The categories that a library's file leaves in doubt, by the sample's category columns."""
    dtypes = list(sample.dtypes) if hasattr(sample, "iloc") else []
    own = {at: list(dtype.categories) for at, dtype in enumerate(dtypes) if dtype == "category"}
    library = library_of(estimator)
    if library == "lightgbm":
        # The file lists each such column's categories, but not which columns they are.
        saved = estimator.booster_.pandas_categorical or []
        own = dict(zip(own, saved, strict=True)) if len(own) == len(saved) else {}
    elif library == "xgboost":
        # Releases before 3.4 damage these names. The importer checks them against what is left.
        own = {at: names for at, names in own.items() if not all(str(x).isascii() for x in names)}
    else:
        own = {}
    return {at: [label(name) for name in names] for at, names in own.items()}
