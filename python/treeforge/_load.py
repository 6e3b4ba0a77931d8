"""A model from a file, or from another library's object."""

import json
import os
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from treeforge import _native
from treeforge._frames import is_a
from treeforge._labels import label, option_text
from treeforge._model import Model


def load(
    source: str | os.PathLike[str] | bytes | Any,
    *,
    categories: Mapping[str, Iterable[Any]] | None = None,
    codes: str | Iterable[str] = (),
    classes: Iterable[Any] | None = None,
    missing_value: float | Iterable[float] = (),
    threshold: float | None = None,
    all_trees: bool | None = None,
    sample: Any = None,
) -> Model:
    """Read any file that `treeforge import` reads, by its path or as bytes, or a fitted estimator,
    pipeline or booster.

    The options are those of `import`, and say what the source cannot. `sample` is for an estimator,
    as in `export`: some rows on which the model must give the estimator's answers.

    Raises `OSError` for a file that cannot be read, `ValueError` for one that is damaged or cannot
    be reproduced exactly, and `TypeError` for an object that is not supported.
    """
    options = [("categories", f"{at}={_list(names)}") for at, names in (categories or {}).items()]
    options += [("codes", column) for column in ([codes] if isinstance(codes, str) else codes)]
    gaps = missing_value if isinstance(missing_value, Iterable) else [missing_value]
    options += [("missing_value", str(gap)) for gap in gaps]
    others = {"threshold": threshold, "all_trees": all_trees}
    options += [(name, option_text(value)) for name, value in others.items() if value is not None]
    if classes is not None:
        options.append(("classes", _list(classes)))

    file, labels = _file(source), source._labels if isinstance(source, Model) else None
    if file is None:
        from treeforge._export import contents

        file, labels = contents(source, sample), _labels(source)
    elif sample is not None:
        raise TypeError("`sample` is for an estimator; check a file with `treeforge verify`")
    native, notes = _native.Model.read(file, options)
    for note in notes:
        warnings.warn(note, stacklevel=2)
    counts = [len(names) for _, names in native.targets]
    is_labelled = classes is None and labels is not None and list(map(len, labels)) == counts
    return Model(native, labels if is_labelled else None)


def _list(names: Iterable[Any]) -> str:
    return names if isinstance(names, str) else json.dumps([label(name) for name in names])


def _file(source: Any) -> Any:
    """The path or the contents of a source's file, unless it is an estimator."""
    if isinstance(source, str | bytes | os.PathLike):
        return source
    if isinstance(source, bytearray | memoryview):
        return bytes(source)
    if isinstance(source, Model):
        return source._native.to_json()
    if is_a(source, "xgboost", "Booster"):
        return bytes(source.save_raw("ubj"))
    if is_a(source, "lightgbm", "Booster"):
        return source.model_to_string().encode()
    if is_a(source, "onnx", "ModelProto"):
        return source.SerializeToString()
    if not hasattr(source, "fit"):
        raise TypeError(f"load takes a path, bytes or an estimator, not {type(source).__name__}")
    return None


def _labels(estimator: Any) -> list[Any] | None:
    """The estimator's own labels, which a file has only as text."""
    from treeforge._wrappers import predictor

    estimator = predictor(estimator)
    own = getattr(estimator, "model_", None)
    classes = own.classes if isinstance(own, Model) else getattr(estimator, "classes_", None)
    # CatBoost's regressors have an empty list.
    if classes is None or len(classes) == 0:
        return None
    is_several = np.ndim(classes[0]) == 1
    return [np.array(labels) for labels in (classes if is_several else [classes])]
