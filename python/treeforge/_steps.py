"""Copy the state of a pipeline's transformers. What it means is decided by the Rust importer."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn import compose, feature_selection, impute, pipeline, preprocessing
from sklearn.utils._set_output import _get_output_config
from sklearn.utils.validation import check_is_fitted

from treeforge._json import Document
from treeforge._labels import is_nan
from treeforge._support import check_state, check_unchanged

#: The greatest whole number that every smaller one stays apart from as a float.
GREATEST_EXACT = 2**53


def step(name: str, transformer: Any) -> Document:
    """Raises `TypeError`, with the step's name, if it cannot be folded into trees."""
    try:
        return {"name": name} | _state(unfrozen(transformer))
    except TypeError as error:
        raise TypeError(f"step {name!r}: {error}") from None


def unfrozen(estimator: Any) -> Any:
    kind = type(estimator)
    is_frozen = kind.__name__ == "FrozenEstimator" and kind.__module__.startswith("sklearn.")
    return unfrozen(estimator.estimator) if is_frozen else estimator


def threshold(number: Any) -> Document:
    """NumPy compares an array with a plain Python number in the array's own type, and before
    release 2 with any scalar."""
    is_plain = np.result_type(np.empty(1, np.float32), number) == np.float32
    return {"threshold": str(float(number)), "threshold_is_plain": bool(is_plain)}


def _state(transformer: Any) -> Document:
    if transformer is None or (isinstance(transformer, str) and transformer == "passthrough"):
        return {"kind": "passthrough"}
    base = next((base for base in COPIERS if isinstance(transformer, base)), None)
    if base is None:
        raise TypeError(
            f"{type(transformer).__name__} is not supported: it cannot be folded into the trees "
            "exactly"
        )
    check_unchanged(transformer, base, "transform _transform _hstack")
    if base is not feature_selection.SelectorMixin:
        check_state(transformer, base)
    if base is pipeline.Pipeline:
        return {"kind": "Pipeline", "steps": [step(*named) for named in transformer.steps]}
    if base not in STATELESS:
        check_is_fitted(transformer)
    return {
        "kind": base.__name__,
        "n_features": getattr(transformer, "n_features_in_", None),
        "gives_frame": _get_output_config("transform", transformer)["dense"] != "default",
    } | COPIERS[base](transformer)


def _value(value: Any) -> Any:
    """A category or a fill value as JSON, which has no NaN."""
    plain = value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value
    if type(plain).__name__ == "NAType" or is_nan(plain):
        return {"number": "nan"}
    if isinstance(plain, float):
        return plain if math.isfinite(plain) else {"number": str(plain)}
    is_exact = isinstance(plain, int) and abs(plain) <= GREATEST_EXACT
    if isinstance(value, np.timedelta64 | np.datetime64) or not (
        is_exact or isinstance(plain, str | None)
    ):
        raise TypeError(f"the value {value!r} is neither text nor a number that a float holds")
    return plain


def _dtype(dtype: Any) -> str | None:
    if dtype is None:
        return None
    return np.dtype(dtype).name if np.dtype(dtype).kind in "biuf" else "object"


def standard_scaler(scaler: Any) -> Document:
    return {"centre": scaler.mean_ if scaler.with_mean else None, "scale": scaler.scale_}


def _robust_scaler(scaler: Any) -> Document:
    kept = scaler.center_
    return {
        "centre": scaler.center_,
        "scale": scaler.scale_,
        "fitted_dtype": None if kept is None else _dtype(kept.dtype),
    }


def _max_abs_scaler(scaler: Any) -> Document:
    return {
        "scale": scaler.scale_,
        "clip": [-1, 1] if getattr(scaler, "clip", False) else None,
        "fitted_dtype": _dtype(scaler.scale_.dtype),
    }


def _min_max_scaler(scaler: Any) -> Document:
    return {
        "scale": scaler.scale_,
        "min": scaler.min_,
        "clip": np.array(scaler.feature_range, dtype=float) if scaler.clip else None,
        "fitted_dtype": _dtype(scaler.data_min_.dtype),
    }


def _discretizer(bins: Any) -> Document:
    return {"edges": iter(bins.bin_edges_), "encode": bins.encode, "dtype": _dtype(bins.dtype)}


def _missing_values(imputer: Any) -> list[Any]:
    mark = imputer.missing_values
    return [None] if type(mark).__name__ == "NAType" else [_value(mark)]


def _indicator(indicator: Any) -> Document:
    return {
        "missing_values": _missing_values(indicator),
        "features": indicator.features_,
        "sparse": None if indicator.sparse == "auto" else bool(indicator.sparse),
    }


