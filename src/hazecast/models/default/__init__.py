"""The default forecaster. `docs/skill.md` describes the method."""

from hazecast.models.default.fitting import Default
from hazecast.models.default.model import FittedDefault

__all__ = ["Default", "FittedDefault"]
