"""OpenAQ, version 3: the hourly measurements of chosen locations. See https://docs.openaq.org."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

import httpx
import pandas as pd

from hazecast.core.clock import DAY
from hazecast.sources.client import Client, Connection, FetchError, months

T = TypeVar("T")

BASE_URL = "https://api.openaq.org/v3"
PAGE = 1_000
SETTLES = 7 * DAY  # Providers deliver late, and OpenAQ itself waits three days before it archives a day.


@dataclass(frozen=True)
class Location:
    """A station. `sensors` gives each one's parameter by id; `first` and `last` are None where not stated."""

    id: int
    name: str
    zone: ZoneInfo
    latitude: float | None
    longitude: float | None
    sensors: dict[int, str]
    first: pd.Timestamp | None
    last: pd.Timestamp | None
    credit: str


class OpenAQ(Client):
    """The hosted service, which needs a free key, or a server at another address, which may not."""

    name = "OpenAQ"
    url_variable = "HAZECAST_OPENAQ_URL"
    key_variable = "OPENAQ_API_KEY"

    def __init__(self, connection: Connection | None = None) -> None:
        super().__init__(connection)
        if not self.key and not self.base_url:
            raise FetchError(f"OpenAQ needs a key. Get one at https://explore.openaq.org, and set {self.key_variable}.")
        self.base_url = f"{self.base_url.removesuffix('/v3')}/v3" if self.base_url else BASE_URL

    @property
    def limits(self) -> dict[int, int]:
        return {60: 60, 3_600: 2_000}

    def send(self, url: str, query: dict[str, Any]) -> httpx.Response:
        return self.http.get(url, params=query, headers={"X-API-Key": self.key} if self.key else {})

    def pause_s(self, reply: httpx.Response) -> float:
        """Stop when nothing remains, since repeated refusals get an account banned."""
        if reply.status_code != 429 and reply.headers.get("x-ratelimit-remaining") != "0":
            return 0
        reset = reply.headers.get("x-ratelimit-reset", "")
        seconds = int(reset) if reset.isdecimal() else 60
        return (
            seconds - time.time() if seconds > 1e9 else seconds
        )  # The docs say a timestamp; their example counts down.

    def location(self, number: int) -> Location:
        """Return the location with this id."""
        found = self.get(
            f"{self.base_url}/locations/{number}", {}, lambda reply: list(map(_location, reply["results"]))
        )
        if not found:
            raise FetchError(f"OpenAQ has no location {number}. Look its id up at https://explore.openaq.org.")
        return found[0]

    def near(self, point: tuple[float, float], radius_km: float, monitors_only: bool) -> list[Location]:
        """Return the fixed locations around a latitude and longitude."""
        query = {"coordinates": "{:.4f},{:.4f}".format(*point), "radius": round(1000 * radius_km), "mobile": False}
        return list(self._pages("locations", query | ({"monitor": True} if monitors_only else {}), _location))

    def hours(self, sensor: int, start: pd.Timestamp, end: pd.Timestamp) -> pd.DataFrame:
        """Return `time` (the end of the hour, UTC), `value`, `unit` and `flagged`, after `start` and up to `end`."""
        rows: list[tuple[pd.Timestamp, float | None, str, bool]] = []
        for begins, stops in months(start, end):
            query = {"datetime_from": f"{begins:%Y-%m-%dT%H:%M:%SZ}", "datetime_to": f"{stops:%Y-%m-%dT%H:%M:%SZ}"}
            rows += self._pages(f"sensors/{sensor}/hours", query, _hour, stops + SETTLES)
        table = pd.DataFrame(
            [row for row in rows if start < row[0] <= end], columns=["time", "value", "unit", "flagged"]
        )
        return table.drop_duplicates("time")

    def _pages(
        self, path: str, query: dict[str, Any], parse: Callable[[Any], T], settled: pd.Timestamp | None = None
    ) -> Iterator[T]:
        """Go on until a page is short: `meta.found` may be text such as ">1000"."""

        def parse_page(reply: dict[str, Any]) -> tuple[list[T], int]:
            return list(map(parse, reply["results"])), int(reply["meta"]["limit"])

        previous = None
        for page in count(1):
            asked = query | {"limit": PAGE, "page": page}
            results, limit = self.get(f"{self.base_url}/{path}", asked, parse_page, settled=settled)
            if results == previous:
                raise FetchError(f"OpenAQ sent the same page of {path} twice. Check the base address.")
            yield from results
            if len(results) < limit:
                return
            previous = results


def _location(result: dict[str, Any]) -> Location:
    first, last = (result.get(name) for name in ("datetimeFirst", "datetimeLast"))
    licences = [f"{item['attribution']['name']}, {item['name']}" for item in result.get("licenses") or ()]
    return Location(
        id=int(result["id"]),
        name=result["name"] or str(result["id"]),
        zone=ZoneInfo(result["timezone"]),
        latitude=result["coordinates"]["latitude"],
        longitude=result["coordinates"]["longitude"],
        sensors={int(sensor["id"]): sensor["parameter"]["name"] for sensor in result["sensors"]},
        first=first and pd.Timestamp(first["utc"]),
        last=last and pd.Timestamp(last["utc"]),
        credit="; ".join(licences) or result["provider"]["name"],
    )


def _hour(result: dict[str, Any]) -> tuple[pd.Timestamp, float | None, str, bool]:
    end = pd.Timestamp(result["period"]["datetimeTo"]["utc"]).tz_convert("UTC")
    value = None if result["value"] is None else float(result["value"])
    return end, value, result["parameter"]["units"], bool(result["flagInfo"]["hasFlags"])
