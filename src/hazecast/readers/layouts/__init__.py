"""The publishers' layouts. A new one is a module here and a line in `LAYOUTS`."""

from typing import Any

import pandas as pd

from hazecast.readers.layouts import airnow, china, cpcb, eea, epa, open_meteo, openaq, uci, uk_air, waqi

LAYOUTS = (
    china.NETWORK,
    china.DAILY,
    uci.BEIJING,
    uci.ITALY,
    uk_air.UK_AIR,
    airnow.AIRNOW,
    epa.DAILY,
    openaq.FILES,
    openaq.REPLIES,
    eea.PARQUET,
    eea.LEGACY,
    cpcb.REPORT,
    cpcb.TABLES,
    waqi.WAQI,
    open_meteo.OPEN_METEO,
)


def json_frames(document: Any) -> list[pd.DataFrame]:
    """Return the tables in a JSON document: a publisher's reply, or else a list of rows."""
    for layout in LAYOUTS:
        if layout.from_json and (frames := layout.from_json(document)) is not None:
            return frames
    return [pd.json_normalize(document)] if document else []
