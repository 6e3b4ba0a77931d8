"""The whole command's peak memory on ten million rows."""

import pyarrow as pa
import pyarrow.parquet

from ..common import TREEFORGE, cache_dir, friedman, print_table, timed

ROWS = 10_000_000
FEATURES = 16
ROUNDS = 20


def run(only_prepare: bool) -> None:
    folder = cache_dir("boosting")
    file = folder / "large.parquet"
    if not file.exists():
        x, y = friedman(ROWS, FEATURES)
        columns = {f"x{at}": x[:, at] for at in range(FEATURES)}
        draft = file.with_suffix(".draft")
        pyarrow.parquet.write_table(pa.table({**columns, "y": y}), draft, use_dictionary=False)
        draft.rename(file)
    if only_prepare:
        return
    train = [TREEFORGE, "train", file, "--target", "y", "-o", folder / "large.json", "--boost"]
    rows = []
    for options in (["--prune", "none"], []):
        seconds, megabytes = timed(*train, "--trees", ROUNDS, *options)
        ratio = megabytes * 2**20 / (4 * ROWS * FEATURES)
        label = " ".join(["--boost", "--trees", str(ROUNDS), *options])
        rows.append([f"`{label}`", f"{seconds:.1f}", f"{megabytes:,.0f}", f"{ratio:.2f}"])
    header = ["Options", "Seconds", "Peak MiB", "Over the features as `f32`"]
    print_table(header, rows, f"Memory on {ROWS:,} x {FEATURES}")
