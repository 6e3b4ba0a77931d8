import argparse
from pathlib import Path

from treeforge_bench import firmware
from treeforge_bench.common import add_assets_argument
from treeforge_bench.firmware import budgets, same_model
from treeforge_bench.firmware.tables import LAST, TUNING

PARTS = ["same-model", "budgets"]

parser = argparse.ArgumentParser(prog="bench/run firmware", description=firmware.__doc__)
add_assets_argument(parser)
parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
parser.add_argument("--tables", nargs="+", choices=TUNING + LAST, default=TUNING + LAST)
parser.add_argument("--baseline", type=Path, metavar="FILE", help="an earlier release to compare")
arguments = parser.parse_args()
if "same-model" in arguments.parts:
    same_model.report(arguments.assets)
if "budgets" in arguments.parts:
    budgets.report(arguments.assets, arguments.tables, arguments.baseline)
