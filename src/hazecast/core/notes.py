"""What a result says about itself: assumptions made, inputs set aside, things it lacked."""

from collections.abc import Sequence


class Note(str):
    """An English sentence that keeps its template and fields, so a report can translate it.

    Examples
    --------
    >>> note = Note("{station} is silent.", station="Dongsi")
    >>> note, note.template
    ('Dongsi is silent.', '{station} is silent.')
    """

    template: str
    fields: dict[str, object]

    def __new__(cls, template: str, /, **fields: object) -> "Note":
        note = super().__new__(cls, template.format(**fields))
        note.template, note.fields = template, fields
        return note

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, object]]:
        return (self.template,), self.fields


def listed(names: Sequence[str], most: int = 8) -> str:
    """Join names for a sentence, and count those beyond the first `most`.

    Examples
    --------
    >>> listed(["a", "b", "c"], most=2)
    'a, b (+1)'
    """
    return ", ".join(names[:most]) + (f" (+{len(names) - most})" if len(names) > most else "")