def _imputer(imputer: Any) -> Document:
    # Before 1.8, the constant strategy kept an empty column whatever `keep_empty_features` said.
    keeps_empty = imputer.keep_empty_features or (
        imputer.strategy == "constant" and not hasattr(imputer, "_fill_dtype")
    )
    return {
        "strategy": imputer.strategy if isinstance(imputer.strategy, str) else "function",
        "missing_values": _missing_values(imputer),
        "statistics": [_value(fill) for fill in imputer.statistics_],
        "keep_empty_features": bool(keeps_empty),
        "fitted_dtype": _dtype(imputer._fit_dtype),
        "fill_dtype": _dtype(getattr(imputer, "_fill_dtype", None)),
        "indicator": _indicator(imputer.indicator_) if imputer.add_indicator else None,
    }


def _encoded_columns(encoder: Any, **each: Any) -> Any:
    """Each column's categories, with its entry in each of the other lists."""
    if getattr(encoder, "_infrequent_enabled", False):
        each["groups"] = encoder._default_to_infrequent_mappings
    columns = []
    for at, values in enumerate(encoder.categories_):
        categories = [_value(value) for value in values]
        if None in categories and {"number": "nan"} in categories:
            raise TypeError(
                f"its column {at} held both None and NaN, which it tells apart and a table "
                "cannot; fit it with only one of them"
            )
        columns.append({"categories": categories} | {key: own[at] for key, own in each.items()})
    return iter(columns)


def _one_hot_encoder(encoder: Any) -> Document:
    dropped = encoder._drop_idx_after_grouping
    if dropped is None:
        dropped = [None] * len(encoder.categories_)
    dropped = [None if at is None else int(at) for at in dropped]
    return {
        "columns": _encoded_columns(encoder, dropped=dropped),
        "handle_unknown": encoder.handle_unknown,
        "sparse": bool(encoder.sparse_output),
        "dtype": _dtype(encoder.dtype),
    }


def _ordinal_encoder(encoder: Any) -> Document:
    missing = [encoder._missing_indices.get(at) for at in range(len(encoder.categories_))]
    return {
        "columns": _encoded_columns(encoder, missing_index=missing),
        "unknown_value": None if encoder.unknown_value is None else str(encoder.unknown_value),
        "encoded_missing_value": str(encoder.encoded_missing_value),
        "dtype": _dtype(encoder.dtype),
    }


def _target_encoder(encoder: Any) -> Document:
    means, all_ = np.atleast_1d(encoder.target_mean_), encoder.encodings_
    each = [np.concatenate(all_[at : at + len(means)]) for at in range(0, len(all_), len(means))]
    return {"columns": _encoded_columns(encoder, encodings=each), "target_mean": means}


def _function(transformer: Any) -> Document:
    if transformer.func is not None:
        name = getattr(transformer.func, "__name__", "its function")
        raise TypeError(
            f"FunctionTransformer is not supported: {name} cannot be folded into the trees "
            "exactly. If it keeps the order of each column, trees do as well without it"
        )
    return {"validate": bool(transformer.validate)}


def _branch(owner: Any, name: str, transformer: Any) -> Document:
    weight = (owner.transformer_weights or {}).get(name)
    if weight is not None and type(weight) not in (int, float):
        raise TypeError(f"the weight of {name!r} must be a plain Python number")
    return step(name, transformer) | {"weight": weight}


def _is_dropped(transformer: Any) -> bool:
    return isinstance(transformer, str) and transformer == "drop"


def _column_transformer(owner: Any) -> Document:
    selections = owner._transformer_to_input_indices
    branches = [
        _branch(owner, name, transformer) | {"selected": np.array(selections[name])}
        for name, transformer, _ in owner.transformers_
        if not _is_dropped(transformer) and len(selections[name])
    ]
    return {"branches": branches, "sparse": bool(owner.sparse_output_)}


def _union(owner: Any) -> Document:
    kept = [named for named in owner.transformer_list if not _is_dropped(named[1])]
    return {"branches": [_branch(owner, *named) for named in kept]}


COPIERS: dict[type, Callable[[Any], Document]] = {
    pipeline.Pipeline: dict,
    pipeline.FeatureUnion: _union,
    compose.ColumnTransformer: _column_transformer,
    feature_selection.SelectorMixin: lambda selector: {
        "kind": "selector",
        "support": selector.get_support(indices=True),
    },
    impute.SimpleImputer: _imputer,
    impute.MissingIndicator: _indicator,
    preprocessing.FunctionTransformer: _function,
    preprocessing.StandardScaler: standard_scaler,
    preprocessing.RobustScaler: _robust_scaler,
    preprocessing.MaxAbsScaler: _max_abs_scaler,
    preprocessing.MinMaxScaler: _min_max_scaler,
    preprocessing.Binarizer: lambda binarizer: threshold(binarizer.threshold),
    preprocessing.KBinsDiscretizer: _discretizer,
    preprocessing.OneHotEncoder: _one_hot_encoder,
    preprocessing.OrdinalEncoder: _ordinal_encoder,
    preprocessing.TargetEncoder: _target_encoder,
}
STATELESS = (pipeline.FeatureUnion, preprocessing.FunctionTransformer, preprocessing.Binarizer)
