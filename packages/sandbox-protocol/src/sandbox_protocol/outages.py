"""Which capabilities are off, and why."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
import logging
from pathlib import Path
import re
from types import ModuleType
from typing import NoReturn

from .tables.capabilities import CAPABILITIES, OF_DOMAIN
from .text import one_line

_LOGGER = logging.getLogger(__name__)

_MAX_CAUSE_CHARS = 300


def explain(capability: str) -> str:
    """Return what one who tries to use a capability that is off is told."""
    return (
        "This release of Home Assistant has changed something that Sandbox relies on."
        " Until Sandbox is updated, a sandboxed integration does without"
        f" {CAPABILITIES[capability].label}"
    )


def import_whole(name: str) -> None:
    """Import a module, and raise now for a name that it would later fail to find.

    Those are the `module.name` in its source, for each module of Home Assistant's.
    """
    members = vars(import_module(name))
    owners = {
        alias: each
        for alias, each in members.items()
        if isinstance(each, ModuleType) and each.__name__.startswith("homeassistant.")
    }
    source = Path(members["__file__"]).read_text("utf-8") if owners else ""
    for alias, owner in owners.items():
        # A pattern that starts with the name is searched for many times faster.
        for member in re.findall(rf'{alias}\.(?<![\w.`"]{alias}\.)(\w+)', source):
            getattr(owner, member)


class Outages:
    """The capabilities that are off. One that is off stays so."""

    def __init__(self, on_off: Callable[[str, str], None] = lambda *_: None) -> None:
        """Start with none. `on_off` gets each one with its cause."""
        self.causes: dict[str, str] = {}
        self._on_off = on_off

    def __contains__(self, capability: object) -> bool:
        return capability in self.causes

    def has_domain(self, domain: str) -> bool:
        """Return whether the entities of a domain are off."""
        return OF_DOMAIN.get(domain) in self.causes

    def add(self, capability: str, cause: str) -> None:
        """Turn a capability off, and those that build on it."""
        if capability in self.causes or capability not in CAPABILITIES:
            return
        self.causes[capability] = cause = one_line(cause, _MAX_CAUSE_CHARS)
        self._on_off(capability, cause)
        for name, row in CAPABILITIES.items():
            if capability in row.builds_on:
                self.add(name, cause)

    def update(self, causes: Mapping[str, str]) -> None:
        """Add each of these."""
        for capability in sorted(causes):
            self.add(capability, causes[capability])

    @contextmanager
    def failing_alone(self, capability: str | None) -> Iterator[None]:
        """Have an error within turn a capability off. With none, it is raised."""
        try:
            yield
        except Exception as err:
            if capability is None:
                raise
            _LOGGER.debug("Turning %s off", capability, exc_info=True)
            self.add(capability, f"{type(err).__name__}: {err}")

    def attempt[**P](
        self,
        capability: str,
        action: Callable[P, object],
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> None:
        """Do something for a capability unless it is off, which it is if that fails."""
        if capability not in self.causes:
            with self.failing_alone(capability):
                action(*args, **kwargs)

    def survey(
        self,
        lacking: Callable[[str], list[str]],
        package: str | None,
        modules: Mapping[str, str],
    ) -> None:
        """Turn off what lacks a name, and what has a module that fails. This blocks."""
        for capability in CAPABILITIES:
            if gone := lacking(capability):
                self.add(capability, f"it lacks {', '.join(gone)}")
        for module, capability in modules.items():
            self.attempt(capability, import_whole, f"{package}.{module}")


class Absent:
    """Takes the place of a feature that is off. It is false, and any use raises."""

    def __init__(self, error: Callable[[], Exception]) -> None:
        self._error = error

    def __bool__(self) -> bool:
        return False

    def __getattr__(self, name: str) -> NoReturn:
        raise self._error()
