"""Small line charts from tables, as SVG of a few kilobytes.

A page holds hundreds of them, and a Matplotlib figure each would take ten times the bytes and far more of the time.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from hazecast.core.clock import DAY, HOUR, Step, local_dates, midnights
from hazecast.report.page import render
from hazecast.report.wording import Wording

WIDTH, HEIGHT = 340, 180
LEFT, RIGHT, TOP, BOTTOM = 38, 330, 8, 158
MOST_DATE_LABELS = 6
REFERENCES = ("persistence", "climatology")
MODEL_STYLES = 4


@dataclass
class Chart:
    """Shapes on one pair of axes. A style is a class in `charts.css`, and the vertical axis includes zero."""

    title: str
    x_range: tuple[float, float]
    x_ticks: Sequence[tuple[float, str]]
    percent: bool = False
    _shapes: list[tuple[str, np.ndarray, np.ndarray]] = field(default_factory=list)

    def line(self, style: str, x: ArrayLike, y: ArrayLike) -> None:
        """Add a line that breaks at NaN. A point between two breaks shows as a dot."""
        self._shapes.append((style, np.asarray(x, float), np.asarray(y, float)))

    def band(self, style: str, x: np.ndarray, low: ArrayLike, high: ArrayLike) -> None:
        self.line(style, np.r_[x, x[::-1]], np.r_[np.asarray(low), np.asarray(high)[::-1]])

    def svg(self, marker: float | None = None) -> Markup:
        """Draw the chart, with an upright line at `marker`."""
        values = np.concatenate([[0.0], *(y for _, _, y in self._shapes)])
        top = 1.0 if self.percent else np.nanmax(values) or 1.0
        y_ticks = np.asarray(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]).tick_values(0, top))

        def across(x: ArrayLike) -> np.ndarray:
            return np.interp(np.asarray(x, float), self.x_range, (LEFT, RIGHT)).round(1)

        def up(y: np.ndarray) -> np.ndarray:
            return np.interp(y, (0, y_ticks[-1]), (BOTTOM, TOP)).round(1)

        y_labels = [f"{tick:.0%}" if self.percent else f"{tick:g}" for tick in y_ticks]
        return Markup(
            render(
                "chart.svg",
                title=self.title,
                frame={"width": WIDTH, "height": HEIGHT, "left": LEFT, "right": RIGHT, "top": TOP, "bottom": BOTTOM},
                x_ticks=[(across(x), label) for x, label in self.x_ticks],
                y_ticks=zip(up(y_ticks), y_labels, strict=True),
                shapes=[(style, _path(across(x), up(y))) for style, x, y in self._shapes],
                marker=None if marker is None else across(marker),
            )
        )


def _path(x: np.ndarray, y: np.ndarray) -> str:
    present = ~np.isnan(y)
    opens = present & ~np.r_[False, present[:-1]]
    points = zip(x[present].tolist(), y[present].tolist(), opens[present].tolist(), strict=True)
    return "".join(f"M{x:g} {y:g}h0" if first else f"L{x:g} {y:g}" for x, y, first in points)


def fan_chart(forecast: pd.DataFrame, measured: pd.Series, step: Step, title: str, say: Wording) -> Markup:
    """Draw one series of one issue: the median, the middle 40% and the middle 80%, beside what was measured.

    Parameters
    ----------
    forecast : Its rows of forecasts.parquet, in order of lead.
    measured : Values by the end of their period. Those after the issue time are drawn as what then happened.
    """
    issue_time = forecast["issue_time"].iloc[0]
    valid, ends = pd.DatetimeIndex(forecast["valid_time"]), pd.DatetimeIndex(measured.index)

    def hours(times: pd.DatetimeIndex) -> np.ndarray:
        return np.asarray((times - issue_time) / HOUR)

    x, past = hours(valid), hours(ends)
    dates = local_dates(ends).union(local_dates(valid)).unique()
    starts = hours(midnights(dates, issue_time.tzinfo))
    x_range = (past.min(initial=0), x[-1])
    # An hourly chart marks the midnight that starts a day. A day's value stands at the midnight that ends it.
    named = dates - DAY if step == "day" else dates
    inside = np.flatnonzero((starts >= x_range[0]) & (starts <= x_range[1] - (4 if step == "hour" else 24)))
    ticks = [(starts[i], say.day(named[i])) for i in inside[:: max(-(-len(inside) // MOST_DATE_LABELS), 1)]]

    chart = Chart(title, x_range, ticks)
    chart.band("outer", x, forecast["q10"], forecast["q90"])
    chart.band("inner", x, forecast["q30"], forecast["q70"])
    chart.line("median", x, forecast["q50"])
    chart.line("measured", past[past <= 0], measured.to_numpy()[past <= 0])
    chart.line("happened", past[past > 0], measured.to_numpy()[past > 0])
    return chart.svg(marker=0)


def model_styles(models: Sequence[str]) -> dict[str, str]:
    """Give each model a line style; the two references always look the same, and come last."""
    others = [model for model in models if model not in REFERENCES]
    styles = {model: f"model-{number % MODEL_STYLES}" for number, model in enumerate(others)}
    return styles | {model: model for model in REFERENCES if model in models}


def lead_chart(scores: pd.DataFrame, lead: str, score: str, styles: dict[str, str], title: str) -> Markup:
    """Draw one score against lead, a line per model. Shares (coverage, accuracy, CSI) are drawn from 0 to 100%."""
    first, last = int(scores[lead].min()), int(scores[lead].max())
    every = 12 if last > 24 else 1
    ticks = [(value, str(value)) for value in range(first, last + 1) if value % every == 0 or value == first]
    chart = Chart(title, (first, max(last, first + 1)), ticks, percent=score not in ("mae", "rmse", "quantile_score"))
    if score == "coverage_80":
        chart.line("target", [first, last], [0.8, 0.8])
    for model, style in reversed(styles.items()):
        rows = scores[scores["model"] == model].sort_values(lead)
        chart.line(style, rows[lead], rows[score])
    return chart.svg()


def reliability_chart(reliability: pd.DataFrame, styles: dict[str, str], title: str) -> Markup:
    """Draw how often heavy days came against the chance that each model gave them."""
    chart = Chart(title, (0, 1), [(tick, f"{tick:.0%}") for tick in np.linspace(0, 1, 5)], percent=True)
    chart.line("target", [0, 1], [0, 1])
    for model, style in reversed(styles.items()):
        rows = reliability[reliability["model"] == model].sort_values("probability")
        chart.line(style, rows["probability"], rows["frequency"])
        dots = rows[["probability", "frequency"]].to_numpy().repeat(2, axis=0)
        dots[1::2] = np.nan
        chart.line(f"{style} dots", *dots.T)
    return chart.svg()
