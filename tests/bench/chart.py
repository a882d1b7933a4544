# SPDX-License-Identifier: GPL-2.0
"""The chart of Documentation/performance.md."""

import statistics

import matplotlib
from matplotlib.figure import Figure

COLOURS = {"ours": "#0b5cad", "in-tree, tuned": "#e08a1e", "TCP": "#8c8c8c", "raw verbs": "#cfcfcf"}


def draw(ratios, title, path):
    """`ratios[job][contender]` has a rate for each round, relative to the in-tree module's."""
    figure = Figure(figsize=(9, 4), layout="tight")
    axes = figure.subplots()
    width = 0.8 / len(COLOURS)
    for index, (name, colour) in enumerate(COLOURS.items()):
        rounds = [by_name[name] for by_name in ratios.values()]
        medians = list(map(statistics.median, rounds))
        spread = [[median - min(each) for median, each in zip(medians, rounds)],
                  [max(each) - median for median, each in zip(medians, rounds)]]
        axes.bar([job + (index + 0.5) * width - 0.4 for job in range(len(ratios))], medians, width,
                 yerr=spread, color=colour, label=name, error_kw={"linewidth": 0.7})
    axes.axhline(1, color="black", linewidth=0.8)
    axes.set_xticks(range(len(ratios)), ratios, fontsize=9)
    axes.set(title=title, ylabel="operations per second, in-tree = 1")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, ncol=len(COLOURS))
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "chart"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
