"""The trainer, as scikit-learn estimators.

Each parameter is a field of one of the dataclasses below, named as its option of `treeforge train`.
`None` leaves the choice to the trainer.
"""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from treeforge import _native, _table
from treeforge._frames import Column, Frame, Rows, Texts, as_frame, is_sparse
from treeforge._labels import label, option_text
from treeforge._model import Model

if TYPE_CHECKING:
    from typing import Self

Columns = str | Sequence[str | int] | None
#: The parameters that are not options of the trainer.
NOT_OPTIONS = ("features", "ignore", "categorical", "date_order", "positive", "threads")


@dataclass(kw_only=True, repr=False, eq=False)
class Estimator(BaseEstimator):
    _classifies: ClassVar[bool]

    criterion: str | None = None
    max_depth: int | None = None
    min_samples_split: int | float | None = None
    min_samples_leaf: int | float | None = None
    max_features: int | float | Literal["sqrt", "log2", "all"] | None = None
    max_leaf_nodes: int | None = None
    monotonic: Mapping[Any, str | int] | Sequence[int] | None = None
    precision: Literal["f32", "f64"] | None = None
    prune: Literal["cv", "cv-1se", "reduced-error", "none"] | None = None
    folds: int | None = None
    time_ordered: bool = False
    seed: int = 0
    max_inputs: int | None = None
    max_bytes: int | None = None
    input: Literal["f32", "f64", "i32", "i16"] | None = None
    scale: float | str | None = None
    missing: bool | None = None
    output_type: Literal["f32", "f64", "i32", "i16"] | None = None
    output_scale: float | None = None
    features: Columns = None
    ignore: Columns = None
    categorical: Columns = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    threads: int | None = None

    def fit(
        self,
        X: Rows,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        validation: tuple[Any, ...] | None = None,
    ) -> "Self":
        """Fit `model_`, as `treeforge train` would on the same table.

        Cross-validation keeps the rows of each of `groups` in one fold. `validation` is `(X, y)` or
        `(X, y, sample_weight)`: the rows by which to prune one tree, or to stop boosting.
        """
        frame = _dense_frame(X)
        for count, what in ((frame.rows, "sample"), (frame.width, "feature")):
            if count == 0:
                shape = f"(shape={(frame.rows, frame.width)})"
                raise ValueError(f"X has 0 {what}(s) {shape} while a minimum of 1 is required.")
        names = _table.column_names(frame)
        reading = self._reading(frame, names)
        table, classes = self._labelled(frame, reading, y, sample_weight)
        reading.positive = self._positive(classes)
        table.add_groups(groups)
        held_out = None
        if validation is not None:
            if not isinstance(validation, tuple | list) or len(validation) not in (2, 3):
                raise TypeError("`validation` must be (X, y) or (X, y, sample_weight)")
            rows = self._like_training(_dense_frame(validation[0]), frame.names, frame.width)
            held_out, _ = self._labelled(rows, reading, *validation[1:])

        given = self._options().items()
        options = [(key, _value(key, own, names)) for key, own in given if own is not None]
        options = [(key, value) for key, value in options if value != []]
        outcome = _native.fit(table, held_out, reading, options, self.threads)
        for note in outcome["warnings"]:
            warnings.warn(note, stacklevel=2)

        orders = [np.array(indices) for indices in outcome["classes"]]
        labels = [own[np.argsort(order)] for own, order in zip(classes, orders, strict=True)]
        self.model_ = Model(outcome["model"], labels)
        self.notes_ = outcome["warnings"] + outcome["notes"]
        self.n_features_in_ = frame.width
        self._names = frame.names
        if frame.names:
            self.feature_names_in_ = np.array(frame.names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        if classes:
            self.classes_: Any = classes[0] if len(classes) == 1 else classes
            self._class_orders = orders
        return self

    def _options(self) -> dict[str, Any]:
        parameters = self.get_params(deep=False)
        return {name: value for name, value in parameters.items() if name not in NOT_OPTIONS}

    def _positive(self, classes: list[NDArray[Any]]) -> str | None:
        return None

    def _reading(self, frame: Frame, names: list[str]) -> _table.Reading:
        features, ignore, categorical = (
            _table.find_columns(option, getattr(self, option), names)
            for option in ("features", "ignore", "categorical")
        )
        categorical += [names[at] for at in frame.categorical]
        return _table.Reading(self._classifies, features, ignore, categorical, self.date_order)

    def _labelled(
        self, frame: Frame, reading: _table.Reading, y: Any, weights: Any = None
    ) -> tuple[_table.Table, list[NDArray[Any]]]:
        """The table, and each target's classes."""
        if y is None:
            name = type(self).__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None")
        values = _table.targets(y.toarray() if is_sparse(y) else y, not self._classifies)
        columns: list[Column] = []
        classes = []
        for column in values.T:
            if self._classifies:
                labels, codes = _classes(column)
                classes.append(labels)
                column = Texts(codes.astype(np.int32), [label(own) for own in labels])
            columns.append(column)
        table = _table.Table(frame, reading.unused(_table.column_names(frame)))
        table.add_targets(y, columns)
        table.add_weights(weights)
        return table, classes

    def _like_training(self, frame: Frame, names: tuple[str, ...] | None, width: int) -> Frame:
        """Columns go by name if both tables have names, and otherwise by position."""
        if frame.names and names:
            return frame
        if frame.width != width:
            raise ValueError(
                f"X has {frame.width} features, but {type(self).__name__} is expecting {width} "
                "features as input"
            )
        return replace(frame, names=names)

    def _rows(self, X: Rows) -> Frame:
        check_is_fitted(self)
        return self._like_training(_dense_frame(X), self._names, self.n_features_in_)

    def predict(self, X: Rows) -> NDArray[Any]:
        """Each row's value or class, with a column for each target or quantile if several."""
        rows = self._rows(X)
        return self.model_.predict(rows, threads=self.threads)

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """For each column of X, its share of the impurity that the splits remove."""
        check_is_fitted(self)
        shares = np.zeros(self.n_features_in_)
        shares[self._columns()] = self.model_.importances
        return shares

    def _columns(self) -> list[Any]:
        """The position in X of each of the model's features."""
        return self.model_._reader(self._names or self.n_features_in_).columns

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.target_tags.multi_output = True
        return tags


def _classes(column: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The labels in order, and each row's position among them."""
    if column.dtype == object and all(isinstance(own, str) for own in set(column)):
        # NumPy would sort every row, a pair of Python objects at a time.
        places = {own: at for at, own in enumerate(sorted(set(column)))}
        return np.array(list(places), object), np.fromiter(map(places.get, column), np.int32)
    check_classification_targets(column)
    return np.unique(column, return_inverse=True)


def _value(option: str, value: Any, names: list[str]) -> Any:
    """An option's value in the command line's text: one, a list, or pairs."""
    if option == "monotonic":
        ways = value.items() if isinstance(value, Mapping) else enumerate(value)
        return [(_table.find_column(option, at, names), label(way)) for at, way in ways if way != 0]
    if isinstance(value, Mapping):
        return [(label(key), option_text(own)) for key, own in value.items()]
    if isinstance(value, range) and value.step == 1:
        value = (value.start, value.stop)
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [option_text(item) for item in value]
    return option_text(value)


def _dense_frame(X: Rows) -> Frame:
    """As in scikit-learn's trees, what a sparse matrix leaves out is zero."""
    return as_frame(X.toarray() if is_sparse(X) else X)


class Regressor(RegressorMixin, Estimator):
    _classifies = False

    def predict_interval(self, X: Rows, level: float) -> tuple[NDArray[Any], NDArray[Any]]:
        """The lower and the upper ends between which this share of the truths should fall."""
        rows = self._rows(X)
        return self.model_.predict_interval(rows, level, threads=self.threads)


@dataclass(kw_only=True, repr=False, eq=False)
class Classifier(ClassifierMixin, Estimator):
    _classifies = True

    class_weight: Literal["balanced"] | Mapping[Any, float] | None = None
    threshold: float | None = None
    positive: Any = None

    def _positive(self, classes: list[NDArray[Any]]) -> str | None:
        """By default `classes_[1]` where it matters, though the command would put "9" before "10"."""
        if self.positive is not None:
            return label(self.positive)
        matters = self.threshold is not None or self.monotonic is not None
        seconds = {label(own[1]) if len(own) == 2 else None for own in classes}
        return seconds.pop() if matters and len(seconds) == 1 else None

    def predict_proba(self, X: Rows) -> Any:
        """A column for each of `classes_`; for several targets, a list of such arrays."""
        rows = self._rows(X)
        chances, orders = self.model_.predict_proba(rows, threads=self.threads), self._class_orders
        if len(orders) > 1:
            return [own[:, order] for own, order in zip(chances, orders, strict=True)]
        return chances if (np.diff(orders[0]) > 0).all() else chances[:, orders[0]]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


@dataclass(kw_only=True, repr=False, eq=False)
class Cart(Estimator):
    min_impurity_decrease: float | None = None
    ccp_alpha: float | None = None
    shrinkage: float | None = None
    extra_trees: bool = False


@dataclass(kw_only=True, repr=False, eq=False)
class Forest(Cart):
    trees: int = 100
    tree_range: range | tuple[int, int] | None = None
    bootstrap: bool | None = None


@dataclass(kw_only=True, repr=False, eq=False)
class Boosted(Estimator):
    trees: int | None = None
    learning_rate: float | None = None
    subsample: float | None = None
    l2: float | None = None
    max_bins: int | None = None

    def _options(self) -> dict[str, Any]:
        return super()._options() | {"boost": True}


@dataclass(kw_only=True, repr=False, eq=False)
class TreeRegressor(Regressor, Cart):
    """One regression tree, whose size and shrinkage are chosen by cross-validation."""


@dataclass(kw_only=True, repr=False, eq=False)
class TreeClassifier(Classifier, Cart):
    """One classification tree, whose size and shrinkage are chosen by cross-validation."""


@dataclass(kw_only=True, repr=False, eq=False)
class ForestRegressor(Regressor, Forest):
    """A random forest for numbers, whose way of splitting is chosen on held-out rows."""


@dataclass(kw_only=True, repr=False, eq=False)
class ForestClassifier(Classifier, Forest):
    """A random forest for classes, whose way of splitting is chosen on held-out rows."""


@dataclass(kw_only=True, repr=False, eq=False)
class BoostedRegressor(Regressor, Boosted):
    """Gradient-boosted trees for numbers, whose shape and rounds are chosen on held-out rows."""

    quantiles: Sequence[float] | None = None


@dataclass(kw_only=True, repr=False, eq=False)
class BoostedClassifier(Classifier, Boosted):
    """Gradient-boosted trees for classes, whose shape and rounds are chosen on held-out rows."""


# Pickles then name each class as users do, and outlive any move of this file.
for kind in (*Regressor.__subclasses__(), *Classifier.__subclasses__()):
    kind.__module__ = "treeforge"
