"""Text from a sandbox, made fit for the frontend's Markdown."""

import re

from sandbox_protocol.text import one_line


def code(text: str) -> str:
    """Return `text` as a code span, in which no link or tag has any effect."""
    return f"`{one_line(text, 300).replace('`', "'") or ' '}`"


def plain(text: str) -> str:
    """Return `text` as words, of which none is a link, a tag or the end of a cell."""
    return re.sub(
        r"[!-/:-@[-`{-~]", lambda mark: f"&#{ord(mark[0])};", one_line(text, 300)
    )
