"""Tells from an integration's files which capabilities it uses.

It is a guess from names and words. So it errs towards yes, and misses a use that is
only in a library.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
import re

from sandbox_protocol.tables.capabilities import CAPABILITIES

# Far more than any integration's own code.
_MAX_FILES = 2000
_MAX_BYTES = 32 * 2**20


def used_in(folder: Path, capabilities: Collection[str]) -> set[str]:
    """Return those of the capabilities that the code in a folder uses. This blocks."""
    rows = {each: CAPABILITIES[each] for each in capabilities}
    modules = {each.name.removesuffix(".py") for each in folder.iterdir()}
    used = {k for k, row in rows.items() if modules & {*row.files, *row.domains}}
    for text in _texts(folder):
        used |= {
            name
            for name, row in rows.items()
            if name not in used and row.signs and re.search(row.signs, text)
        }
    return used


def _texts(folder: Path) -> Iterator[str]:
    left = _MAX_BYTES
    paths = chain([folder / "manifest.json"], folder.rglob("*.py"))
    for path in islice(filter(Path.is_file, paths), _MAX_FILES):
        with suppress(OSError), path.open("rb") as file:
            left -= len(data := file.read(left))
            yield data.decode(errors="replace")
