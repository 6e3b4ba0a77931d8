"""A model, and all that can be asked of it."""

import itertools
import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from treeforge import _native, _table
from treeforge._frames import NUMBERS, Rows, as_frame
from treeforge._labels import class_labels, option_text

#: How many sets of columns a model remembers having matched to its features.
MOST_READERS = 16


class Model:
    """A tree, a forest or boosted trees, from `treeforge.load` or an estimator's `model_`.

    It never changes, so threads can share it, and it pickles. Its methods take a NumPy array, a
    pandas or polars frame, a list of rows or a dict of columns. A large batch is shared among
    `threads`: by default `OMP_NUM_THREADS`, or else one for each core.
    """

    __module__ = "treeforge"

    def __init__(
        self,
        native: _native.Model,
        labels: list[NDArray[Any]] | None = None,
        library: Path | None = None,
    ) -> None:
        if not isinstance(native, _native.Model):
            raise TypeError("a Model comes from treeforge.load, or from an estimator's model_")
        self._native = native
        self._predictor = _native.Predictor(native, library)
        self._is_compiled = library is not None
        self._labels = labels or [class_labels(names) for _, names in native.targets if names]
        self._readers: dict[int | tuple[str, ...], _native.Reader] = {}
        self._targets = _axis(len(native.targets))
        self._scores = _axis(native.n_scores)
        self._are_indices = all(
            own.dtype == np.intp and (own == np.arange(len(own))).all() for own in self._labels
        )
        self._n_classes = sum(map(len, self._labels))

    @property
    def features(self) -> list[str]:
        """The names of the inputs, in the order that an array must have."""
        return self._native.features

    @property
    def categories(self) -> dict[str, list[str]]:
        """For each feature that has them, the names of its categories in the order of their codes."""
        pairs = zip(self.features, self._native.categories(), strict=True)
        return {feature: names for feature, names in pairs if names}

    @property
    def targets(self) -> list[str]:
        """The names of what is predicted."""
        return [name for name, _ in self._native.targets]

    @property
    def classes(self) -> Any:
        """The labels in the order of their probabilities, or a list of those for several targets.

        It is `None` for a regression.
        """
        labels = [own.copy() for own in self._labels]
        return labels[0] if len(labels) == 1 else labels or None

    @property
    def n_trees(self) -> int:
        return self._native.n_trees

    @property
    def importances(self) -> NDArray[np.float64]:
        """Each feature's share of the impurity that the splits remove."""
        return np.array(self._native.importances())

    @property
    def expected(self) -> Any:
        """The mean raw score, to which `contributions` add; an array if there are several."""
        means = self._predictor.expected()
        return np.array(means) if self._scores else means[0]

    @property
    def is_compiled(self) -> bool:
        return self._is_compiled

    def predict(self, X: Rows, *, threads: int | None = None) -> NDArray[Any]:
        """Each row's value or class, with a column for each target if there are several."""
        rows, source = self._input(X)
        if not self._labels:
            values = np.empty((rows, *self._targets))
            self._predictor.outputs(source, values, threads)
            return values
        indices = np.empty((rows, *self._targets), np.uintp)
        self._predictor.classes(source, indices, threads)
        signed = indices.view(np.intp)
        if self._are_indices:
            return signed
        if not self._targets:
            return self._labels[0].take(signed)
        return np.column_stack([own[at] for own, at in zip(self._labels, signed.T, strict=True)])

    def predict_proba(self, X: Rows, *, threads: int | None = None) -> Any:
        """A column for each of `classes`; for several targets, a list of such arrays."""
        if not self._labels:
            raise AttributeError("a regression model has no probabilities; use predict")
        rows, source = self._input(X)
        chances = np.empty((rows, self._n_classes))
        self._predictor.outputs(source, chances, threads)
        if not self._targets:
            return chances
        return np.hsplit(chances, list(itertools.accumulate(map(len, self._labels[:-1]))))

    def predict_raw(self, X: Rows, *, threads: int | None = None) -> NDArray[np.float64]:
        """The sum of the trees, before the link function; a column for each if there are several."""
        rows, source = self._input(X)
        scores = np.empty((rows, *self._scores))
        self._predictor.raw_scores(source, scores, threads)
        return scores

    def predict_interval(
        self, X: Rows, level: float, *, threads: int | None = None
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The lower and the upper ends between which this share of the truths should fall."""
        # A model that has no intervals is refused before any work.
        self._native.intervals(np.empty(0), level)
        values = self.predict(X, threads=threads)
        lower, upper = self._native.intervals(values, level)
        return lower.reshape(values.shape), upper.reshape(values.shape)

    def conformalize(
        self,
        X: Rows,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
    ) -> "Model":
        """The same model, with intervals from its errors on rows that it was not trained on."""
        frame = as_frame(X)
        names, reader = _table.column_names(frame), self._reader(frame.names or frame.width)
        used = [names[at] for at in reader.columns if at is not None]
        table = _table.Table(frame, set(names) - set(used))
        for feature, categories in enumerate(self._native.categories()):
            if categories and reader.takes_numbers(feature):
                table.name_codes(reader.columns[feature], categories)
        table.add_targets(y, list(_table.targets(y, are_numbers=True).T))
        table.add_weights(sample_weight)
        table.add_groups(groups)
        model = Model(_native.conformalize(self._native, table, [] if frame.names else used))
        # Its predictions have not changed, so compiled code still serves.
        model._predictor, model._is_compiled = self._predictor, self._is_compiled
        return model

    def contributions(self, X: Rows, *, threads: int | None = None) -> NDArray[np.float64]:
        """What each feature adds to `expected` to give the raw score, by exact TreeSHAP.

        The shape is (rows, features), or (rows, scores, features) if there are several scores.
        """
        rows, source = self._input(X)
        shares = np.empty((rows, *self._scores, len(self.features)))
        self._predictor.contributions(source, shares, threads)
        return shares

    def _input(self, X: Rows) -> tuple[int, tuple[_native.Reader, Any]]:
        if type(X) is np.ndarray and X.ndim == 2 and X.dtype in NUMBERS and X.flags.aligned:
            rows, width = X.shape
            return rows, (self._readers.get(width) or self._reader(width), X)
        frame = as_frame(X)
        header = frame.names or frame.width
        reader = self._readers.get(header) or self._reader(header)
        if frame.matrix is not None:
            return frame.rows, (reader, frame.matrix)
        needed = set(reader.columns)
        columns = [frame.column(at) if at in needed else None for at in range(frame.width)]
        return frame.rows, (reader, columns)

    def _reader(self, header: int | tuple[str, ...]) -> _native.Reader:
        if len(self._readers) >= MOST_READERS:
            self._readers.clear()
        return self._readers.setdefault(header, self._native.reader(header))

    def compile(self) -> "Model":
        """The same model, predicting by generated C that the system's compiler builds.

        The library is for this processor, and is kept in the user's cache folder, or in
        `TREEFORGE_CACHE`. `CC` chooses the compiler. Raises `RuntimeError` if there is none.
        """
        from treeforge._compile import library

        if self._is_compiled:
            return self
        source = self._native.library_source()
        path = library(source)
        try:
            return Model(self._native, self._labels, path)
        except OSError:
            # The cache's file was damaged or removed.
            return Model(self._native, self._labels, library(source, rebuild=True))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model in Treeforge's format. An old file is replaced only by a complete one."""
        self._native.save(path)

    def source(self, lang: Literal["rust", "c"], *, name: str = "model", **options: Any) -> str:
        """A Rust module, or one C header whose symbols start with `name`.

        The options are those of `treeforge compile`, such as `layout="compact"`.
        """
        given = [(key, option_text(value)) for key, value in options.items() if value is not None]
        return self._native.source(lang, name, given)

    def inspect(self) -> str:
        """What `treeforge inspect` says of the model."""
        return self._native.describe()

    def show(
        self,
        format: Literal["text", "dot", "svg"] = "text",
        *,
        tree: int = 0,
        max_depth: int | None = None,
    ) -> str:
        """One of the trees, drawn as deep as stays legible unless `max_depth` says otherwise."""
        return self._native.draw(format, tree, max_depth)

    def _repr_svg_(self) -> str | None:
        return self.show("svg") if self.n_trees else None

    def __repr__(self) -> str:
        compiled = ", compiled" * self._is_compiled
        return f"<treeforge.Model of {', '.join(self.targets)}: {self._native.size()}{compiled}>"

    def __getstate__(self) -> dict[str, Any]:
        """A library suits one processor, so it is left behind, to be built or found again."""
        contents = self._native.to_json()
        return {"file": contents, "labels": self._labels, "is_compiled": self._is_compiled}

    def __setstate__(self, state: dict[str, Any]) -> None:
        model = Model(_native.Model.read(state["file"], [])[0], state["labels"])
        try:
            model = model.compile() if state["is_compiled"] else model
        except (OSError, RuntimeError) as error:
            warnings.warn(f"the model will predict uncompiled: {error}", stacklevel=2)
        vars(self).update(vars(model))


def _axis(length: int) -> tuple[int, ...]:
    """As in scikit-learn, results have no axis for a single target or score."""
    return () if length == 1 else (length,)


def merge(parts: Iterable[Model]) -> Model:
    """One forest from parts that were fitted with `tree_range`, as `treeforge merge` joins them."""
    models = list(parts)
    if not all(isinstance(model, Model) for model in models):
        raise TypeError("merge takes models, such as each estimator's model_")
    return Model(_native.merge([model._native for model in models]), models[0]._labels)
