"""What all pages share: templates that escape users' text, and figures set inline."""

import io
import warnings

import matplotlib as mpl
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.figure import Figure

TEMPLATES = Environment(
    loader=PackageLoader("hazecast.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(template: str, **context: object) -> str:
    """Fill a template from `report/templates`."""
    return TEMPLATES.get_template(template).render(**context)


def svg(figure: Figure) -> Markup:
    """Return a figure as inline SVG. Its text stays text, so the browser's fonts draw Chinese."""
    buffer = io.StringIO()
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "hazecast"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(buffer, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    text = buffer.getvalue()
    return Markup(text[text.index("<svg") :])
