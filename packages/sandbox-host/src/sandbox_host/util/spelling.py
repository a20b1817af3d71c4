"""Finds the name that a user means, whatever its case and spaces."""

from collections.abc import Collection
from difflib import get_close_matches
import unicodedata


def tidied(text: str) -> str:
    """Return a name without stray white space, or the unseen marks of a paste."""
    seen = "".join(each for each in text if unicodedata.category(each) != "Cf")
    return " ".join(unicodedata.normalize("NFC", seen).split())


def folded(text: str) -> str:
    """Return what all spellings of a name have in common."""
    return tidied(unicodedata.normalize("NFKC", text)).casefold()


def spelled(text: str, known: Collection[str]) -> str:
    """Return the known name that a text spells, or else the text, tidied.

    Known names may differ in case alone. Each is then found by its own spelling.
    """
    for exact in (text, tidied(text)):
        if exact in known:
            return exact
    wanted = folded(text)
    return min((each for each in known if folded(each) == wanted), default=tidied(text))


def spelled_domain(text: str, known: Collection[str]) -> str:
    """Like `spelled`, where a space or a hyphen may stand for an underscore."""
    if (found := spelled(text, known)) in known:
        return found
    joined = spelled(found.replace(" ", "_").replace("-", "_"), known)
    return joined if joined in known else found


def nearest(text: str, known: Collection[str], likeness: float = 0.6) -> str | None:
    """Return the known name that a text may be a slip for."""
    by_fold = {folded(each): each for each in sorted(known)}
    found = get_close_matches(folded(text)[:100], by_fold, 1, likeness)
    return by_fold[found[0]] if found else None
