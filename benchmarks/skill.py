"""The default model's skill on the three suites, beside the baselines and the best peer.

python benchmarks/skill.py ../shared [--track history weather degraded] [--suite beijing] [--year-before]
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from suites import SUITES, scored, with_outcomes

SEASONS = np.array(["DJF", "MAM", "JJA", "SON"])


def run(name: str, track: str, arguments: argparse.Namespace) -> pd.DataFrame:
    suite = SUITES[name].year_before() if arguments.year_before else SUITES[name]
    began = time.process_time()
    observations = suite.read(arguments.shared)
    runs = suite.degraded_runs(observations, arguments.error) if track == "degraded" else None
    result = suite.backtest(observations, weather=runs, observed_weather=track == "weather")
    cpu_s = time.process_time() - began
    if arguments.keep:
        result.save(arguments.keep / f"{name}-{track}")
    cases = with_outcomes(result.forecasts, observations)
    table = scored(cases, ["model", "variable"])
    row = table.loc["default"].assign(**{model: table.loc[model, "mae"] for model in ("persistence", "climatology")})
    if not arguments.year_before:
        peers = pd.read_csv(arguments.shared / "benchmark" / "peers.csv")
        rivals = peers[(peers["suite"] == name) & peers["track"].isin(["history", track])]
        best = rivals.groupby("variable")[["mae", "quantile_score"]].min()
        row[["mae_ratio", "quantile_ratio"]] = row[["mae", "quantile_score"]] / best
    ours = cases[cases["model"] == "default"]
    ours = ours.assign(third=pd.cut(ours["lead"], 3), season=SEASONS[ours["valid_time"].dt.month % 12 // 3])
    for part in ("third", "season"):
        coverage = scored(ours, ["variable", part])["coverage_80"].groupby("variable")
        row[f"coverage_by_{part}"] = coverage.agg(lambda shares: f"{shares.min():.2f}-{shares.max():.2f}")
    days = result.scores.days.query("model == 'default'")
    row = row.assign(outlook_coverage=np.average(days["coverage_80"], weights=days["count"]), cpu_s=round(cpu_s))
    print(f"{name}, {track}\n{row.round(3).to_string()}\n", flush=True)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder that holds data/ and benchmark/peers.csv")
    parser.add_argument("--suite", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument(
        "--track", nargs="+", choices=["history", "weather", "degraded"], default=["history", "weather"]
    )
    parser.add_argument("--error", type=float, default=1, help="scales the degraded weather's error variance")
    parser.add_argument("--year-before", action="store_true", help="score the year on which settings are chosen")
    parser.add_argument("--keep", type=Path, help="a folder for the backtests' outputs")
    arguments = parser.parse_args()
    for track in arguments.track:
        ratios = pd.concat([run(name, track, arguments) for name in arguments.suite]).filter(like="_ratio")
        print(f"{track}, geometric means over {len(ratios)} rows:", np.exp(np.log(ratios).mean()).round(3).to_dict())


if __name__ == "__main__":
    main()
