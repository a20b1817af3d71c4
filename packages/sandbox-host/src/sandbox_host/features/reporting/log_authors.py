"""Makes main's record of what a child has logged, which says who wrote it.

Only an integration's package is its own. The `loggers` of its manifest name libraries
that main and other sandboxes may use too, so they only tell which of many it was.
"""

from collections.abc import Collection, Mapping
import logging
from posixpath import normpath
import re

from homeassistant.loader import Integration

from sandbox_protocol.messages.reporting.logs_pb2 import LogRecord
from sandbox_protocol.text import printable

from ...model.limits import MAX_LOG_AUTHORS
from ...util.log_guard import as_field, disarm, is_imitation


def libraries_of(integration: Integration) -> list[str]:
    """Return the modules that an integration brings. A custom one could name any."""
    if not integration.is_built_in:
        return []
    required = (re.split(r"[^\w.-]", each)[0] for each in integration.requirements)
    names = (*(integration.loggers or ()), *required)
    return [each.lower().replace("-", "_") for each in names]


def signed(
    message: LogRecord,
    group: str,
    packages: Mapping[str, Collection[str]],
    roots: Collection[str],
) -> logging.LogRecord:
    """Return the record of a process that runs these packages, with their libraries.

    A path is shown without the one of `roots` that it starts with.
    """
    mark = f"sandbox:{_authors(message, group, packages)}:"
    name = as_field(message.logger)
    is_own = any(f"{name}.".startswith(f"{each}.") for each in packages)

    path = normpath(as_field(message.path, 500))
    for root in roots:
        path = path.removeprefix(root)
    folders = (each.removeprefix("homeassistant.").split(".") for each in packages)
    # The frontend blames the integration that the logger names, or else the path.
    if path.split("/")[:2] not in folders and (
        not is_own or path.startswith("custom_components/")
    ):
        path = mark + path

    record = logging.LogRecord(
        name if is_own else mark + name,
        min(message.level, logging.CRITICAL),
        path,
        message.line,
        _passage(message.message, mark, marks_all=not is_own),
        None,
        None,
    )
    record.threadName = as_field(message.thread, 50)
    if message.traceback:
        record.exc_info = (None, None, None)
        # Its first line starts a line of the log, as a message's further ones do.
        text = _passage(f"\n{message.traceback}", mark, marks_all=False)[1:]
        record.exc_text = text[1:] if text.startswith(" Traceback (") else text
    return record


def _authors(
    message: LogRecord, group: str, packages: Mapping[str, Collection[str]]
) -> str:
    """Name all who may have written it. Of many, name those whose code it is from."""
    authors = list(packages)
    if len(authors) > MAX_LOG_AUTHORS:
        authors = likely_authors(message, packages)
    if not 0 < len(authors) <= MAX_LOG_AUTHORS:
        return f"group={group}"
    return "|".join(sorted(each.rpartition(".")[2] for each in authors))


def likely_authors(
    message: LogRecord, packages: Mapping[str, Collection[str]]
) -> list[str]:
    """Return the packages that a record's path or logger points to, if any."""
    logger = f"{message.logger[:200].lower()}."
    path = f"/{message.path[-500:].lower()}".replace("/", ".")
    return [each for each in packages if f".{each}." in path] or [
        package
        for package, libraries in packages.items()
        if any(
            logger.startswith(f"{each}.") or f"-packages.{each}." in path
            for each in (package, *libraries)
        )
    ]


def _passage(text: str, mark: str, *, marks_all: bool) -> str:
    """Indent the lines after the first, which have no logger's name before them."""
    first, *further = printable(text).split("\n")
    marked = (
        f"{mark} {line}" if marks_all or is_imitation(line) else line
        for line in further
    )
    return disarm("\n ".join([first, *marked]))
