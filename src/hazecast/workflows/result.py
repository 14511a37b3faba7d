"""What a forecast or a backtest gives back, and how it is written."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from hazecast.core.notes import Note
from hazecast.core.observations import Observations
from hazecast.core.output import staged, write_table
from hazecast.outlook import Outlook
from hazecast.report.bulletin import bulletin
from hazecast.standards import Standard
from hazecast.verify import Scores

UPPER_BOUND = "observed weather: scores are an upper bound"
MOST_NOTES = 10
MORE_NOTES = Note("The report has more notes.")


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """One issue, or a backtest's many.

    Attributes
    ----------
    forecasts : A row per model, station, variable, issue and lead, with the mean and nine quantiles.
    outlook : A row per model, station, issue and day.
    notes : What was assumed, set aside or lacking.
    latest, history : The first model's last outlook, and the measurements that it saw.
    scores, observed : A backtest's scores, and the whole record that they were taken against.
    rules : Sentences for the saved rules that fire.
    """

    forecasts: pd.DataFrame
    outlook: pd.DataFrame
    notes: tuple[str, ...]
    standard: Standard
    latest: Outlook
    history: Observations
    scores: Scores | None = None
    observed: Observations | None = None
    observed_weather: bool = False
    rules: Sequence[str] = ()

    def __repr__(self) -> str:
        counts = self.forecasts[["issue_time", "station", "variable"]].nunique()
        return "<Result: {} issues, {} stations, {} variables; see .outlook and .forecasts>".format(*counts)

    def summary(self, language: str = "en") -> str:
        """Return the latest bulletin with its notes, and a backtest's scores averaged over leads."""
        notes = self.notes if len(self.notes) <= MOST_NOTES else (*self.notes[:MOST_NOTES], MORE_NOTES)
        text = bulletin(self.latest, self.standard, language, notes)
        if self.scores is None or self.scores.leads.empty:
            return text.rstrip()
        leads, keys = self.scores.leads.set_index(["variable", "model"]), ["variable", "model"]
        totals = leads[["mae", "quantile_score", "coverage_80"]].mul(leads["count"], axis=0).groupby(keys).sum()
        means = totals.div(leads["count"].groupby(keys).sum(), axis=0)
        return f"{text}\n{means.to_string(float_format='{:.2f}'.format)}"

    def report(self, language: str = "en") -> str:
        """Return report.html, in English ("en") or Chinese ("zh")."""
        from hazecast.report.forecast import forecast_page

        return forecast_page(
            history=self.history,
            forecasts=self.forecasts,
            outlook=self.latest,
            standard=self.standard,
            notes=self.notes,
            language=language,
            scores=self.scores,
            observed=self.observed,
            rules=self.rules,
        )

    def save(self, folder: Path | str, language: str = "en") -> None:
        """Write forecasts.parquet, outlook.csv, report.html and a backtest's scores.csv: all of them, or none."""
        tables = {"forecasts.parquet": self.forecasts, "outlook.csv": self.outlook}
        if self.scores:
            tables["scores.csv"] = self.scores.to_table().assign(standard=self.standard.name)
        with staged(Path(folder)) as scratch:
            for name, table in tables.items():
                write_table(table.assign(caveat=UPPER_BOUND) if self.observed_weather else table, scratch / name)
            (scratch / "report.html").write_text(self.report(language), encoding="utf-8")
