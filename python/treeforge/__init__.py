"""Export fitted scikit-learn trees and ensembles for Treeforge."""

import json
import os
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from treeforge._arrays import describe

__all__ = ["export"]


def export(
    estimator: Any,
    path: str | os.PathLike[str],
    *,
    feature_names: Iterable[str] | None = None,
    target_names: Iterable[str] | None = None,
) -> None:
    """Write a fitted estimator to `path`, as a file that every part of Treeforge reads.

    `feature_names` defaults to the columns of the data frame that was fitted. `target_names`
    names each output.

    Raises `TypeError` for an estimator that is not supported, `NotFittedError` for one that is
    not fitted, and `ValueError` for names that do not fit it.
    """
    document = describe(estimator)
    if feature_names is None:
        feature_names = getattr(estimator, "feature_names_in_", None)
    if feature_names is not None:
        document["feature_names"] = _names("feature", feature_names, document["n_features"])
    if target_names is not None:
        document["target_names"] = _names("target", target_names, document["n_outputs"])
    _replace(Path(path), json.dumps(document, separators=(",", ":"), allow_nan=False) + "\n")


def _names(what: str, given: Iterable[str], count: int) -> list[str]:
    names = [given] if isinstance(given, str) else [str(name) for name in given]
    if len(names) != count or len(set(names)) != count:
        raise ValueError(f"{what}_names needs {count} distinct names, one for each {what}")
    return names


def _replace(path: Path, text: str) -> None:
    """Write `text` so that a failure leaves any old file whole."""
    if path.exists() and not path.is_file():
        path.write_text(text, encoding="ascii")  # A pipe or device cannot be replaced.
        return
    path = path.resolve()
    draft = path.with_name(f".treeforge-{uuid.uuid4().hex}")
    try:
        draft.write_text(text, encoding="ascii")
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
