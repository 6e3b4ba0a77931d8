"""Times every command on a tiny input, a large one, and one ten times as large."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from .common import TREEFORGE, cache_dir, friedman, print_table, timed

SIZES = [100, 30_000, 300_000]
FOREST = "--trees 20 --min-samples-leaf 5"
FARE = "--target fare --ignore tipped"
FEATURES = "km,hour,riders,rain_mm,latitude,longitude,payment,zone"
# In order, since later commands read what earlier ones wrote. Outputs are OUT unless named.
COMMANDS = {
    "train": f"train DATA {FARE} -o tree.json",
    "train, classes": "train DATA --target tipped -o OUT",
    "train --prune none": f"train DATA {FARE} --prune none -o full.json",
    "train, 20 trees": f"train DATA {FARE} {FOREST} -o forest.json",
    "train --boost": f"train DATA {FARE} --boost -o boosted.json",
    "train --max-inputs 4": f"train DATA {FARE} --max-inputs 4 -o OUT",
    "train --max-bytes 4096": "train DATA --target tipped --max-bytes 4096 -o OUT",
    "train --boost --max-bytes 4096": f"train DATA {FARE} --boost --max-bytes 4096 -o OUT",
    "train, with a date": f"train DATED {FARE} -o OUT",
    "train --boost, 400 columns": "train WIDE --target y --boost -o OUT",
    "train, trees 0..10": f"train DATA {FARE} {FOREST} --tree-range 0..10 -o first.json",
    "train, trees 10..20": f"train DATA {FARE} {FOREST} --tree-range 10..20 -o second.json",
    "merge": "merge first.json second.json -o OUT",
    "prune --path": "prune full.json --path",
    "prune --validation": "prune full.json --validation DATA -o OUT",
    "predict, tree": "predict tree.json DATA -o OUT",
    "predict, forest": "predict forest.json DATA -o OUT",
    "predict, boosted": "predict boosted.json DATA -o OUT",
    "predict --interval --keep": "predict tree.json DATA --interval 0.9 --keep zone -o OUT",
    "predict, keeping all": f"predict tree.json DATA --keep {FEATURES} -o predicted.csv",
    "verify, tree": "verify tree.json predicted.csv --expected fare",
    "conformalize, tree": "conformalize tree.json DATA -o OUT",
    "eval, tree": "eval tree.json DATA",
    "inspect, forest": "inspect forest.json",
    "import, forest": "import forest.json -o OUT",
    "compile, tree": "compile tree.json --lang rust -o OUT",
    "compile, forest to Rust": "compile forest.json --lang rust -o OUT",
    "compile, forest to C": "compile forest.json --lang c -o OUT",
    "compile, forest, compact": "compile forest.json --lang c --layout compact -o OUT",
    "compile --contributions": "compile boosted.json --lang c --contributions -o OUT",
    "show, tree": "show tree.json --format svg -o OUT",
    "explain, one row, forest": "explain forest.json DATA --row 1",
    "explain, all rows, tree": "explain tree.json DATA -o OUT",
    "report, tree": "report tree.json DATA -o OUT",
    "report, forest": "report forest.json DATA -o OUT",
}


def write_trips(folder: Path, rows: int) -> None:
    """Made-up taxi trips: long tails, gaps, whole numbers, and text with few and many values."""
    random = np.random.default_rng(1)
    table = pd.DataFrame(
        {
            "km": random.lognormal(1, 0.8, rows).round(2),
            "hour": random.integers(0, 24, rows),
            "riders": random.geometric(0.6, rows),
            "rain_mm": np.where(random.random(rows) < 0.2, np.nan, random.gamma(0.3, 4, rows)),
            "latitude": random.normal(48.2, 0.05, rows).round(5),
            "longitude": random.normal(-16.4, 0.08, rows).round(5),
            "payment": random.choice(["card", "cash", "app"], rows),
            "zone": [f"zone {zone}" for zone in random.zipf(1.5, rows) % min(300, rows // 10)],
        }
    )
    rush = table.hour.isin([7, 8, 17, 18])
    rate = 1.5 + 0.6 * rush + 0.2 * table.zone.str.len() + 0.02 * table.rain_mm.fillna(0)
    table["fare"] = (3 + rate * table.km + random.normal(0, 2, rows)).round(2)
    keenness = (table.payment != "cash") + 0.1 * table.riders + random.normal(0, 0.6, rows)
    table["tipped"] = np.where(keenness > 0.9, "yes", "no")
    table.to_csv(folder / "DATA", index=False, float_format="%.7g")
    hours = 24 * random.integers(0, 730, rows) + table.pop("hour")
    table["pickup"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(hours, unit="h")
    table.to_csv(folder / "DATED", index=False, float_format="%.7g")


def write_wide(folder: Path, rows: int) -> None:
    x, y = friedman(rows, features=400)
    pd.DataFrame(x).add_prefix("x").assign(y=y).to_csv(folder / "WIDE", index=False)


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run commands", description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=SIZES, help="the table's sizes")
    arguments = parser.parse_args()
    cells: dict[str, list[str]] = {name: [] for name in COMMANDS}
    for rows in arguments.rows:
        folder = cache_dir("commands", str(rows))
        if not (folder / "WIDE").exists():
            write_trips(folder, rows)
            write_wide(folder, max(100, rows // 30))
        for name, command in COMMANDS.items():
            seconds, megabytes = timed(TREEFORGE, *command.split(), cwd=folder)
            cells[name].append(f"{seconds:.3f} s, {megabytes:,.0f} MB")
    header = ["Command", *(f"{rows:,} rows" for rows in arguments.rows)]
    print_table(header, [[f"`{name}`", *row] for name, row in cells.items()])


if __name__ == "__main__":
    main()
