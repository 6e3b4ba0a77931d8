"""Copy the state of pipelines and of the estimators that wrap others."""

from collections.abc import Callable
from typing import Any

import numpy as np
import sklearn
from sklearn import calibration, compose, model_selection, multioutput, pipeline, preprocessing
from sklearn.model_selection._search import BaseSearchCV
from sklearn.utils.validation import check_is_fitted

from treeforge import _arrays, _boosters, _steps
from treeforge._estimators import Classifier, Estimator
from treeforge._json import Document
from treeforge._model import Model
from treeforge._support import METHODS, check_state, check_unchanged

#: What a wrapper has in common with the estimator within it.
INHERITED = ("n_features", "feature_names", "n_outputs", "classes")
INVERSES = {np.exp: "exp", np.expm1: "expm1"}


def predictor(estimator: Any) -> Any:
    """The estimator that a search or a frozen estimator predicts with."""
    estimator = _steps.unfrozen(estimator)
    if not isinstance(estimator, BaseSearchCV):
        return estimator
    check_unchanged(estimator, BaseSearchCV, METHODS)
    check_is_fitted(estimator)
    if not hasattr(estimator, "best_estimator_"):
        raise TypeError(f"{type(estimator).__name__} is not supported without refit")
    return predictor(estimator.best_estimator_)


def describe(estimator: Any) -> Document:
    """What the importer needs of any supported estimator."""
    estimator = predictor(estimator)
    if isinstance(estimator, Estimator):
        document = _own(estimator)
    elif library := _boosters.library_of(estimator):
        document = _boosters.describe(estimator, library)
    elif base := next((base for base in COPIERS if isinstance(estimator, base)), None):
        check_unchanged(estimator, base, METHODS)
        check_state(estimator, base)
        document = {"estimator": base.__name__} | COPIERS[base](estimator)
    else:
        document = _arrays.describe(estimator) | _inputs(estimator)
    head = {"format": "treeforge-scikit-learn", "version": 2}
    return head | {"library_version": sklearn.__version__} | document


def own_model(estimator: Estimator) -> Model:
    check_is_fitted(estimator)
    check_unchanged(estimator, Classifier if estimator._classifies else Estimator, METHODS)
    return estimator.model_


def _own(estimator: Estimator) -> Document:
    """One of Treeforge's estimators, within a pipeline or a wrapper."""
    model = own_model(estimator)
    file = model._native.to_json().decode()
    document = {"estimator": "Treeforge", "n_outputs": len(model.targets), "saved": file}
    if model._labels:
        classes = estimator.classes_ if len(model._labels) > 1 else [estimator.classes_]
        if not all(map(np.array_equal, classes, model._labels)):
            raise TypeError(
                "its model's classes are not in the order of classes_; leave out `positive`, and "
                "give labels that are numbers as numbers"
            )
        document["classes"] = [[str(name) for name in own] for own in classes]
    return document | _inputs(estimator) | {"columns": estimator._columns()}


def _inputs(estimator: Any) -> Document:
    names = getattr(estimator, "feature_names_in_", None)
    return {
        "n_features": int(estimator.n_features_in_),
        "feature_names": None if names is None else [str(name) for name in names],
    }


def _inherited(inner: Document) -> Document:
    return {key: inner[key] for key in INHERITED if key in inner}


def _around(estimator: Any) -> Document:
    inner = describe(estimator)
    return _inherited(inner) | {"inner": inner}


def _pipeline(owner: Any) -> Document:
    *transformers, (name, last) = owner.steps
    steps = [_steps.step(*named) for named in transformers]
    try:
        document = _around(last) | {"steps": steps}
    except TypeError as error:
        raise TypeError(f"step {name!r}: {error}") from None
    first = next((own for _, own in transformers if hasattr(own, "n_features_in_")), None)
    return document if first is None else document | _inputs(first)


def _response(estimator: Any, methods: list[str]) -> str:
    return next(method for method in methods if hasattr(estimator, method))


