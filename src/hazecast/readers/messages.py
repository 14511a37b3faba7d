"""Keeping notes short when there are thousands of files or stations."""

from collections import Counter
from collections.abc import Iterable

from hazecast.core.notes import Note

NOTES_OF_A_KIND = 12


def condensed(notes: Iterable[str]) -> tuple[str, ...]:
    """Drop repeats, and count the notes of one kind past the first dozen."""
    seen: Counter[str] = Counter()
    kept = []
    for note in dict.fromkeys(notes):
        kind = getattr(note, "template", note)
        seen[kind] += 1
        if seen[kind] <= NOTES_OF_A_KIND:
            kept.append(note)
    if left_out := seen.total() - len(kept):
        kept.append(Note("{count} more notes like those above are not shown.", count=left_out))
    return tuple(kept)
