"""Reading the files that monitoring networks export.

A source passes through `files` (archives), `formats` (cells), `recognise` (header and layout), `translate`
(readings), `plausibility` (units), `grid` (hours or days) and `join`. A publisher is a module in `layouts`.
"""

from hazecast.readers.collect import Source
from hazecast.readers.join import read, read_parts
from hazecast.readers.options import ReadOptions
from hazecast.readers.weather import read_weather

__all__ = ["ReadOptions", "Source", "read", "read_parts", "read_weather"]
