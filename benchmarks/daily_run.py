"""Time a daily run for 12 stations, with a day, a month and a year of issues behind it.

Usage: python benchmarks/daily_run.py DATA WORK

The whole command is timed: start-up, a new file, the issue, its report and the scores. There is no refit.
The earlier issues are one real issue under earlier dates.
"""

import sys
from pathlib import Path

from projects import CITY_DAY, city, hazecast, timed, with_archive


def main(data: Path, work: Path) -> None:
    for count in (1, 30, 365):
        root = with_archive(city(data, work, "timed"), count)
        cost = timed(hazecast("run", root, "--date", CITY_DAY))
        print(f"{count} issues behind: {cost}, {len(list(root.glob('models/*/*'))) - 1} refits")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))
