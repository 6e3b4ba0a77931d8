"""Something that predicts, behind one interface for checking and timing."""

import ctypes
import functools
import shutil
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .cases import CASES, N_ROWS, Case
from .toolchains import cold_timer

WORKS = ["row", "latency", "cold", "batch"]
OURS = "Treeforge"
BASELINE = "Baseline"


@dataclass(frozen=True)
class Entry:
    """One build of one tool."""

    tool: str
    toolchain: str = ""
    """`rustc`, `gcc` or `clang`; empty for a library that is called from Python."""
    cpu: str = ""
    variant: str = ""
    """Treeforge's layout, or a peer's option."""

    @property
    def is_ours(self) -> bool:
        return self.tool == OURS

    @property
    def is_peer(self) -> bool:
        return self.tool not in (OURS, BASELINE)

    @property
    def language(self) -> str:
        return "Rust" if self.toolchain == "rustc" else "C"

    def __str__(self) -> str:
        details = ", ".join(filter(None, [self.variant, self.toolchain]))
        return f"{self.tool} ({details})" if details else self.tool


@functools.lru_cache(maxsize=2)
def _rows(case_name: str, size: int, count: int) -> np.ndarray:
    """`count` rows of `size`-byte floats. NaN has all bits set, which TL2cgen reads as missing."""
    rows = next(case for case in CASES if case.name == case_name).rows()
    rows = np.resize(rows.astype(f"f{size}"), (count, rows.shape[1]))
    rows.view(f"i{size}")[np.isnan(rows)] = -1
    return rows


class Compiled:
    """A shared library that holds a model and the loops of driver.c."""

    works = WORKS

    def __init__(self, case: Case, library: Path, count: int = N_ROWS) -> None:
        self.library, self.code = library, ctypes.CDLL(str(library))
        input_size, result_size, width = (
            ctypes.c_size_t.in_dll(self.code, name).value
            for name in ["input_size", "result_size", "width"]
        )
        self.rows = _rows(case.name, input_size, count)
        self.out = np.empty(
            (count, width), f"{'u' if case.output == 'class' else 'f'}{result_size}"
        )
        self.out.fill(0)

    def move(self) -> None:
        """Goes on with a copy of the library. Cold times differ by a fifth from one to the next."""
        # hessboost's library has been given its model, and a copy would have none.
        if not hasattr(self.code, "load"):
            with tempfile.TemporaryDirectory() as folder:
                self.code = ctypes.CDLL(shutil.copy(self.library, folder))

    def run(self, work: str, start: int, count: int, size: int) -> np.ndarray:
        """Predicts `count` rows from `start` on; for a batch, `size` rows a call."""
        rows, out = self.rows[start : start + count], self.out[:count]
        getattr(self.code, work)(
            ctypes.c_void_p(rows.ctypes.data),
            ctypes.c_size_t(len(rows)),
            ctypes.c_void_p(out.ctypes.data),
            ctypes.c_size_t(size if work == "batch" else 0),
        )
        return out

    def cold(self, start: int, count: int) -> int:
        """The nanoseconds that `count` rows take, each after other work."""
        return cold_timer().cold(
            self.code.row,
            ctypes.c_void_p(self.rows[start:].ctypes.data),
            ctypes.c_size_t(count),
            ctypes.c_size_t(self.rows[0].nbytes),
            ctypes.c_void_p(self.out.ctypes.data),
        )


class Library:
    """A peer with no generated code. One-row calls include Python's overhead, and never overlap."""

    works = ("row", "cold", "batch")

    def __init__(self, rows: np.ndarray, predict: Callable[[np.ndarray], np.ndarray]) -> None:
        self.rows, self.predict = np.array(rows), predict

    def run(self, work: str, start: int, count: int, size: int) -> np.ndarray:
        size = size if work == "batch" else 1
        rows = self.rows[start : start + count]
        answers = [self.predict(rows[at : at + size]) for at in range(0, len(rows), size)]
        return answers[0] if len(answers) == 1 else np.concatenate(answers)

    def cold(self, start: int, count: int) -> int:
        total = 0
        for at in range(start, start + count):
            cold_timer().evict()
            began = time.perf_counter_ns()
            self.predict(self.rows[at : at + 1])
            total += time.perf_counter_ns() - began
        return total


Contender = Compiled | Library


def agreement(case: Case, contender: Contender, work: str, tolerance: float) -> float:
    """The share of rows on which the outputs are those of the source library."""
    expected = case.expected()
    found = contender.run(work, 0, len(expected), len(expected)).reshape(len(expected), -1)
    # Of a binary classifier's two probabilities, some tools give only the second.
    if expected.shape[1] == 1:
        found = found[:, -1:]
    scale = 0 if case.output == "class" else np.abs(expected).mean()
    return float((np.abs(found - expected) <= tolerance * scale).all(axis=1).mean())
