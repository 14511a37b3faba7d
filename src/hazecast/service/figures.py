"""The two figures that only the dashboard has: a map, and past issues against what happened."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.ticker import MaxNLocator

from hazecast.report.charts import MOST_DATE_LABELS, Chart
from hazecast.report.wording import Wording
from hazecast.sources.stations import KM_PER_DEGREE

WIDTH, HEIGHT, MARGIN = 560, 420, 34
LEAST_SPAN_KM = 5


@dataclass(frozen=True)
class Marker:
    """A place on the map. `value` is its index, or a dash."""

    latitude: float
    longitude: float
    label: str
    link: str
    value: str
    colour: str


@dataclass(frozen=True)
class Map:
    """Markers at their x and y, and a scale bar. There is no base map, as that would come from outside."""

    points: list[tuple[float, float, Marker]]
    bar_km: float
    bar_width: float
    width: int = WIDTH
    height: int = HEIGHT

    @classmethod
    def of(cls, markers: Sequence[Marker]) -> "Map | None":
        if not markers:
            return None
        north, east = np.array([(marker.latitude, marker.longitude) for marker in markers]).T
        east = (east - east[0] + 180) % 360 - 180  # A network may lie across the date line.
        x, y = KM_PER_DEGREE * east * np.cos(np.radians(north.mean())), -KM_PER_DEGREE * north
        spans = np.maximum([np.ptp(x), np.ptp(y)], LEAST_SPAN_KM)
        scale = float(((np.array([WIDTH, HEIGHT]) - 2 * MARGIN) / spans).min())
        across, down = (size / 2 + (km - (km.min() + km.max()) / 2) * scale for km, size in ((x, WIDTH), (y, HEIGHT)))
        bar_km = float(MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(0, WIDTH / scale / 2)[1])
        points = list(zip(across.round(1).tolist(), down.round(1).tolist(), markers, strict=True))
        return cls(points, bar_km, round(bar_km * scale, 1))


def track_chart(days: pd.DataFrame, title: str, say: Wording) -> Markup | None:
    """Draw the index as it was issued, with its 80% range, as it was amended, and as it was observed."""
    if days.empty or days["observed"].isna().all():
        return None
    dates = pd.date_range(days["date"].min(), days["date"].max()).strftime("%Y-%m-%d")
    issued, amended = (days[days["model"] == name].set_index("date").reindex(dates) for name in ("issued", "amended"))
    x, there = np.arange(len(dates)), issued["aqi"].notna().to_numpy()
    ticks = [(float(place), say.day(dates[place])) for place in x[:: -(-len(x) // MOST_DATE_LABELS)]]
    chart = Chart(title, (-0.5, len(x) - 0.5), ticks)
    chart.band("outer", x[there], issued["aqi_low"][there], issued["aqi_high"][there])
    chart.line("median", x, issued["aqi"])
    chart.line("measured", x, issued["observed"])
    chart.line("model-1 dots", x, amended["aqi"].where(amended["aqi"] != issued["aqi"]))
    return chart.svg()
