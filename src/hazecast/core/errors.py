"""The errors that users see, alike in the library, the command and the service."""

from importlib.util import find_spec


class HazecastError(Exception):
    """A failure whose message names the cause and the remedy, so it needs no traceback."""


class InputError(HazecastError, ValueError):
    """A file, table or option that cannot be used as given."""


class MissingExtraError(HazecastError, ImportError):
    """A feature whose optional libraries are not installed."""


def require_extra(extra: str, feature: str, *modules: str) -> None:
    """Say what to install unless all of `modules` can be imported."""
    absent = [module for module in modules if find_spec(module) is None]
    if absent:
        raise MissingExtraError(
            f"{feature} needs {' and '.join(absent)}, from the '{extra}' extra. "
            f'Install it in a clone of hazecast with: pip install ".[{extra}]"'
        )
