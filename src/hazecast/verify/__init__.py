"""Scores: pure functions of forecasts and observations."""

from hazecast.verify.backtest import Scores, score_backtest

__all__ = ["Scores", "score_backtest"]
