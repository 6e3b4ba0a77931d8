"""Boosted training: the speed of equal work, the accuracy of defaults, and memory."""

import argparse

from ..common import add_assets_argument
from . import accuracy, memory, speed

PARTS = ["speed", "tuning", "last", "memory"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run boosting", description=__doc__)
    add_assets_argument(parser)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS, help="what to run")
    parser.add_argument("--tables", nargs="+", metavar="NAME", help="only these tables")
    parser.add_argument("--splits", type=int, default=3, help="held-out splits of each panel table")
    parser.add_argument("--fresh", action="store_true", help="forget the panel's saved results")
    parser.add_argument("--prepare", action="store_true", help="only build and write the inputs")
    arguments = parser.parse_args()

    if "speed" in arguments.parts:
        speed.run(arguments.assets, arguments.tables, arguments.prepare)
    for use in ("tuning", "last"):
        if use in arguments.parts and not arguments.prepare:
            accuracy.run(arguments.assets, use, arguments.tables, arguments.splits, arguments.fresh)
    if "memory" in arguments.parts:
        memory.run(arguments.prepare)


if __name__ == "__main__":
    main()
