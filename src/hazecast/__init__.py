"""Air-quality forecasts from the files that monitoring networks export."""