def _decision(owner: Any, inner: Any, positive: Any, threshold: Any) -> Document:
    given = owner.response_method
    response = _response(
        inner, ["predict_proba", "decision_function"] if given == "auto" else [given]
    )
    if isinstance(threshold, str):
        threshold = 0.5 if response == "predict_proba" else 0.0
    document = _around(inner) | _steps.threshold(threshold)
    last = document
    while "inner" in last:
        last = last["inner"]
    # These estimators give float64 even if their model computes in float32.
    document["threshold_is_plain"] &= last["estimator"] != "Treeforge"
    return document | {
        "response": response,
        "positive": 1 if positive is None else list(inner.classes_).index(positive),
    }


def _fixed_threshold(owner: Any) -> Document:
    inner = getattr(owner, "estimator_", owner.estimator)
    check_is_fitted(inner)
    return _decision(owner, inner, owner.pos_label, owner.threshold)


def _tuned_threshold(owner: Any) -> Document:
    check_is_fitted(owner, "estimator_")
    positive = owner._curve_scorer._get_pos_label()
    return _decision(owner, owner.estimator_, positive, owner.best_threshold_)


def _calibrator(method: str, fitted: Any) -> Document:
    if method == "isotonic":
        return {"x": fitted.X_thresholds_, "y": fitted.y_thresholds_}
    if method == "sigmoid":
        return {"a": float(fitted.a_), "b": float(fitted.b_)}
    if method == "temperature":
        return {"beta": float(fitted.beta_)}
    raise TypeError(f"CalibratedClassifierCV is not supported with the method {method!r}")


def _calibrated(owner: Any) -> Document:
    check_is_fitted(owner)
    members = []
    for member in owner.calibrated_classifiers_:
        if len(member.estimator.classes_) != len(owner.classes_):
            raise TypeError("CalibratedClassifierCV is not supported when a fold lacks a class")
        members.append(
            {
                "response": _response(member.estimator, ["decision_function", "predict_proba"]),
                "method": member.method,
                "calibrators": [_calibrator(member.method, own) for own in member.calibrators],
                "inner": describe(member.estimator),
            }
        )
    # The members may have been fitted on the classes' positions.
    classes = [[str(name) for name in owner.classes_]]
    return _inherited(members[0]["inner"]) | {"classes": classes, "members": members}


def _transformed_target(owner: Any) -> Document:
    check_is_fitted(owner)
    transformer = owner.transformer_
    if type(transformer) is preprocessing.StandardScaler:
        inverse = {"inverse": "StandardScaler"} | _steps.standard_scaler(transformer)
    elif type(transformer) is preprocessing.FunctionTransformer and not transformer.inv_kw_args:
        function = transformer.inverse_func
        if function is not None and function not in INVERSES:
            raise TypeError(
                "TransformedTargetRegressor is not supported with the inverse_func "
                f"{getattr(function, '__name__', function)}, only with np.exp or np.expm1"
            )
        inverse = {"inverse": INVERSES.get(function, "identity")}
    else:
        name = type(transformer).__name__
        raise TypeError(f"TransformedTargetRegressor is not supported with this {name}")
    return _around(owner.regressor_) | inverse


def _multi_output(owner: Any) -> Document:
    check_is_fitted(owner)
    inners = [describe(member) for member in owner.estimators_]
    document = _inherited(inners[0]) | {"n_outputs": len(inners)}
    if "classes" in document:
        document["classes"] = [inner["classes"][0] for inner in inners]
    return document | {"members": [{"inner": inner} for inner in inners]}


COPIERS: dict[type, Callable[[Any], Document]] = {
    pipeline.Pipeline: _pipeline,
    calibration.CalibratedClassifierCV: _calibrated,
    compose.TransformedTargetRegressor: _transformed_target,
    multioutput.MultiOutputRegressor: _multi_output,
    multioutput.MultiOutputClassifier: _multi_output,
}
if hasattr(model_selection, "FixedThresholdClassifier"):  # From scikit-learn 1.5.
    COPIERS[model_selection.FixedThresholdClassifier] = _fixed_threshold
    COPIERS[model_selection.TunedThresholdClassifierCV] = _tuned_threshold
