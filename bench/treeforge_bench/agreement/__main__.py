"""Checks on real data that every interface gives the interpreter's bits."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .. import projects
from ..common import DATA_SETS, DataSet, add_assets_argument, print_table, run, treeforge

HERE = Path(__file__).parent
NAMES = ["housing", "diamonds", "penguins", "letter"]
C_COMPILERS = ["gcc", "clang"]
INTERFACES = ["macro", "build.rs", "Rust file", *C_COMPILERS]
BUILD_SCRIPT = """fn main() {
    treeforge_codegen::Build::new("model.json").name("model").compile().unwrap();
}"""


def encode(table: pd.DataFrame, features: list[dict[str, Any]]) -> np.ndarray:
    """The table as the model's inputs."""
    columns = []
    for feature in features:
        column = table[feature["name"]]
        if "categories" in feature:
            column = column.map({name: code for code, name in enumerate(feature["categories"])})
        columns.append(column.to_numpy(dtype=np.float64))
    return np.column_stack(columns)


def boundary_rows(model: dict[str, Any], rows: np.ndarray) -> np.ndarray:
    """For each split, a row that reaches it, with the tested input at and around the boundary."""
    (tree,) = model["trees"]
    real = np.float32 if model["input_precision"] == "f32" else np.float64
    sets, found, waiting = dict(tree.get("sets", [])), [], [rows.astype(real)]
    for node, feature in enumerate(tree["feature"]):
        here = waiting.pop()
        if feature < 0:
            continue
        x = here[:, feature].astype(np.float64)
        if node in sets:
            left = np.isin(x, sets[node])
            values = np.arange(-1, len(model["features"][feature]["categories"]) + 1)
        else:
            threshold = float(tree["threshold"][node])
            left, at = x <= threshold, real(threshold)
            values = np.array([np.nextafter(at, -real("inf")), at, np.nextafter(at, real("inf"))])
        left = np.where(np.isnan(x), tree["missing_left"][node] == 1, left)
        waiting += [here[~left], here[left]]
        probes = np.repeat(here[:1], len(values) + 1, axis=0)
        probes[:, feature] = [*values, np.nan]
        found.append(probes)
    return np.concatenate(found).astype(np.float64)


def predict_everywhere(folder: Path, data: DataSet, n_rows: int) -> None:
    """Leaves each interface's answers in a file of its name."""
    model = folder / "model.json"
    treeforge("compile", model, "-o", folder / "src" / "file.rs")
    answers = "classes" if data.classification else "values"
    source = (HERE / "main.rs").read_text().replace("&answers!", f"&{answers}!")
    (folder / "src" / "main.rs").write_text(source)
    (folder / "build.rs").write_text(BUILD_SCRIPT)
    run(projects.build(folder), cwd=folder)

    treeforge("compile", model, "--name", "m", "-o", folder / "m.c")
    for compiler in C_COMPILERS:
        sources = [HERE / "main.c", "m.c"]
        run(compiler, "-O2", "-I.", f"-DN_ROWS={n_rows}", *sources, "-o", "c", cwd=folder)
        run(folder / "c", f"{compiler}.bin", cwd=folder)


def check(data: DataSet, assets: Path) -> tuple[list[object], list[int]]:
    """The size of the check, and how many numbers each interface gets wrong."""
    folder = projects.create(f"agreement-{data.name}", ["macros", "model"], ["codegen"])
    treeforge("train", data.path(assets), "--target", data.target, "-o", folder / "model.json")
    model = json.loads((folder / "model.json").read_text())
    rows = encode(data.read(assets), model["features"])
    probes = boundary_rows(model, rows)
    np.concatenate([rows, probes]).tofile(folder / "rows.bin")
    predict_everywhere(folder, data, len(rows) + len(probes))

    expected, *found = (
        np.fromfile(folder / f"{name}.bin", np.uint64) for name in ["interpreter", *INTERFACES]
    )
    counts = [len(model["trees"][0]["feature"]), len(rows), len(probes), len(expected)]
    wrong = [int((bits != expected).sum()) for bits in found]
    return [data.name, *(f"{count:,}" for count in counts)], wrong


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run agreement", description=__doc__)
    add_assets_argument(parser)
    assets = parser.parse_args().assets
    checks = [check(DATA_SETS[name], assets) for name in NAMES]
    header = ["Data", "Nodes", "Rows", "Boundary rows", "Numbers compared", *INTERFACES]
    rows = [[*sizes, *wrong] for sizes, wrong in checks]
    print_table(header, rows, "Numbers that differ from the interpreter's")
    sys.exit(any(any(wrong) for _, wrong in checks))


if __name__ == "__main__":
    main()
