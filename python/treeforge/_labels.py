"""The text by which a table names a category."""

from typing import Any

import numpy as np


def label(value: Any) -> str:
    """A category's name. Encoders turn a column of integers with gaps into floats."""
    return str(value).removesuffix(".0") if isinstance(value, float | np.floating) else str(value)


def is_nan(value: Any) -> bool:
    return isinstance(value, float | np.floating) and bool(np.isnan(value))
