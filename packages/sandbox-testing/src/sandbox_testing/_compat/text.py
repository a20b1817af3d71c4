"""Keeping what tests say as text, wherever it is written."""

from hashlib import sha256
import re

# Well under the 255 bytes that file systems allow.
_MAX_STEM_LENGTH = 120


def printable(text: str) -> str:
    """Return one line, with control characters spelled out."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def printable_lines(text: str) -> str:
    """Do the same, but keep line breaks and tabs."""
    return re.sub(r"[^\n\t]+", lambda match: printable(match[0]), text)


def markdown(text: str) -> str:
    """Return a code span that is safe in a table's cell."""
    if not (line := printable(text).strip()):
        return ""
    # A backslash before the bar would undo its escape in some renderers.
    line = re.sub(r"\\(?=\|)", r"\\ ", line).replace("|", r"\|")
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}" if "`" in line else f"`{line}`"


def cell(text: str) -> str:
    """Return a CSV cell that a spreadsheet does not take for a formula."""
    line = printable(text)
    return f"'{line}" if line.lstrip().startswith(("=", "+", "-", "@")) else line


def file_name(node_id: str) -> str:
    """Return a name that is safe on any file system, and only this test's."""
    stem = re.sub(r"[^A-Za-z0-9_]+", "-", node_id)[-_MAX_STEM_LENGTH:].strip("-")
    digest = sha256(node_id.encode(errors="backslashreplace")).hexdigest()[:12]
    return f"{stem or 'test'}-{digest}.txt"
