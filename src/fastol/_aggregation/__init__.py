"""Combining forecasts, in a backtest and live."""

from .backtest import Aggregation, aggregate
from .live import Aggregator

__all__ = ["Aggregation", "Aggregator", "aggregate"]
