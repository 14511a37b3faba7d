"""What a result says about itself: assumptions made, inputs set aside, things it lacked."""

from collections.abc import Iterable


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


def listed(names: Iterable[str], most: int = 10) -> str:
    """Join names for a sentence, each once, and count those past `most`.

    Examples
    --------
    >>> listed("abca", most=2)
    'a, b (+1)'
    """
    unique = [name[:120] for name in dict.fromkeys(names)]
    return ", ".join(unique[:most]) + (f" (+{len(unique) - most})" if len(unique) > most else "")
