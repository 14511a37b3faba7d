"""Downloads from OpenAQ and Open-Meteo, as plain tables."""

from hazecast.sources.client import Connection, FetchError

__all__ = ["Connection", "FetchError"]
