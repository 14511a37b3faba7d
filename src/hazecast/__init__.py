"""Air-quality forecasts from the files that monitoring networks export.

Names load on first use, so that importing the package, and `hazecast --help`, stay quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hazecast.core.errors import HazecastError, InputError
    from hazecast.core.observations import Observations
    from hazecast.models.saving import Model, load_model
    from hazecast.outlook import aqi_table
    from hazecast.readers import ReadOptions, read
    from hazecast.workflows.backtest import backtest
    from hazecast.workflows.demo import demo
    from hazecast.workflows.forecast import fit, forecast
    from hazecast.workflows.result import Result

_HOMES = {
    "HazecastError": "core.errors",
    "InputError": "core.errors",
    "Model": "models.saving",
    "Observations": "core.observations",
    "ReadOptions": "readers",
    "Result": "workflows.result",
    "aqi_table": "outlook",
    "backtest": "workflows.backtest",
    "demo": "workflows.demo",
    "fit": "workflows.forecast",
    "forecast": "workflows.forecast",
    "load_model": "models.saving",
    "read": "readers",
}
__all__ = [
    "HazecastError", "InputError", "Model", "Observations", "ReadOptions", "Result",
    "aqi_table", "backtest", "demo", "fit", "forecast", "load_model", "read",
]  # fmt: skip


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'hazecast' has no attribute {name!r}")
    return getattr(import_module(f"hazecast.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
