"""Pick out an estimator's arrays. What they mean is decided by the Rust importer."""

import math
from typing import Any

import numpy as np
from sklearn.ensemble._iforest import _average_path_length
from sklearn.utils.validation import check_is_fitted

from treeforge._json import Document
from treeforge._labels import is_nan, label
from treeforge._support import check_known, supported_name

TREE_ARRAYS = """
    children_left children_right feature threshold missing_go_to_left n_node_samples
    weighted_n_node_samples impurity
"""
TREE_FIELDS = f"""{TREE_ARRAYS}
    max_depth node_count nodes values left_child right_child split_kind left_cat_bitset
"""

HISTOGRAM_ARRAYS = """
    is_leaf left right feature_idx num_threshold missing_go_to_left is_categorical bitset_idx value
    count gain
"""
HISTOGRAM_FIELDS = f"""{HISTOGRAM_ARRAYS}
    nodes raw_left_cat_bitsets binned_left_cat_bitsets depth bin_threshold
"""

ENCODER_STEPS = "encoder categorical numerical remainder"

#: A node with more values than this is written as its nonzero ones, which are few.
WIDEST_IN_FULL = 4


def describe(estimator: Any) -> Document:
    """What the importer needs of an estimator. Its `trees` are made one by one, as they are read."""
    name = supported_name(estimator)
    check_is_fitted(estimator)
    document: Document = {
        "estimator": name,
        "parameters": _parameters(estimator),
        "n_features": int(estimator.n_features_in_),
        "n_outputs": int(getattr(estimator, "n_outputs_", 1)),
    }
    if name.endswith("Classifier"):
        classes = estimator.classes_ if document["n_outputs"] > 1 else [estimator.classes_]
        document["classes"] = [[str(label) for label in labels] for labels in classes]
    if getattr(estimator, "is_categorical_", None) is not None:
        document |= _categories(estimator)
    if name.startswith("HistGradientBoosting"):
        return document | _histogram_boosting(estimator)
    if name.startswith("GradientBoosting"):
        document |= _gradient_boosting(estimator)
    trees = members(estimator)
    for member in trees:
        state = member.tree_.__getstate__()
        check_known(f"The tree of {name}", [*state, *state["nodes"].dtype.names], TREE_FIELDS)
        supported_name(member)
        # Only a forest's own encoder is exported, so its trees cannot bring theirs.
        if member is not estimator and getattr(member, "_preprocessor", None) is not None:
            raise TypeError(f"{name} is not supported: one of its trees has its own categories")
    if name == "IsolationForest":
        return document | _isolation_forest(estimator)
    return document | {"trees": map(_tree, trees)}


def members(estimator: Any) -> list[Any]:
    """The estimators that each hold a `tree_`."""
    found = getattr(estimator, "estimators_", [estimator])
    return list(found.ravel() if isinstance(found, np.ndarray) else found)


def _parameters(estimator: Any) -> Document:
    given = estimator.get_params(deep=False).items()
    plain = {key: value.item() if isinstance(value, np.generic) else value for key, value in given}
    return {
        key: value
        for key, value in plain.items()
        if isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))
    }


def _tree(estimator: Any) -> Document:
    tree = estimator.tree_
    arrays = {name: getattr(tree, name) for name in TREE_ARRAYS.split()}
    nodes = tree.__getstate__()["nodes"]
    if "split_kind" in nodes.dtype.names and (has_set := nodes["split_kind"] > 0).any():
        arrays["split_kind"] = nodes["split_kind"]
        arrays["left_cat_bitset"] = nodes["left_cat_bitset"][has_set]
    values = tree.value.reshape(tree.node_count, -1)
    if values.shape[1] <= WIDEST_IN_FULL or 3 * np.count_nonzero(values) > values.size:
        return arrays | {"value": values}
    owners, positions = np.nonzero(values)
    return arrays | {
        "value": values[owners, positions],
        "value_counts": np.bincount(owners, minlength=tree.node_count),
        "value_positions": positions,
    }


def _isolation_forest(estimator: Any) -> Document:
    takes_some = estimator._max_features != estimator.n_features_in_
    return {
        "classes": [["1", "-1"]],
        "offset": float(estimator.offset_),
        "average_path_length": float(_average_path_length([estimator._max_samples])[0]),
        "trees": (
            {name: getattr(member.tree_, name) for name in TREE_ARRAYS.split()}
            | {
                "features": estimator.estimators_features_[at] if takes_some else None,
                "path_lengths": estimator._decision_path_lengths[at],
                "average_path_lengths": estimator._average_path_length_per_tree[at],
            }
            for at, member in enumerate(estimator.estimators_)
        ),
    }


def _gradient_boosting(estimator: Any) -> Document:
    any_row = np.zeros((1, estimator.n_features_in_), dtype=np.float32)
    return {
        "loss": _name(estimator.loss),
        "learning_rate": float(estimator.learning_rate),
        "init": _name(estimator.init_),
        "init_strategy": getattr(estimator.init_, "strategy", None),
        "baseline": estimator._raw_predict_init(any_row),
    }


def _histogram_boosting(estimator: Any) -> Document:
    predictors = [predictor for stage in estimator._predictors for predictor in stage]
    for predictor in predictors:
        fields = [*vars(predictor), *predictor.nodes.dtype.names]
        check_known(f"The tree of {type(estimator).__name__}", fields, HISTOGRAM_FIELDS)
    return {
        "loss": _name(estimator.loss),
        "baseline": np.asarray(estimator._baseline_prediction),
        "trees": (
            {name: predictor.nodes[name] for name in HISTOGRAM_ARRAYS.split()}
            | {"raw_left_cat_bitsets": predictor.raw_left_cat_bitsets}
            for predictor in predictors
        ),
    }


def _categories(estimator: Any) -> Document:
    steps = estimator._preprocessor.named_transformers_
    check_known(f"The encoder of {type(estimator).__name__}", steps, ENCODER_STEPS)
    encoder = steps.get("encoder") or steps["categorical"]
    names = getattr(estimator, "feature_names_in_", range(estimator.n_features_in_))
    columns = np.asarray(names)[estimator.is_categorical_].tolist()
    return {
        "is_categorical": estimator.is_categorical_,
        "categories": list(map(_column_categories, columns, encoder.categories_)),
    }


def _column_categories(column: str | int, values: Any) -> list[str | None]:
    """The names, in the order of their codes. The encoder gives `None` a code, but not NaN."""
    if values.dtype.kind in "mM":
        raise ValueError(
            f"the categories of column {column!r} are times, which a table can write in many ways; "
            "fit the estimator on their text"
        )
    names = [None if value is None else label(value) for value in values if not is_nan(value)]
    if None in names and len(names) < len(values):
        raise ValueError(
            f"column {column!r} held both None and NaN, which the estimator tells apart and a "
            "table cannot; fit it with only one of them"
        )
    return names


def _name(option: Any) -> str:
    return option if isinstance(option, str) else type(option).__name__
