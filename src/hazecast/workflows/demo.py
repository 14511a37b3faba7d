"""The whole job on the measurements that come with the package."""

from dataclasses import replace
from importlib.resources import as_file, files

from hazecast.core.clock import DAY
from hazecast.core.notes import Note
from hazecast.readers import read
from hazecast.workflows.backtest import backtest
from hazecast.workflows.plan import settle_time
from hazecast.workflows.result import Result

BACKTEST_DAYS = 30
CREDIT = Note("Demo data: Marylebone Road, London, from the R package openair (MIT licence).")


def demo() -> Result:
    """Issue a forecast at the end of the record, and one on each of the 30 days before to show how well it does."""
    with as_file(files("hazecast") / "demo_data" / "marylebone.csv.gz") as path:
        observations = read(path)
    end = settle_time(observations, None)
    result = backtest(observations, end - BACKTEST_DAYS * DAY, end)
    return replace(result, notes=(CREDIT, *result.notes))
