"""Python's values as the text that a table or the command line would hold, and back."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def label(value: Any) -> str:
    """A category's name. Encoders turn a column of integers with gaps into floats."""
    return str(value).removesuffix(".0") if isinstance(value, float | np.floating) else str(value)


def is_nan(value: Any) -> bool:
    return isinstance(value, float | np.floating) and bool(np.isnan(value))


def is_gap(value: Any) -> bool:
    return value is None or is_nan(value) or type(value).__name__ in ("NAType", "NaTType")


def option_text(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool | np.bool_) else str(value)


def class_labels(names: list[str]) -> NDArray[Any]:
    """Classes as truth values or numbers if that is what they all spell, and otherwise as text."""
    if sorted(name.lower() for name in names) in (["false"], ["true"], ["false", "true"]):
        return np.array([name.lower() == "true" for name in names])
    for kind in (int, float):
        try:
            numbers = [kind(name) for name in names]
        except ValueError:
            continue
        is_exact = all(own in (str(x), label(x)) for x, own in zip(numbers, names, strict=True))
        if is_exact and len(set(numbers)) == len(names) and not any(map(is_nan, numbers)):
            return np.array(numbers)
    return np.array(names, dtype=object)
