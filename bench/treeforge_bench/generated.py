"""Timing the generated Rust of one model, on rows that a benchmark brings."""

import ctypes
import json
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .common import cache_dir, run
from .prediction.toolchains import DRIVER_RS, digest, rust_command


def raw_inputs(program: Path, model: Path, x: pd.DataFrame) -> Any:
    """The rows as generated code takes them, with each category as its code."""
    columns = []
    for feature in json.loads(run(program, "inspect", model, "--json"))["inputs"]:
        codes = {name: code for code, name in enumerate(feature.get("categories", []))}
        column = x[feature["name"]]
        unseen = column.notna().map({True: feature.get("unseen_code", np.nan), False: np.nan})
        columns.append(column.map(codes).fillna(unseen) if codes else column)
    return np.column_stack(columns)


def timer(
    program: Path, model: Path, rows: Any, expected: Any, *options: str
) -> Callable[[str], float]:
    """Builds and checks generated Rust. The result gives nanoseconds a row for `row` or `batch`."""
    folder = cache_dir("generated", model.parent.name, "".join([model.stem, *options]))
    run(program, "compile", model, "-o", folder / "model.rs", *options)
    driver = Path(shutil.copy(DRIVER_RS, folder))
    library = folder / f"{digest([driver, folder / 'model.rs'])}.so"
    if not library.exists():
        output = "value" if expected.ndim == 1 else "probabilities"
        flags = ["--crate-type=cdylib", "--cfg", f'output="{output}"', "-Adead_code"]
        run(*rust_command("default"), *flags, driver, "-o", library)
    code = ctypes.CDLL(str(library))
    sizes = [ctypes.c_size_t.in_dll(code, name).value for name in ("input_size", "result_size")]
    inputs = np.ascontiguousarray(rows, dtype=f"f{sizes[0]}")
    out = np.empty(expected.shape, dtype=f"f{sizes[1]}")

    def time_of(work: str) -> float:
        pointers = [ctypes.c_void_p(array.ctypes.data) for array in (inputs, out)]
        count = ctypes.c_size_t(len(inputs))
        began = time.perf_counter_ns()
        code[work](pointers[0], count, pointers[1], count)
        taken = time.perf_counter_ns() - began
        if not np.allclose(out, expected, rtol=0, atol=1e-6 * max(1, expected.max())):
            raise RuntimeError(f"{model.name} gives other answers ({work})")
        return taken / len(inputs)

    return time_of
