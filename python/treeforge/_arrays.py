"""Copy an estimator's arrays into plain lists. What they mean is decided by the Rust importer."""

import math
from typing import Any

import numpy as np
import sklearn
from sklearn import ensemble, tree
from sklearn.utils.validation import check_is_fitted

Document = dict[str, Any]

# A subclass comes before its base.
SUPPORTED = (
    tree.ExtraTreeRegressor,
    tree.ExtraTreeClassifier,
    tree.DecisionTreeRegressor,
    tree.DecisionTreeClassifier,
    ensemble.RandomForestRegressor,
    ensemble.RandomForestClassifier,
    ensemble.ExtraTreesRegressor,
    ensemble.ExtraTreesClassifier,
    ensemble.GradientBoostingRegressor,
    ensemble.GradientBoostingClassifier,
    ensemble.HistGradientBoostingRegressor,
    ensemble.HistGradientBoostingClassifier,
)

TREE_ARRAYS = (
    "children_left",
    "children_right",
    "feature",
    "threshold",
    "missing_go_to_left",
    "value",
    "n_node_samples",
    "weighted_n_node_samples",
    "impurity",
)

HISTOGRAM_ARRAYS = (
    "is_leaf",
    "left",
    "right",
    "feature_idx",
    "num_threshold",
    "missing_go_to_left",
    "is_categorical",
    "bitset_idx",
    "value",
    "count",
    "gain",
)


def describe(estimator: Any) -> Document:
    """Everything that the importer needs, except the names of features and targets."""
    name = _supported_name(estimator)
    check_is_fitted(estimator)
    document = {
        "format": "treeforge-scikit-learn",
        "version": 1,
        "library_version": sklearn.__version__,
        "estimator": name,
        "parameters": _parameters(estimator),
        "n_features": int(estimator.n_features_in_),
        "n_outputs": int(getattr(estimator, "n_outputs_", 1)),
    }
    if name.endswith("Classifier"):
        classes = estimator.classes_ if document["n_outputs"] > 1 else [estimator.classes_]
        document["classes"] = [[str(label) for label in labels] for labels in classes]
    if name.startswith("HistGradientBoosting"):
        return document | _histogram_boosting(estimator)
    if name.startswith("GradientBoosting"):
        return document | _gradient_boosting(estimator)
    members = getattr(estimator, "estimators_", [estimator])
    return document | {"trees": [_tree(member) for member in members]}


def _supported_name(estimator: Any) -> str:
    kind = type(estimator)
    base = next((base for base in SUPPORTED if isinstance(estimator, base)), None)
    if base is None:
        raise TypeError(f"{kind.__name__} is not supported: {_advice(estimator)}")
    for method in ("predict", "predict_proba", "decision_function"):
        if getattr(kind, method, None) is not getattr(base, method, None):
            raise TypeError(f"{kind.__name__} is not supported: it has its own {method}")
    return str(base.__name__)


def _advice(estimator: Any) -> str:
    if type(estimator).__module__.split(".")[0] in ("xgboost", "lightgbm"):
        return "Treeforge reads the file that its booster's save_model writes"
    if hasattr(estimator, "best_estimator_"):
        return "export its best_estimator_"
    if hasattr(estimator, "steps"):
        return "export its last step, and give that model transformed inputs"
    return "export takes " + ", ".join(base.__name__ for base in SUPPORTED)


def _parameters(estimator: Any) -> Document:
    given = estimator.get_params(deep=False).items()
    plain = {key: value.item() if isinstance(value, np.generic) else value for key, value in given}
    return {
        key: value
        for key, value in plain.items()
        if isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))
    }


def _tree(estimator: Any) -> Document:
    return {name: _flat(getattr(estimator.tree_, name)) for name in TREE_ARRAYS}


def _gradient_boosting(estimator: Any) -> Document:
    any_row = np.zeros((1, estimator.n_features_in_), dtype=np.float32)
    return {
        "loss": _name(estimator.loss),
        "learning_rate": float(estimator.learning_rate),
        "init": _name(estimator.init_),
        "init_strategy": getattr(estimator.init_, "strategy", None),
        "baseline": _flat(estimator._raw_predict_init(any_row)),
        "trees": [_tree(member) for member in estimator.estimators_.ravel()],
    }


def _histogram_boosting(estimator: Any) -> Document:
    document = {
        "loss": _name(estimator.loss),
        "baseline": _flat(estimator._baseline_prediction),
        "trees": [
            {name: _flat(predictor.nodes[name]) for name in HISTOGRAM_ARRAYS}
            | {"raw_left_cat_bitsets": _flat(predictor.raw_left_cat_bitsets)}
            for stage in estimator._predictors
            for predictor in stage
        ],
    }
    if estimator.is_categorical_ is None:
        return document
    encoder = estimator._preprocessor.named_transformers_["encoder"]
    return document | {
        "is_categorical": _flat(estimator.is_categorical_),
        "categories": [
            # The encoder lists NaN last, but gives it no code.
            [_category(label) for label in labels if not _is_nan(label)]
            for labels in encoder.categories_
        ],
    }


def _is_nan(label: Any) -> bool:
    return isinstance(label, float | np.floating) and math.isnan(label)


def _category(label: Any) -> str:
    """A category's name. The encoder turns a column of integers with gaps into floats."""
    return str(label).removesuffix(".0") if isinstance(label, float | np.floating) else str(label)


def _name(option: Any) -> str:
    return option if isinstance(option, str) else type(option).__name__


def _flat(array: Any) -> list[Any]:
    """The array as one list, with strings for the floats that JSON cannot hold."""
    numbers = np.ravel(array)
    flat: list[Any] = numbers.tolist()
    for index in np.flatnonzero(~np.isfinite(numbers)):
        flat[index] = str(flat[index])
    return flat
