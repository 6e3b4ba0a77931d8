"""The forms in which Treeforge and emlearn give one model to a microcontroller."""

import copy
import ctypes
import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import emlearn
import numpy as np
from sklearn.base import is_classifier

from treeforge_bench.common import cache_dir, run, treeforge
from treeforge_bench.firmware.devices import CORTEX_M0, Device, entry


@dataclass(frozen=True)
class Form:
    """A header, and the call that predicts for `x`."""

    source: str
    call: str
    answer: type[np.generic]

    def build(self, device: Device) -> Path:
        """The object file, which is kept for the next run."""
        main = entry("m.h", self.call, np.int16, self.answer)
        digest = hashlib.sha256((self.source + main).encode()).hexdigest()[:16]
        folder = cache_dir("firmware", f"{device.name}-{digest}")
        if not (folder / "model.o").exists():
            (folder / "m.h").write_text(self.source)
            (folder / "model.c").write_text(main)
            device.cc("-I", emlearn.includedir, "-c", folder / "model.c", "-o", folder / "model.o")
        return folder / "model.o"

    def flash(self) -> int:
        return CORTEX_M0.sizes(CORTEX_M0.link_alone(self.build(CORTEX_M0)))[0]

    def on_host(self, rows: np.ndarray) -> np.ndarray:
        """The answers of the same source, which an emulator would be slow to give for many rows."""
        source = self.build(CORTEX_M0).with_suffix(".c")
        run("cc", "-O1", "-shared", "-fPIC", source, "-o", source.with_suffix(".so"))
        predict = ctypes.CDLL(str(source.with_suffix(".so"))).predict
        predict.restype = type(np.ctypeslib.as_ctypes(np.zeros((), self.answer)))
        return np.array([predict(row.tobytes()) for row in rows])


def ours(model: Path, layout: str, classifies: bool) -> Form:
    """A forest votes, and a value is a float, as in emlearn."""
    header = model.with_name("m.h")
    lossy = ["--vote"] if classifies else ["--output", "f32"]
    treeforge("compile", model, "-o", header, "--layout", layout, "--input", "i16", *lossy)
    return Form(header.read_text(), "m_predict(x)", np.int16 if classifies else np.float32)


def emlearns(estimator: Any, method: str) -> Form:
    """`method` is `inline` for `if` and `else`, or `loadable` for a table."""
    estimator = copy.deepcopy(estimator)
    # emlearn tests `x < int(threshold)`, which is scikit-learn's test only after this change.
    for tree in getattr(estimator, "estimators_", [estimator]):
        tree.tree_.threshold[:] = np.floor(tree.tree_.threshold) + 1
    converted = emlearn.convert(estimator, method=method, dtype="int16_t")
    source = converted.save(name="m", inference=[method], include_proba=False)
    answer = np.int16 if is_classifier(estimator) else np.float32
    return Form(source, f"m_predict(x, {estimator.n_features_in_})", answer)


def votes(estimator: Any, rows: np.ndarray) -> np.ndarray:
    """The index of the first class with the most votes."""
    trees = getattr(estimator, "estimators_", [estimator])
    ballots = np.column_stack([tree.predict_proba(rows).argmax(axis=1) for tree in trees])
    return np.array([np.bincount(ballot).argmax() for ballot in ballots])
