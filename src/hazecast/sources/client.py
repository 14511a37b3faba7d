"""A patient client for a JSON service: it keeps to the limits, retries, caches, and hides its key."""

import gzip
import hashlib
import json
import logging
import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar
from urllib.parse import quote_plus

import httpx
import pandas as pd

from hazecast.core.errors import HazecastError
from hazecast.core.output import staged

T = TypeVar("T")

ATTEMPTS = 4
TIMEOUT_S = 60
MAX_WAIT_S = 120  # A longer wait is for an hourly or daily limit, and a daily run should go on without.
FRESH_S = 600  # For this long, even a reply that may still change is taken from the cache.
TRANSIENT = {408, 429, 500, 502, 503, 504}
RESUME = "Try again later; what has been downloaded is kept, and the download will resume."


class FetchError(HazecastError):
    """A download that failed, or that found nothing."""


@dataclass(frozen=True)
class Connection:
    """Where downloads come from, and where they are kept.

    Attributes
    ----------
    base_url : Stands in for the service's own address. By default, the service's environment variable does.
    cache : By default `$HAZECAST_CACHE`, or `hazecast` in the user's cache folder.
    refresh : Download again what the cache holds.
    """

    base_url: str | None = None
    cache: Path | None = None
    refresh: bool = False


class Client:
    """The part that services share. Use one in a `with` block."""

    name: str
    url_variable: str
    key_variable: str

    def __init__(self, connection: Connection | None = None) -> None:
        connection = connection or Connection()
        user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        self.base_url = (connection.base_url or os.environ.get(self.url_variable, "")).rstrip("/")
        self.key = os.environ.get(self.key_variable, "").strip()
        if not (self.key.isascii() and self.key.isprintable()):
            raise FetchError(f"{self.key_variable} holds characters that no key has. Set it to the key alone.")
        self._cache = connection.cache or Path(os.environ.get("HAZECAST_CACHE") or user_cache / "hazecast")
        self._refresh = connection.refresh
        self._calls: list[tuple[float, float]] = []
        self._not_before = 0.0

    def __enter__(self) -> Self:
        self.http = httpx.Client(timeout=TIMEOUT_S, headers={"User-Agent": "hazecast"})
        logging.getLogger("httpx").addFilter(self._hide_key_in_log)  # httpx logs each address in full.
        return self

    def __exit__(self, *exception: object) -> None:
        logging.getLogger("httpx").removeFilter(self._hide_key_in_log)
        self.http.close()

    @property
    def limits(self) -> dict[int, int]:
        """By a span in seconds, the calls allowed in it."""
        raise NotImplementedError

    def send(self, url: str, query: dict[str, Any]) -> httpx.Response:
        """Make one request, with the key where the service wants it."""
        raise NotImplementedError

    def pause_s(self, reply: httpx.Response) -> float:
        """Return how long the service asks to be left alone after this reply."""
        raise NotImplementedError

    def get(
        self,
        url: str,
        query: dict[str, Any],
        parse: Callable[[Any], T],
        *,
        settled: pd.Timestamp | None = None,
        calls: float = 1,
    ) -> T:
        """Return the parsed reply, from the cache if it is fresh or was saved after the data had `settled`.

        `calls` is what the request counts for against the limits. Only replies that parse are cached.
        """
        path = self._cache / f"{hashlib.sha256(json.dumps([url, query]).encode()).hexdigest()}.json.gz"
        with suppress(OSError, EOFError, ValueError):  # Whatever the cache cannot give is downloaded.
            good_from = min(time.time() - FRESH_S, settled.timestamp() if settled else float("inf"))
            if not self._refresh and path.stat().st_mtime >= good_from:
                return parse(json.loads(gzip.decompress(path.read_bytes())))
        reply = self._request(url, query, calls)
        try:
            parsed = parse(reply.json())
        except (ValueError, LookupError, TypeError, AttributeError):
            raise FetchError(
                f"{self.name} sent a reply that cannot be read ({self._reason(reply)}). "
                f"Check the base address ({self.url_variable}), or try again later."
            ) from None
        try:
            with staged(self._cache) as scratch:
                (scratch / path.name).write_bytes(gzip.compress(reply.content, 5))
        except HazecastError:
            raise FetchError(
                f"{self._cache}: cannot keep downloads there. Set HAZECAST_CACHE to another folder."
            ) from None
        return parsed

    def _request(self, url: str, query: dict[str, Any], calls: float) -> httpx.Response:
        for attempt in range(ATTEMPTS):
            self._take_turn(calls)
            backoff_s = 2.0**attempt
            try:
                reply = self.send(url, query)
            except (httpx.InvalidURL, httpx.UnsupportedProtocol):
                raise FetchError(
                    f"The base address of {self.name} is not a web address. Begin it with https://."
                ) from None
            except httpx.RequestError as error:
                failure = f"could not be reached ({self._hide_key(str(error) or type(error).__name__)})"
                self._not_before = time.monotonic() + backoff_s
                continue
            retry_after = reply.headers.get("Retry-After", "")
            pause_s = float(retry_after) if retry_after.isdecimal() else self.pause_s(reply)
            self._not_before = time.monotonic() + max(pause_s, 0 if reply.is_success else backoff_s)
            if reply.is_success:
                return reply
            failure = f"answered {reply.status_code} ({self._reason(reply)})"
            if reply.status_code not in TRANSIENT:
                self._not_before = 0
                remedy = f"the key in {self.key_variable}" if reply.status_code in (401, 403) else "what was asked for"
                raise FetchError(f"{self.name} {failure}. Check {remedy}.")
            if pause_s > MAX_WAIT_S:
                break
        raise FetchError(f"{self.name} {failure}. {RESUME}")

    def _take_turn(self, calls: float) -> None:
        """Wait until the service's last word and its published limits both allow a request."""
        now, start = time.monotonic(), self._not_before
        for span_s, allowed in self.limits.items():
            spent = calls
            for when, cost in reversed(self._calls):
                if (spent := spent + cost) > allowed:
                    start = max(start, when + span_s)
                    break
        if start - now > MAX_WAIT_S:
            raise FetchError(f"{self.name} allows no more requests for {(start - now) / 60:.0f} minutes. {RESUME}")
        time.sleep(max(start - now, 0))
        self._calls.append((time.monotonic(), calls))

    def _reason(self, reply: httpx.Response) -> str:
        """Return the service's own words, on one short line."""
        text = reply.text
        with suppress(ValueError, StopIteration, TypeError):
            text = next(str(reply.json()[name]) for name in ("reason", "detail", "message") if name in reply.json())
        words = "".join(letter if letter.isprintable() else " " for letter in self._hide_key(text)[:200])
        return " ".join(words.split()).rstrip(".") or "empty"

    def _hide_key(self, text: str) -> str:
        return text.replace(quote_plus(self.key), "[key]").replace(self.key, "[key]") if self.key else text

    def _hide_key_in_log(self, record: logging.LogRecord) -> bool:
        record.msg, record.args = self._hide_key(record.getMessage()), ()
        return True


def months(start: pd.Timestamp, end: pd.Timestamp) -> list[tuple[pd.Timestamp, pd.Timestamp]]:
    """Cover a span with whole UTC months, so that another span asks for the same pieces and finds them cached."""
    first = start.tz_convert("UTC").normalize().replace(day=1)
    beginnings = pd.date_range(first, end.tz_convert("UTC"), freq="MS")
    return [(begins, begins + pd.offsets.MonthBegin()) for begins in beginnings if begins < end]
