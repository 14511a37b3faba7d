"""Forecast pages of the invented city."""

from dataclasses import replace

import numpy as np
import pandas as pd

from hazecast.core.forecast import HORIZON
from hazecast.outlook import daily_outlook, observed_days
from hazecast.report.forecast import forecast_page
from hazecast.verify import score_backtest
from tests.outlook.cases import forecast_after

SPREAD = np.exp(np.linspace(-0.6, 0.6, 20))


def issue(record, periods, model="default", scale=1.0):
    """Return the history after `periods`, and a forecast that is the truth times `scale`, spread both ways."""
    history, future = record.window(0, periods), record.window(periods, periods + HORIZON[record.step])
    names = [name for name in record.variables if not name.startswith(("wind", "temperature"))]
    forecast = forecast_after(
        history,
        count=len(SPREAD),
        drivers={"wind": 35, "recent": -12, "season": 8},
        conditions={name: future.get(name) for name in ("wind_speed", "wind_direction")},
        **{name: future.get(name)[..., None] * scale * SPREAD for name in names},
    )
    return history, replace(forecast, model=model)


def page(record, periods, standard="cn", area=None, scale=1.0, notes=(), **options):
    history, forecast = issue(record, periods, scale=scale)
    outlook = daily_outlook(forecast, history, standard, area=area)
    return forecast_page(
        history=history, forecasts=forecast.to_table(), outlook=outlook, standard=standard, notes=notes, **options
    )


def backtest_page(record, issues, standard="cn", notes=(), **options):
    runs = [
        issue(record, periods, model, scale)
        for model, scale in (("persistence", 1.5), ("climatology", 0.5), ("default", 1.1))
        for periods in issues
    ]
    outlooks = [daily_outlook(forecast, history, standard) for history, forecast in runs]
    forecasts = pd.concat([forecast.to_table() for _, forecast in runs], ignore_index=True)
    days = pd.concat([outlook.table for outlook in outlooks], ignore_index=True)
    return forecast_page(
        history=runs[-1][0],
        forecasts=forecasts,
        outlook=outlooks[-1],
        standard=standard,
        notes=notes,
        scores=score_backtest(forecasts, days, record, observed_days(record, standard)),
        observed=record,
        **options,
    )
