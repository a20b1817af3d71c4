"""Reads the stacks that a child has dumped, in `faulthandler`'s format.

The text is the child's. All that is taken from it is one of the names that main
offers, so at worst a child blames another integration in its own process.
"""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
import re
from typing import Self

from sandbox_protocol.text import one_line

_HEADING = re.compile(r"(Current thread|Thread|Stack) .*\(most recent call first\):")
_COMPONENT = re.compile(r"/(?:custom_)?components/(\w+)/")
_IMPORT = '  File "<frozen importlib._bootstrap'
# Python cuts a path and a function's name to 500 characters each.
_LINE_CHARS = 1100
# Enough for a hundred threads, of which most are alike.
_SHOWN_LINES = 400


@dataclass(frozen=True, slots=True)
class Thread:
    """One thread's stack, innermost frame first."""

    heading: str
    frames: tuple[str, ...]

    @property
    def is_current(self) -> bool:
        """Return whether it is the thread that crashed or exited."""
        return not self.heading.startswith("Thread")

    @property
    def is_importing(self) -> bool:
        """Return whether it is in an import."""
        return any(frame.startswith(_IMPORT) for frame in self.frames)

    def innermost(self, domains: Collection[str]) -> str | None:
        """Return which of these integrations is nearest the top of the stack."""
        named = (name for frame in self.frames for name in _COMPONENT.findall(frame))
        return next((name for name in named if name in domains), None)


@dataclass(frozen=True, slots=True)
class Stacks:
    """The threads of one dump, newest first. So the last runs the event loop."""

    threads: tuple[Thread, ...] = ()

    @classmethod
    def parse(cls, text: str) -> Self:
        """Return the threads in a dump, and ignore all else."""
        found: list[tuple[str, list[str]]] = []
        for line in text.splitlines():
            if line.startswith("  File ") and found:
                found[-1][1].append(line[:_LINE_CHARS])
            elif _HEADING.fullmatch(line[:_LINE_CHARS]):
                found.append((line, []))
        return cls(tuple(Thread(heading, tuple(frames)) for heading, frames in found))

    @property
    def passage(self) -> str:
        """Return the stacks for the log, with threads that are alike shown once."""
        alike: dict[tuple[str, ...], list[str]] = {}
        for thread in reversed(self.threads):
            alike.setdefault(thread.frames, []).append(thread.heading)
        lines: list[str] = []
        for frames, (heading, *others) in alike.items():
            lines += (heading, *frames)
            if others:
                lines.append(f"  ({len(others)} more threads are at the same place)")
        shown = (one_line(line, _LINE_CHARS) for line in lines[:_SHOWN_LINES])
        return "\n  ".join(("\nIts stacks:", *shown)) if lines else ""


def most_named(threads: Collection[Thread], domains: Collection[str]) -> str | None:
    """Return the integration that most of these threads are in, if any is in one."""
    counts = Counter(filter(None, (each.innermost(domains) for each in threads)))
    return max(counts, key=counts.__getitem__, default=None)
