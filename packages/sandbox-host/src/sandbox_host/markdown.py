"""Text from a sandbox, made fit for the frontend's Markdown."""

from sandbox_protocol.text import one_line


def code(text: str) -> str:
    """Return `text` as a code span, in which no link or tag has any effect."""
    return f"`{one_line(text, 300).replace('`', "'") or ' '}`"
