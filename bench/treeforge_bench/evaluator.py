"""Times `Evaluator` from Rust beside hessboost and oneDAL, on the prediction benchmark's models."""

import argparse
import ctypes
import fnmatch
import itertools
from pathlib import Path

from .common import ROOT, add_assets_argument, cache_dir, geometric_mean, print_table, run
from .prediction import fitting, libraries, ours, peers
from .prediction.cases import CASES, Case
from .prediction.contenders import Compiled, Contender
from .prediction.report import nanoseconds
from .prediction.timing import Stopwatch, race

# The rows in a call. `None` is as many as a turn has, which is thousands.
SIZES = {"1 row": 1, "10 rows": 10, "100 rows": 100, "Batch": None}
PEERS = ["hessboost", "oneDAL"]
OURS = "Evaluator"


def build_driver() -> Path:
    """The library of bench/evaluator, with default flags."""
    manifest, target = ROOT / "bench" / "evaluator" / "Cargo.toml", cache_dir("evaluator")
    run("cargo", "build", "--release", f"--manifest-path={manifest}", f"--target-dir={target}")
    return target / "release" / "libevaluator_driver.so"


def contenders(case: Case, driver: Path) -> tuple[dict[str, Contender], float]:
    """Each engine that takes the model, and the seconds that `Evaluator::new` took."""
    code = ctypes.CDLL(str(driver))
    code.load.restype = ctypes.c_double
    seconds = code.load(bytes(ours.model_file(case)), case.output == "class")
    engines: dict[str, Contender] = {OURS: Compiled(case, driver)}
    if fault := peers.check(case, engines[OURS]):
        raise RuntimeError(f"{case.name}: {OURS} {fault}")
    # The source library and the peers come first, and the rest are slow to load.
    for entry, peer in itertools.islice(libraries.load(case), 1 + len(PEERS)):
        if entry.tool in PEERS and not isinstance(peer, str):
            engines[entry.tool] = peer
    return engines, seconds


def measure(engines: dict[str, Contender]) -> dict[str, dict[str, float]]:
    """Nanoseconds a row, by size and then by engine."""
    return {
        label: race(
            {
                name: Stopwatch(engine, "row" if size == 1 else "batch", size)
                for name, engine in engines.items()
            }
        )
        for label, size in SIZES.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run evaluator", description=__doc__)
    add_assets_argument(parser)
    add = parser.add_argument
    add("--models", nargs="+", default=["*"], metavar="PATTERN", help="names, or such as 'xgb-*'")
    add("--held-out", action="store_true", help="add the models that are kept out of tuning")
    arguments = parser.parse_args()

    driver, rows = build_driver(), []
    speed_ups: dict[str, list[float]] = {label: [] for label in SIZES}
    for case in CASES:
        is_named = any(fnmatch.fnmatch(case.name, pattern) for pattern in arguments.models)
        if not is_named or (case.held_out and not arguments.held_out):
            continue
        if not (case.folder / "shape.json").exists():
            fitting.prepare(case, arguments.assets)
        engines, seconds = contenders(case, driver)
        cells = [case.name + case.held_out * " (held out)"]
        for label, times in measure(engines).items():
            own = times.pop(OURS)
            cells.append(nanoseconds(own))
            if times:
                best = min(times, key=times.__getitem__)
                speed_ups[label].append(times[best] / own)
                cells[-1] += f" ({nanoseconds(times[best])} {best[0]})"
        rows.append([*cells, f"{1000 * seconds:.1f}"])

    header = ["Model", *SIZES, "`new`, ms"]
    print_table(header, rows, "Nanoseconds a row, and the faster of hessboost and oneDAL")
    summary = [
        [label, f"{geometric_mean(ratios):.1f}x", f"{min(ratios):.2f}x"]
        for label, ratios in speed_ups.items()
        if ratios
    ]
    print_table(["Call", "Geometric mean", "Least"], summary, "Speed-up over that peer")


if __name__ == "__main__":
    main()
