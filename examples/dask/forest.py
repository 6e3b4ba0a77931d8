"""Grows one forest in parts on a Dask cluster, merges them, and predicts there with compiled code."""

import argparse
import itertools

import numpy as np
import pandas as pd
import treeforge
from dask.distributed import Client


def grow(table: pd.DataFrame, target: str, trees: int, seed: int, part: range) -> treeforge.Model:
    """Dask runs a task on each core, so each takes one thread."""
    is_number = pd.api.types.is_numeric_dtype(table[target])
    kind = treeforge.ForestRegressor if is_number else treeforge.ForestClassifier
    forest = kind(trees=trees, tree_range=part, seed=seed, threads=1)
    return forest.fit(table.drop(columns=target), table[target]).model_


def predict(model: treeforge.Model, rows: pd.DataFrame) -> np.ndarray:
    return model.predict(rows, threads=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="a CSV file")
    parser.add_argument("--target", required=True)
    parser.add_argument("--trees", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--parts", type=int, default=4)
    parser.add_argument("--scheduler", help="a running cluster's address (default: a local one)")
    parser.add_argument("-o", "--output", required=True, help="the model file to write")
    options = parser.parse_args()

    table = pd.read_csv(options.data).dropna(subset=options.target)
    bounds = sorted({options.trees * part // options.parts for part in range(options.parts + 1)})
    local = {} if options.scheduler else {"dashboard_address": None}
    with Client(options.scheduler, **local) as client:
        shared = client.scatter(table, broadcast=True)
        parts = [
            client.submit(grow, shared, options.target, options.trees, options.seed, range(*ends))
            for ends in itertools.pairwise(bounds)
        ]
        model = treeforge.merge(client.gather(parts))
        model.save(options.output)

        # A pickle holds no machine code: each worker builds for its own processor, or finds that done.
        compiled = client.scatter(model.compile(), broadcast=True)
        slices = [table[start : start + 100] for start in range(0, len(table), 100)]
        batches = [client.submit(predict, compiled, rows) for rows in slices]
        print(options.target, *np.concatenate(client.gather(batches)), sep="\n")


if __name__ == "__main__":
    main()
