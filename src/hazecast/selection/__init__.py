"""Weighing and selecting features. Fit a selector on training rows only; incomplete rows are left out."""

from hazecast.selection.classic import grey_grades, lasso_coefficients, principal_components
from hazecast.selection.relief import relieff, rrelieff
from hazecast.selection.rows import scale_by_range
from hazecast.selection.threshold import Choice, Subset, at_least, every_threshold, search_threshold
from hazecast.selection.weights import weigh_features

__all__ = [
    "Choice",
    "Subset",
    "at_least",
    "every_threshold",
    "grey_grades",
    "lasso_coefficients",
    "principal_components",
    "relieff",
    "rrelieff",
    "scale_by_range",
    "search_threshold",
    "weigh_features",
]
