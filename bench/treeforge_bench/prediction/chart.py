"""The chart in the manual: each model's speed-up over its fastest peer."""

from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from .report import LANGUAGES, WORK_NAMES
from .results import Results, ratio

COLOURS = {"Rust": "#d55e00", "C": "#0072b2"}


def draw(results: list[Results], file: Path) -> None:
    results = sorted(results, key=lambda r: not r.case.is_tree)
    figure = Figure(figsize=(10, 1.4 + 0.38 * len(results)), layout="constrained")
    figure.suptitle("Speed-up over each model's fastest peer (auto layout, default compiler flags)")
    positions = np.arange(len(results))
    panels = figure.subplots(1, 2, sharey=True)
    for axes, work in zip(panels, ["row", "batch"], strict=True):
        for offset, language in zip([-0.2, 0.2], LANGUAGES, strict=True):
            speedups = [
                ratio(r.peer(work), r.ours(work, "default", language)) or np.nan for r in results
            ]
            bars = axes.barh(positions + offset, speedups, 0.4, color=COLOURS[language])
            bars.set_label(language)
            axes.bar_label(bars, fmt="%.1fx", padding=2, fontsize=8)
        axes.axvline(1, color="black", linewidth=0.8, linestyle="--", zorder=0)
        axes.set_title(WORK_NAMES[work])
        axes.margins(x=0.12, y=0.01)
        axes.xaxis.set_major_formatter("{x:g}x")
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_yticks(positions, [r.case.name for r in results])
    panels[0].invert_yaxis()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "treeforge"}):
        figure.savefig(file, metadata={"Date": None, "Creator": None})
