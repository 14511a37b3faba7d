"""Chronos-2 beside the default model: CPU time on the same cases, and whether a blend of the two pays.

python benchmarks/chronos_peer.py ../shared --suite beijing [--every 10] [--observed-weather]

The default's time is its whole backtest: reading, fitting, both baselines, outlooks and scores. Chronos-2's is
its bare calls for the scored leads, on every Nth issue and scaled to all; each call costs the same.
"""

import argparse
import time
from pathlib import Path
from unittest.mock import patch

import pandas as pd
from suites import SUITES, scored, with_outcomes

from hazecast.core.forecast import HORIZON, PUBLISHED_LEADS, QUANTILES
from hazecast.core.variables import WEATHER
from hazecast.core.weather import WeatherForecast, WeatherRun
from hazecast.models import Targets, get_model

KEY = ["station", "variable", "issue_time", "lead"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--suite", choices=SUITES, default="beijing")
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--observed-weather", action="store_true")
    arguments = parser.parse_args()
    suite, began = SUITES[arguments.suite], time.process_time()
    observations = suite.read(arguments.shared)
    ours = suite.backtest(observations, observed_weather=arguments.observed_weather).forecasts
    our_cpu_s = time.process_time() - began

    issues, weather = ours["issue_time"].unique(), None
    if arguments.observed_weather:
        measured = observations.select(variables=[name for name in observations.variables if name in WEATHER])
        weather = WeatherForecast((WeatherRun(None, measured),), observed=True)
    chronos = get_model("chronos-2").fit(observations.as_of(issues[0]), Targets(suite.stations, suite.variables))
    sample, began = issues[:: arguments.every], time.process_time()
    with patch.dict(HORIZON, PUBLISHED_LEADS):  # The outlook's later hours are not scored, so it is spared them.
        theirs = pd.concat([chronos.predict(observations.as_of(issue), issue, weather).to_table() for issue in sample])
    their_cpu_s = (time.process_time() - began) * len(issues) / len(sample)
    print(f"CPU seconds: default {our_cpu_s:.0f}, Chronos-2 {their_cpu_s:.0f}; ratio {our_cpu_s / their_cpu_s:.3f}")

    ours = ours[ours["issue_time"].isin(sample)]
    default, peer = (table.set_index(KEY)[list(QUANTILES)] for table in (ours.query("model == 'default'"), theirs))
    blends = [
        theirs.set_index(KEY)
        .assign(**(share * peer + (1 - share) * default), model=f"{share:.0%} chronos-2")
        .reset_index()
        for share in (0.25, 0.5)
    ]
    print(f"On {len(sample)} issues:")
    print(scored(with_outcomes(pd.concat([ours, theirs, *blends]), observations), ["variable", "model"]).round(3))


if __name__ == "__main__":
    main()
