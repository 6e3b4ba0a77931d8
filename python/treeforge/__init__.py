"""Train, import and run decision trees, and compile them to dependency-free Rust or C."""

import importlib

from treeforge._native import VERSION

# Even `typing` would slow the command's start.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from treeforge._estimators import (
        BoostedClassifier,
        BoostedRegressor,
        ForestClassifier,
        ForestRegressor,
        TreeClassifier,
        TreeRegressor,
    )
    from treeforge._export import export
    from treeforge._load import load
    from treeforge._model import Model, merge

__version__: str = VERSION
__all__ = [
    "BoostedClassifier",
    "BoostedRegressor",
    "ForestClassifier",
    "ForestRegressor",
    "Model",
    "TreeClassifier",
    "TreeRegressor",
    "export",
    "load",
    "merge",
]

if not TYPE_CHECKING:
    _HOMES = {"Model": "_model", "merge": "_model", "load": "_load", "export": "_export"}

    def __getattr__(name: str) -> object:
        """Imports on first use: the command needs no NumPy, and predicting no scikit-learn."""
        if name not in __all__:
            raise AttributeError(f"module 'treeforge' has no attribute {name!r}")
        try:
            home = importlib.import_module(f"treeforge.{_HOMES.get(name, '_estimators')}")
        except ModuleNotFoundError as error:
            if str(error.name).partition(".")[0] not in ("sklearn", "scipy", "joblib"):
                raise
            advice = f"treeforge.{name} needs scikit-learn: pip install scikit-learn"
            raise ModuleNotFoundError(advice, name=error.name) from error
        return globals().setdefault(name, getattr(home, name))

    def __dir__() -> list[str]:
        from importlib.util import find_spec

        usable = __all__ if find_spec("sklearn") else ["Model", "load", "merge"]
        return [*usable, "__version__"]
