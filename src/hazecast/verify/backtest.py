"""The scores of many issues, by lead."""

from dataclasses import dataclass

import pandas as pd

from hazecast.core.observations import Observations
from hazecast.verify.cases import day_cases, value_cases
from hazecast.verify.events import reliability
from hazecast.verify.measures import score


@dataclass(frozen=True, eq=False)
class Scores:
    """Every model on the same cases. A score that its cases leave undefined is NaN.

    Attributes
    ----------
    leads : By `model`, `variable` and `lead`: `count`, `mae`, `rmse`, `bias` and `quantile_score` in the
        variable's unit, and `nmb`, `correlation`, `mae_skill` (against persistence) and `coverage_80`.
    days : The daily AQI by `model` and `lead_day`: the same but for the quantile score; `range_accuracy`,
        `level_accuracy` and `primary_accuracy`; and for heavy days `heavy_days` (how many were observed),
        `pod`, `far`, `csi`, `brier` and `brier_skill` (against climatology).
    reliability : By `model`, the `frequency` of heavy days among the `count` that were given a `probability`.
    """

    leads: pd.DataFrame
    days: pd.DataFrame
    reliability: pd.DataFrame

    def to_table(self) -> pd.DataFrame:
        """Return scores.csv. The outlook's rows have the variable `daily_aqi`, and their lead is `lead_day`."""
        days = self.days.rename(columns={"lead_day": "lead"}).assign(variable="daily_aqi")
        return pd.concat([self.leads, days], ignore_index=True).astype({"heavy_days": "Int64"})


def score_backtest(
    forecasts: pd.DataFrame, outlook: pd.DataFrame, observations: Observations, observed_days: pd.DataFrame
) -> Scores:
    """Score the rows of forecasts.parquet and outlook.csv against raw observations and the days made from them.

    A case counts only if it was observed and every model that forecasts its variable forecast it.
    """
    days = day_cases(outlook, observed_days)
    return Scores(
        leads=score(value_cases(forecasts, observations), ["model", "variable", "lead"]),
        days=score(days, ["model", "lead_day"]),
        reliability=reliability(days),
    )
