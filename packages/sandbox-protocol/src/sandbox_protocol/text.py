"""Text from a peer, made fit to show."""

import os
from pathlib import PurePath
import re

from .limits import MAX_TEXT_CHARS

# Control characters other than tab and newline, and surrogates, which UTF-8 lacks.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
# A path is shown whole, unless it was made to flood a screen.
_MAX_PATH_CHARS = 300


def printable(text: str, limit: int = MAX_TEXT_CHARS) -> str:
    """Return `text` cut to `limit`, with anything a terminal would obey escaped."""
    if len(text) > limit:
        text = f"{text[:limit]}…"
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str, limit: int = 200) -> str:
    """Return `text` as one short, printable line."""
    return printable(text, limit).replace("\n", "\\n")


def well_formed(text: str) -> str:
    """Return `text` with U+FFFD for each half of a character, which UTF-8 lacks."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def shown(path: PurePath) -> str:
    """Return a path that a child may have chosen, fit for a terminal or a log."""
    return one_line(os.fsencode(path).decode(errors="replace"), _MAX_PATH_CHARS)
