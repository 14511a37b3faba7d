"""Find the English templates that a report may have to translate."""

import ast
from importlib.resources import files
from pathlib import Path

from jinja2 import nodes

from hazecast.report.page import TEMPLATES

SOURCE = Path(str(files("hazecast")))


def in_python(paths):
    """Yield the literal first argument of each `Note(...)` and `say(...)`, and each `template = "..."`."""
    for path in paths:
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "template":
                yield getattr(node.value, "value", "")
            if isinstance(node, ast.Call) and node.args and isinstance(node.args[0], ast.Constant):
                name = ast.unparse(node.func)
                if name.rpartition(".")[2] in ("Note", "say") or (name, path.name) == ("self", "wording.py"):
                    yield node.args[0].value


def in_templates():
    for path in sorted((SOURCE / "report" / "templates").glob("forecast/*.html")):
        for call in TEMPLATES.parse(path.read_text("utf-8")).find_all(nodes.Call):
            if getattr(call.node, "name", "") == "say" and isinstance(call.args[0], nodes.Const):
                yield call.args[0].value
