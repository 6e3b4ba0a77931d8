"""What a date gains in accuracy, and what it costs to read and in generated code."""

import argparse
import io
import json
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

from .common import TREEFORGE, cache_dir, print_table, run, timed, treeforge
from .generated import raw_inputs, timer

FOLDER = cache_dir("dates")
WEATHER = ["holiday", "weathersit", "temp", "atemp", "hum", "windspeed"]
MODELS = ["", "--ignore hour", "--trees 100", "--boost", "--boost --ignore hour"]
READ_ROWS = 1_000_000
TURNS = 5


def rentals() -> pd.DataFrame:
    """The ISLP package has heavy dependencies, so only its wheel is fetched."""
    if not list(FOLDER.glob("*.whl")):
        run(sys.executable, "-m", "pip", "download", "--no-deps", "ISLP==0.6.0", "-d", FOLDER)
    with zipfile.ZipFile(next(FOLDER.glob("*.whl"))) as wheel:
        rows = pd.read_csv(wheel.open("ISLP/data/Bikeshare.csv"))
    hour = pd.Timestamp("2011-01-01") + pd.to_timedelta(24 * (rows.day - 1) + rows.hr, unit="h")
    return pd.concat([hour.rename("hour"), rows[[*WEATHER, "bikers"]]], axis=1)


def saved(rows: pd.DataFrame, name: str) -> Path:
    rows.to_csv(FOLDER / name, index=False)
    return FOLDER / name


def trained(table: Path, options: str) -> Path:
    model = FOLDER / "model.json"
    treeforge("train", table, "--target", "bikers", *options.split(), "-o", model)
    return model


def accuracy(rows: pd.DataFrame) -> None:
    splits = {"Each month from its 20th": rows.hour.dt.day >= 20}
    splits["November and December"] = rows.hour.dt.month >= 11
    lines = []
    for name, is_held_out in splits.items():
        train, test = saved(rows[~is_held_out], "train.csv"), saved(rows[is_held_out], "test.csv")
        scores = (treeforge("eval", trained(train, options), test, "--json") for options in MODELS)
        lines.append([name, *(f"{json.loads(own)['rmse']:.1f}" for own in scores)])
    print_table(["Held out", *(f"`{own}`" if own else "Tree" for own in MODELS)], lines, "RMSE")


def reading(rows: pd.DataFrame) -> None:
    rows = rows.sample(READ_ROWS, replace=True, random_state=0).sort_values("hour")
    seconds = np.random.default_rng(0).integers(0, 3600, READ_ROWS)
    moments = rows.pop("hour") + pd.to_timedelta(seconds, unit="s")
    zoned = moments.dt.tz_localize("UTC").dt.tz_convert("Europe/Berlin")
    lines = []
    for label, file, column in [
        ("None", "t.csv", {}),
        ("`2011-03-04 17:30:05`", "t.csv", {"hour": moments}),
        ("`03/04/2011 05:30:05 PM`", "t.csv", {"hour": moments.dt.strftime("%m/%d/%Y %r")}),
        ("None", "t.parquet", {}),
        ("Timestamps in `Europe/Berlin`", "t.parquet", {"hour": zoned}),
    ]:
        table, own = FOLDER / file, rows.assign(**column)
        (own.to_csv if table.suffix == ".csv" else own.to_parquet)(table, index=False)
        model = trained(table, "--max-depth 1 --prune none")
        least = min(timed(TREEFORGE, "eval", model, table)[0] for _ in range(TURNS))
        lines.append([table.suffix, label, f"{1000 * least:.0f}"])
    print_table(["File", "Date column", "Milliseconds"], lines, f"`eval` on {READ_ROWS:,} rows")


def generated_code(rows: pd.DataFrame) -> None:
    table = saved(rows, "train.csv")
    dated = trained(table, "--boost --prune none --trees 300 --max-depth 6")
    expected = pd.read_csv(io.StringIO(treeforge("predict", dated, table))).bikers.to_numpy()
    seconds = (rows.hour - pd.Timestamp(0)).dt.total_seconds()
    inputs = raw_inputs(TREEFORGE, dated, rows.assign(hour=seconds))

    # Derived columns are numbered after the features, so they can become features where they are.
    document, clock = json.loads(dated.read_text()), rows.hour.dt
    values = {"month": clock.month - 1, "day": clock.day}
    values |= {"weekday": clock.day_of_week, "hour": clock.hour}
    parts = document.pop("derived")[0]["parts"]
    for part in parts:
        codes = [str(code) for code in range({"month": 12, "weekday": 7}.get(part, 0))]
        kind = {"kind": "categorical", "categories": codes} if codes else {"kind": "numeric"}
        document["features"].append({"name": f"its {part}", **kind})
    ready = FOLDER / "ready.json"
    ready.write_text(json.dumps(document))
    with_parts = np.column_stack([inputs, *(values[part] for part in parts)])

    order = np.random.default_rng(0).permutation(len(rows))
    timers = {
        "The date": timer(TREEFORGE, dated, inputs[order], expected[order]),
        "Its parts too, ready made": timer(TREEFORGE, ready, with_parts[order], expected[order]),
    }
    lines = [
        [name, *(f"{min(own(work) for _ in range(TURNS)):.0f}" for work in ("row", "batch"))]
        for name, own in timers.items()
    ]
    print_table(["Given", "One row", "A batch"], lines, "Generated Rust, nanoseconds a row")


def main() -> None:
    argparse.ArgumentParser(prog="bench/run dates", description=__doc__).parse_args()
    rows = rentals()
    for part in (accuracy, reading, generated_code):
        part(rows)


if __name__ == "__main__":
    main()
