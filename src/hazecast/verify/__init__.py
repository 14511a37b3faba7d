"""Scores: pure functions of forecasts and observations."""
