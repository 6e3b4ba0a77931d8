"""Export fitted scikit-learn trees, ensembles and pipelines for Treeforge."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from treeforge import _boosters, _files, _json, _native, _sample
from treeforge._estimators import Estimator
from treeforge._labels import label
from treeforge._model import Model
from treeforge._wrappers import describe, own_model, predictor


def export(
    estimator: Any,
    path: str | os.PathLike[str],
    *,
    feature_names: Iterable[str] | None = None,
    target_names: Iterable[str] | None = None,
    categories: Mapping[str, Iterable[Any]] | None = None,
    classes: Iterable[Any] | None = None,
    missing_value: float | None = None,
    sample: Any = None,
) -> Path | None:
    """Write a fitted estimator to `path`, as a file that every part of Treeforge reads.

    `feature_names` defaults to the columns of the data frame that was fitted. `target_names`
    names each output. `categories` names the codes 0, 1, 2 and so on of columns that were encoded
    before fitting, and `classes` renames the classes. `missing_value` is a number that the exported
    model takes as NaN.

    `sample` is some rows as the estimator takes them. Nothing is written unless the model gives the
    estimator's answers for them. They are saved, with those answers, as a table for `treeforge
    verify`, whose path is returned: `model.sample.csv` for `model.json`. Their types also tell
    whether a pipeline computes in float32.

    Raises `TypeError` for an estimator that is not supported, `NotFittedError` for one that is
    not fitted, `ValueError` for arguments that do not fit it or a model that differs from it, and
    `FileExistsError` if the table would replace a file that this function did not write.
    """
    document, rows = _document(
        estimator, sample, feature_names, target_names, categories, classes, missing_value
    )
    model = Path(path)
    digest = _files.recorded_digest(model) if rows is None else hashlib.sha256(rows).hexdigest()
    head = {key: document[key] for key in ("format", "version")} | {_files.DIGEST: digest}
    if rows is None:
        _native.write_file(model, _json.encode(head | document))
        return None
    table, checked = _files.sample_path(model, rows), _checked(head | document, rows)

    def model_then_table() -> Iterator[bytes]:
        """Neither file is replaced until both have been written."""
        yield checked
        _native.write_file(table, [rows])

    _native.write_file(model, model_then_table())
    return table


def contents(estimator: Any, sample: Any) -> bytes:
    """The file that `export` would write or, for one of Treeforge's estimators, its model's."""
    if isinstance(own := predictor(estimator), Estimator):
        return own_model(own)._native.to_json()
    return _checked(*_document(estimator, sample))


def _checked(document: _json.Document, rows: bytes | None) -> bytes:
    file = b"".join(_json.encode(document))
    if rows is not None:
        _native.verify(file, rows)
    return file


def _document(
    estimator: Any,
    sample: Any,
    feature_names: Iterable[str] | None = None,
    target_names: Iterable[str] | None = None,
    categories: Mapping[str, Iterable[Any]] | None = None,
    classes: Iterable[Any] | None = None,
    missing_value: float | None = None,
) -> tuple[_json.Document, bytes | None]:
    """The export, and the sample's table if there is a sample."""
    estimator = predictor(estimator)
    if isinstance(estimator, Estimator):
        raise TypeError(f"a {type(estimator).__name__} needs no export; call its model_.save(path)")
    if isinstance(estimator, Model):
        raise TypeError("a Model needs no export; call its save(path)")
    document = describe(estimator)
    if feature_names is not None:
        document["feature_names"] = _names("feature", feature_names, document["n_features"])
    if target_names is not None:
        document["target_names"] = _names("target", target_names, document["n_outputs"])
    columns = document.get("feature_names") or [f"f{k}" for k in range(document["n_features"])]
    named = _named_codes(document, columns, categories or {})
    told = _boosters.sample_categories(estimator, sample) | named
    if sample is not None:
        document |= _sample.layout(sample, document["n_features"])
    document["declared"] = {
        "categories": [{"column": columns[at], "names": names} for at, names in told.items()],
        "classes": None if classes is None else _class_names(document, classes),
        "missing_values": [] if missing_value is None else [str(float(missing_value))],
    }
    if sample is None:
        return document, None
    return document, _sample.table(estimator, document, sample, columns, named)


def _names(what: str, given: Iterable[str], count: int) -> list[str]:
    names = [given] if isinstance(given, str) else [str(name) for name in given]
    if len(names) != count or len(set(names)) != count:
        raise ValueError(f"{what}_names needs {count} distinct names, one for each {what}")
    return names


def _distinct(argument: str, given: Iterable[Any]) -> list[str]:
    names = [] if isinstance(given, str) else [label(name) for name in given]
    if not names or len(set(names)) != len(names):
        raise ValueError(f"{argument} needs a list of distinct names")
    return names


def _class_names(document: _json.Document, given: Iterable[Any]) -> list[str]:
    names = _distinct("classes", given)
    if {len(labels) for labels in document.get("classes", [])} != {len(names)}:
        raise ValueError("classes needs a classifier, and a name for each of its classes_")
    return names


def _named_codes(
    document: _json.Document, columns: list[str], given: Mapping[str, Iterable[Any]]
) -> dict[int, list[str]]:
    """The names of the codes of each column in `categories`, by the column's position."""
    encoded = [at for at, is_so in enumerate(document.get("is_categorical", [])) if is_so]
    seen = dict(zip(encoded, document.get("categories", []), strict=True))
    named = {}
    for column, labels in given.items():
        if column not in columns:
            raise ValueError(f"categories: there is no feature {column!r} among {columns}")
        at, names = columns.index(column), _distinct(f"categories[{column!r}]", labels)
        codes = {None, *map(str, range(min(len(names), 256)))}
        if not codes.issuperset(seen.get(at, [])):
            raise ValueError(f"categories[{column!r}] does not name the codes {seen[at]}")
        named[at] = names
    return named
