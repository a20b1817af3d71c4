"""Tells from an integration's files what it uses of what a sandbox may lack.

It is a guess from the names in its code, and misses a use that is only in a library.
"""

import ast
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
import re

from sandbox_protocol.tables.capabilities import CAPABILITIES
from sandbox_protocol.tables.components import ABSENT_PLATFORMS
from sandbox_protocol.tables.entities import ENTITY_DOMAINS

# Far more than any integration's own code.
_MAX_FILES = 2000
_MAX_BYTES = 32 * 2**20

# A docstring or a comment, or else a string, in which neither begins.
_PROSE = re.compile(
    r'''""".*?"""|\#[^\n]*|("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')''', re.DOTALL
)
_IMPORT = re.compile(r"^ *((?:from [\w.]+ )?import (?:\([^)]*\)|.+))", re.MULTILINE)
_PLATFORM_NAME = re.compile(r"""\bPlatform\.(\w+)|\b(\w+)_DOMAIN\b|["'](\w+)["']""")
_FROM_YAML = (
    "async_get_engine",
    "async_setup_platform",
    "get_engine",
    "setup_platform",
)
_PACKAGES = ("custom_components.", "homeassistant.components.")


def used_in(folder: Path, capabilities: Collection[str]) -> set[str]:
    """Return those of the capabilities that the code in a folder uses. This blocks."""
    rows = {each: CAPABILITIES[each] for each in capabilities}
    modules = {each.name.removesuffix(".py") for each in folder.iterdir()}
    used = {k for k, row in rows.items() if modules & {*row.files, *row.domains}}
    for text in _texts(chain([folder / "manifest.json"], folder.rglob("*.py"))):
        used |= {
            name
            for name, row in rows.items()
            if name not in used and row.signs and re.search(row.signs, text)
        }
    return used


def mentions(folder: Path, *words: bytes) -> bool:
    """Return whether code has a word. This blocks, for far less long than `used_in`."""
    return any(word in data for data in _read(folder.rglob("*.py")) for word in words)


def absent_in(folder: Path, dependencies: Collection[str]) -> list[tuple[str, str]]:
    """Return the gaps that an integration is sure to have. This blocks.

    These are the platforms that Home Assistant would call, and those of some
    dependencies whose functions it imports. Constants and classes work anywhere.
    """
    gaps = [("platform", each) for each in ABSENT_PLATFORMS if _is_called(folder, each)]
    called = {
        name.removeprefix(package).partition(".")[0]
        for text in _texts(folder.rglob("*.py") if dependencies else ())
        for name in _imported(text)
        for package in _PACKAGES
        if name.startswith(package)
        and name.rpartition(".")[2].islower()
        and not name.endswith(".const")
    }
    return gaps + [("dependency", e) for e in sorted(called.intersection(dependencies))]


def platforms_in(folder: Path) -> list[str]:
    """Return the files that would be loaded as platforms, but for those that cross.

    An entity platform is loaded only if the code names it somewhere. This blocks.
    """
    named = {
        "".join(groups).lower()
        for code in _texts(folder.rglob("*.py"))
        for groups in _PLATFORM_NAME.findall(code)
    }
    names = {each.name.removesuffix(".py") for each in folder.iterdir()}
    return sorted(
        each
        for each in names - ENTITY_DOMAINS.keys()
        if _is_called(folder, each) or (each in named and each not in ABSENT_PLATFORMS)
    )


def _is_called(folder: Path, name: str) -> bool:
    """Return whether a file has a function that is called with no entry's help."""
    functions = "|".join(ABSENT_PLATFORMS.get(name, _FROM_YAML))
    texts = _texts((folder / f"{name}.py", folder / name / "__init__.py"))
    return any(re.search(rf"\b({functions})\b", each) for each in texts)


def _imported(text: str) -> Iterator[str]:
    for statement in _IMPORT.findall(text):
        with suppress(SyntaxError):
            match ast.parse(statement).body[0]:
                case ast.ImportFrom(module=module, names=names):
                    yield from (f"{module}.{each.name}" for each in names)
                case ast.Import(names=names):
                    yield from (each.name for each in names)


def _texts(paths: Iterable[Path]) -> Iterator[str]:
    """Yield the code in each file, without its comments and docstrings."""
    return (_PROSE.sub(r"\1", each.decode(errors="replace")) for each in _read(paths))


def _read(paths: Iterable[Path]) -> Iterator[bytes]:
    left = _MAX_BYTES
    for path in islice(filter(Path.is_file, paths), _MAX_FILES):
        with suppress(OSError), path.open("rb") as file:
            left -= len(data := file.read(left))
            yield data
