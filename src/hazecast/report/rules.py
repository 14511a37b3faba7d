"""The page of a station's rules, and the drawing of their tree."""

import textwrap
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.figure import Figure

from hazecast.core.clock import Step
from hazecast.report.page import ink, render, svg
from hazecast.standards import get_standard
from hazecast.trees.tree import LEAF, Tree

NEUTRAL = "#f4f6f8"
LINE = "#566170"


def rules_page(
    *,
    station: str,
    step: Step,
    lead: int,
    standard: str,
    elevated: int,
    rules: pd.DataFrame,
    scores: pd.DataFrame,
    drawing: Markup,
    notes: Sequence[str],
) -> str:
    """Lay out the tables of `RuleSet.to_table` and `LearntRules.scores` around a `tree_drawing`."""
    accuracy = scores.set_index("model")["accuracy"]
    return render(
        "trees/rules.html",
        station=station,
        step=step,
        lead=lead,
        standard=get_standard(standard),
        elevated=elevated,
        rules=rules.astype(object).where(rules.notna(), None).to_dict("records"),
        scores=scores.to_dict("records"),
        accuracy=accuracy,
        drawing=drawing,
        notes=notes,
    )


def tree_drawing(
    tree: Tree, features: Sequence[str], leaves: Mapping[int, tuple[int, int | None]], standard: str
) -> Markup:
    """Draw a tree from the root down, as SVG.

    Parameters
    ----------
    leaves : By node, from left to right: its rule's number, and its level or None for "as now".
    """
    x, depth = np.zeros(len(tree.feature)), np.zeros(len(tree.feature))
    x[list(leaves)] = range(len(leaves))
    tests = np.flatnonzero(tree.feature != LEAF).tolist()
    for node in tests:
        depth[tree.children[node]] = depth[node] + 1
    for node in tests[::-1]:
        x[node] = x[tree.children[node]].mean()

    figure = Figure(figsize=(0.85 * (len(leaves) + 1), 0.95 * (depth.max() + 0.8)))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-1, len(leaves)), ylim=(depth.max() + 0.4, -0.4))
    axes.set_axis_off()

    def box(left: float, top: float, text: str, fill: str, edge: str = LINE) -> None:
        frame = {"boxstyle": "round,pad=0.35", "facecolor": fill, "edgecolor": edge, "linewidth": 0.8}
        axes.text(left, top, text, ha="center", va="center", size=8.5, color=ink(fill), bbox=frame, parse_math=False)

    for node in tests:
        for child, sign in zip(tree.children[node], "≤>", strict=True):
            axes.plot(x[[node, child]], depth[[node, child]], color=LINE, linewidth=0.8)
            box(x[[node, child]].mean(), depth[node] + 0.5, f"{sign} {tree.threshold[node]:g}", "white", "none")
        box(x[node], depth[node], textwrap.fill(features[tree.feature[node]], 18), NEUTRAL)
    for node, (number, level) in leaves.items():
        fill = get_standard(standard).levels[level - 1].colour if level else "white"
        box(x[node], depth[node], f"Rule {number}\n{f'level {level}' if level else 'as now'}", fill)
    return svg(figure)
