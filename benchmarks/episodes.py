"""Tomorrow's heavy days (AQI above 200) at Dongsi in the Beijing suite's year, from all six pollutants.

python benchmarks/episodes.py ../shared
"""

import argparse
from pathlib import Path

import pandas as pd
from suites import SUITES

from hazecast.outlook import observed_days

SCORES = ["model", "count", "heavy_days", "pod", "far", "csi", "brier_skill", "level_accuracy", "coverage_80"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--year-before", action="store_true")
    arguments = parser.parse_args()
    suite = SUITES["beijing"].year_before() if arguments.year_before else SUITES["beijing"]
    observations = suite.read(arguments.shared)
    for observed_weather in (False, True):
        result = suite.backtest(observations, stations=["Dongsi"], variables=[], observed_weather=observed_weather)
        print("observed weather" if observed_weather else "history")
        print(result.scores.days.query("lead_day == 1")[SCORES].round(3).to_string(index=False), flush=True)
    # A second persistence, by the day: tomorrow is heavy if the last whole day was.
    heavy = observed_days(observations.select(["Dongsi"]), "cn").dropna(subset="aqi").set_index("date")["heavy"]
    days = result.outlook.query("model == 'default' & lead_day == 1")["date"]
    before = (days.astype("datetime64[s]") - pd.Timedelta(days=2)).dt.strftime("%F")
    happened, called = heavy.reindex(days).dropna().astype(bool), heavy.reindex(before).set_axis(days).eq(True)
    called = called[happened.index]
    print(f"CSI of persisting the last whole day: {(called & happened).sum() / (called | happened).sum():.3f}")


if __name__ == "__main__":
    main()
