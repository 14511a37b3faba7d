"""The hybrid network on the `cities` suite, and whether blending it into the default helps.

    python benchmarks/hybrid_cities.py ../shared/data

The blend averages quantiles. Its weight is chosen on the year before the test year.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from hazecast import ReadOptions, backtest, read
from hazecast.core.forecast import LEVELS, QUANTILES

CITIES = ("Beijing", "Tianjin", "Shijiazhuang")
NETWORKS = ("bat-relieff-cbga", "cbga")
WEIGHTS = np.arange(11) / 10


def year_of_issues(record, year):
    """Return each model's quantiles by case, and what was observed."""
    models = ("default", *NETWORKS)
    table = backtest(
        record, f"{year - 1}-12-01", f"{year}-11-30", models=models, stations=CITIES, variables=["aqi"]
    ).forecasts
    measured = record.select(CITIES, ["aqi"]).to_table().dropna(subset="value")
    table = table.merge(measured, left_on=["station", "valid_time"], right_on=["station", "end"])
    models = dict(list(table.sort_values(["station", "issue_time", "lead"]).groupby("model", sort=False)))
    return {name: rows[list(QUANTILES)].to_numpy() for name, rows in models.items()}, models["default"][
        "value"
    ].to_numpy()


def scores(quantiles, observed):
    miss = observed[:, None] - quantiles
    return {
        "mae": np.abs(miss[:, 4]).mean(),
        "quantile_score": 2 * np.maximum(LEVELS * miss, (LEVELS - 1) * miss).mean(),
        "coverage_80": ((miss[:, 0] >= 0) & (miss[:, -1] <= 0)).mean(),
    }


def blend(models, network, weight):
    return (1 - weight) * models["default"] + weight * models[network]


def main(data):
    record = read(data / "china-capitals-daily-2014-2019.csv.gz", ReadOptions(timezone="Asia/Shanghai"))
    (earlier, seen), (models, observed) = (year_of_issues(record, year) for year in (2018, 2019))
    for network in NETWORKS:
        tried = {weight: scores(blend(earlier, network, weight), seen)["quantile_score"] for weight in WEIGHTS}
        weight = min(tried, key=tried.get)
        print(
            f"{network}, the year before: quantile score {tried[0]:.2f} alone, {tried[weight]:.2f} at weight {weight}"
        )
        models[f"default with {weight:.0%} {network}"] = blend(models, network, weight)
    print(f"{len(observed):,} cases")
    print(pd.DataFrame({name: scores(quantiles, observed) for name, quantiles in models.items()}).T.round(3))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
