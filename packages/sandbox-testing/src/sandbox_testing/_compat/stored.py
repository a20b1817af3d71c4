"""The JSON files that one run writes and a later one reads."""

from collections.abc import Iterator
from contextlib import contextmanager
import json
from pathlib import Path
from typing import Any

from .errors import CompatError

VERSION = 1


def write(path: Path, kind: str, content: dict[str, Any]) -> None:
    """Write a file that says what it is."""
    stored = {"format": f"sandbox-compat {kind}", "version": VERSION, **content}
    path.write_text(json.dumps(stored, indent=1) + "\n", encoding="ascii")


@contextmanager
def reading(path: Path, kind: str) -> Iterator[dict[str, Any]]:
    """Give a file's content, and blame the file if it turns out to be misshapen."""
    wrong = f"{path} is not a {kind} of sandbox-compat"
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] != f"sandbox-compat {kind}":
            raise CompatError(wrong)
        if stored["version"] != VERSION:
            raise CompatError(
                f"{path} has version {stored['version']}, and this release reads"
                f" version {VERSION}"
            )
        yield stored
    except OSError as err:
        raise CompatError(f"Cannot read {path}: {err.strerror}") from err
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as err:
        raise CompatError(f"{wrong}: {err!r}") from err
