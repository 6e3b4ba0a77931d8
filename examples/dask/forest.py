"""Grows one forest in parts on a Dask cluster, and merges them.

Every worker needs `treeforge` on its PATH, and the data at the same path.
"""

import argparse
import itertools
import subprocess
import tempfile
from pathlib import Path

from dask.distributed import Client


def grow(train_arguments: list[str], trees: int, start: int, end: int) -> bytes:
    """One part of the forest, as JSON. Dask runs a task on each core, so each takes one thread."""
    part = ["--trees", str(trees), "--tree-range", f"{start}..{end}", "--threads", "1", "-o", "-"]
    run = subprocess.run(
        ["treeforge", "train", *train_arguments, *part], capture_output=True, check=False
    )
    if run.returncode != 0:
        raise RuntimeError(run.stderr.decode())
    return run.stdout


def merge(parts: list[bytes], output: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{number}.json") for number in range(len(parts))]
        for file, part in zip(files, parts, strict=True):
            file.write_bytes(part)
        subprocess.run(["treeforge", "merge", *files, "-o", output], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="Other arguments go to `treeforge train`.", allow_abbrev=False
    )
    parser.add_argument("--scheduler", help="a running cluster's address (default: a local one)")
    parser.add_argument("--trees", type=int, default=100)
    parser.add_argument("--parts", type=int, default=4)
    parser.add_argument("-o", "--output", required=True)
    options, train_arguments = parser.parse_known_args()

    bounds = sorted({options.trees * part // options.parts for part in range(options.parts + 1)})
    local = {} if options.scheduler else {"dashboard_address": None}
    with Client(options.scheduler, **local) as client:
        parts = client.gather(
            [
                client.submit(grow, train_arguments, options.trees, start, end)
                for start, end in itertools.pairwise(bounds)
            ]
        )
    merge(parts, options.output)


if __name__ == "__main__":
    main()
