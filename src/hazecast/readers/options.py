"""What a user can say about files that do not say it themselves."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from hazecast.core.clock import parse_zone
from hazecast.core.errors import InputError

Stamp = Literal["start", "end"]
DateOrder = Literal["dmy", "mdy"]


@dataclass(frozen=True)
class ReadOptions:
    """Options that apply to every file of one reading. A known layout needs none.

    Attributes
    ----------
    timezone : The clock of stamps that state none, and the zone whose calendar days count.
    stamp : Whether an hourly stamp starts or ends its hour, where the file does not say.
    units : A unit by variable, such as `{"no2": "ppb"}`.
    columns : What a column holds, by its name or its position from 1. `"*"` stands for all the
        other columns, which are then one station each.
    renames : A new name by station.
    date_order : How to read a date such as 01/02/2024.
    """

    timezone: str | None = None
    stamp: Stamp | None = None
    units: Mapping[str, str] = field(default_factory=dict)
    columns: Mapping[str, str] = field(default_factory=dict)
    renames: Mapping[str, str] = field(default_factory=dict)
    date_order: DateOrder | None = None

    def __post_init__(self) -> None:
        if self.stamp not in (None, "start", "end"):
            raise InputError(f"A stamp cannot be {self.stamp!r}. Give start or end.")
        if self.date_order not in (None, "dmy", "mdy"):
            raise InputError(f"A date order cannot be {self.date_order!r}. Give dmy or mdy.")

    @property
    def zone(self) -> dt.tzinfo | None:
        return parse_zone(self.timezone) if self.timezone else None
