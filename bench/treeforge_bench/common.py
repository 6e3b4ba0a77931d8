"""Paths, data sets and reporting that every benchmark shares."""

import argparse
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

ROOT = Path(__file__).resolve().parents[2]
TREEFORGE = ROOT / "target" / "release" / "treeforge"
CACHE = ROOT / "target" / "bench"


@dataclass(frozen=True)
class DataSet:
    """A public CSV file under `data/` in the assets folder."""

    name: str
    target: str
    classification: bool
    read_options: dict[str, Any] = field(default_factory=dict)

    def path(self, assets: Path) -> Path:
        return assets / "data" / f"{self.name}.csv"

    def read(self, assets: Path) -> pd.DataFrame:
        """The table with named columns, and NaN where a value is missing."""
        return pd.read_csv(self.path(assets), **self.read_options)


ABALONE_COLUMNS = (
    "sex,length,diameter,height,whole_weight,shucked_weight,viscera_weight,shell_weight,rings"
)
ADULT_COLUMNS = (
    "age,workclass,fnlwgt,education,education-num,marital-status,occupation,relationship,"
    "race,sex,capital-gain,capital-loss,hours-per-week,native-country,income"
)
DATA_SETS = {
    data.name: data
    for data in [
        DataSet("housing", "median_house_value", False),
        DataSet("diamonds", "price", False),
        DataSet("penguins", "species", True),
        DataSet("titanic", "Survived", True),
        DataSet("mpg", "mpg", False, {"na_values": "?"}),
        DataSet("winequality-white", "quality", False, {"sep": ";"}),
        DataSet("abalone", "rings", False, {"names": ABALONE_COLUMNS.split(",")}),
        DataSet("letter", "letter", True),
        DataSet(
            "adult",
            "income",
            True,
            {"names": ADULT_COLUMNS.split(","), "na_values": "?", "skipinitialspace": True},
        ),
    ]
}


def add_assets_argument(parser: argparse.ArgumentParser, required: bool = True) -> None:
    parser.add_argument(
        "--assets",
        type=lambda text: Path(text).resolve(),
        required=required,
        metavar="DIR",
        help="a folder with the public data sets in data/ and the published models in models/",
    )


def cache_dir(*parts: str) -> Path:
    """A folder under target/bench, created if need be."""
    path = CACHE.joinpath(*parts)
    path.mkdir(parents=True, exist_ok=True)
    return path


def run(*command: object, cwd: Path | None = None) -> str:
    """Runs a command and returns its stdout. A failure raises, with the command's stderr."""
    words = [str(word) for word in command]
    result = subprocess.run(words, cwd=cwd, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise RuntimeError(f"{' '.join(words)} exited with {result.returncode}:\n{result.stderr}")
    return result.stdout


def timed(*command: object, cwd: Path | None = None) -> tuple[float, float]:
    """Runs a command, and returns its seconds and its largest process's peak megabytes."""
    with tempfile.NamedTemporaryFile("r") as peak:
        began = time.perf_counter()
        # A child of Python would count Python's own memory as its peak.
        run("/usr/bin/time", "--format=%M", f"--output={peak.name}", *command, cwd=cwd)
        return time.perf_counter() - began, int(peak.read()) / 1024


def repeated(seconds: float, work: Callable[[], Any]) -> tuple[float, Any]:
    """Repeats some work for this long, and returns its median time and its last result."""
    times: list[float] = []
    while sum(times) < seconds:
        began = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - began)
    return statistics.median(times), result


def treeforge(*arguments: object) -> str:
    """Runs the release binary and returns its stdout."""
    return run(TREEFORGE, *arguments)


def friedman(rows: int, features: int = 16, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Friedman's first problem: f32 inputs, of which five matter, and noisy f64 targets."""
    random = np.random.default_rng(seed)
    x = random.random((rows, features), dtype=np.float32)
    a, b, c, d, e = x[:, :5].astype(np.float64).T
    signal = 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e
    return x, signal + random.standard_normal(rows)


def friedman_csv(rows: int) -> Path:
    """A cached file of `friedman`, with the columns x0 to x15 and y."""
    file = cache_dir("friedman") / f"{rows}.csv"
    if not file.exists():
        x, y = friedman(rows)
        pd.DataFrame(x).add_prefix("x").assign(y=y).to_csv(file, index=False)
    return file


def geometric_mean(values: Iterable[float]) -> float:
    return statistics.geometric_mean(values)


def verdict(met: bool) -> str:
    return "met" if met else "**missed**"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    """Prints a Markdown table, under a heading if there is a title."""
    if title:
        print(f"### {title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(str(cell) for cell in row) + " |")
    print(flush=True)
