"""Warning tiers as a user writes them in TOML."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

from hazecast.core.errors import InputError
from hazecast.outlook import DEFAULT_TIERS, Spell, Tier
from hazecast.standards.model import Mark

EXAMPLE = "yellow = [{ above = 200 }, { above = 150, days = 2 }]"


def read_tiers(path: Path | None) -> tuple[Tier, ...]:
    """Read a file's `[warnings]` table. With no file, return the default tiers."""
    if path is None:
        return DEFAULT_TIERS
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be read as TOML ({error}). Write each tier as: {EXAMPLE}") from error
    return parse_tiers(settings.get("warnings", settings), str(path))


def parse_tiers(table: Mapping[str, Any], where: str) -> tuple[Tier, ...]:
    """Turn a table of tiers, lowest first, each a list of spells, into `Tier`s.

    Examples
    --------
    >>> parse_tiers(tomllib.loads(EXAMPLE), "example")[0].spells[1]
    Spell(above=150, days=2, peak_above=None, peak_days=1)
    """
    try:
        return tuple(Tier(name, tuple(map(_spell, spells))) for name, spells in table.items())
    except (TypeError, ValueError, AttributeError) as error:
        raise InputError(
            f"{where}: a warning tier is not understood. Each is a list of spells with `above`, and perhaps `days`, "
            f"`peak_above` and `peak_days`, such as: {EXAMPLE}"
        ) from error


def _spell(settings: Mapping[str, Any]) -> Spell:
    spell = Spell(**settings)
    for threshold in (spell.above, spell.peak_above or 0):
        if not isinstance(threshold, int | float) and threshold not in get_args(Mark):
            raise ValueError(threshold)
    if min(spell.days, spell.peak_days) < 1:
        raise ValueError(spell)
    return spell
