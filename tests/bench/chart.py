# SPDX-License-Identifier: GPL-2.0
"""The chart of Documentation/performance.md."""

from statistics import quantiles

import matplotlib
from matplotlib.figure import Figure

# For each contender, its name in the legend and its colour.
STYLES = {
    "ours/ours": ("ours", "#0b5cad"),
    "ours/in-tree": ("our client only", "#4d94d9"),
    "in-tree/ours": ("our server only", "#9cc5ed"),
    "tuned": ("in-tree, 32 KiB inline", "#e08a1e"),
    "TCP": ("NFS over TCP", "#8c8c8c"),
    "verbs": ("raw verbs", "#cfcfcf"),
}


def draw(ratios, title, path):
    """`ratios[job][contender]` has a rate for each round, relative to the in-tree module's."""
    figure = Figure(figsize=(10, 4), layout="tight")
    axes = figure.subplots()
    field = next(iter(ratios.values()))
    width = 0.8 / len(field)
    for index, contender in enumerate(field):
        quartiles = [quantiles(job[contender], method="inclusive") for job in ratios.values()]
        spread = zip(*((median - low, high - median) for low, median, high in quartiles))
        name, colour = STYLES[contender]
        axes.bar([job + (index + 0.5) * width - 0.4 for job in range(len(ratios))],
                 [median for _, median, _ in quartiles], width, yerr=list(spread), color=colour,
                 label=name, error_kw={"linewidth": 0.7})
    axes.axhline(1, color="black", linewidth=0.8)
    axes.set_xticks(range(len(ratios)), ratios, fontsize=9)
    axes.set(title=title, ylabel="RPCs a second, stock in-tree = 1")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, ncol=len(field), fontsize=9, columnspacing=1, loc="upper center",
                bbox_to_anchor=(0.5, -0.08))
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "chart"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
