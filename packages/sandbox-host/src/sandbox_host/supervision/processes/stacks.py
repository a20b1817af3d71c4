"""Reads the stacks that a child has dumped, in `faulthandler`'s format.

The text is the child's. A culprit is one of the names that main offers, so at worst a
child blames another integration in its own process.
"""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
import re
from typing import Any, Self

from sandbox_protocol.text import one_line

_HEADING = re.compile(r"(Current thread|Thread|Stack) .*\(most recent call first\):")
_COMPONENT = re.compile(r"/(?:custom_)?components/(\w+)/")
_IMPORT = '  File "<frozen importlib._bootstrap'
# The collector frees what anyone has left, in whichever thread it happens to run.
_COLLECTING = "  Garbage-collecting"
# Python dumps only the newest 100 threads, and then this.
_CUT = "..."
_FRAME = re.compile(r'  File "(.*)", line (\d+|\?+) in ([\w<>]+)')
# The part of a path that says nothing of the machine or its user.
_MODULE = re.compile(
    r"(?:.*/(?:[a-z]+-packages|lib/python[\d.]+|(?=custom_components/))/?|.*/)?"
    r"([\w./-]+\.py|<frozen [\w.]+>)"
)
# Python cuts a path and a function's name to 500 characters each.
_LINE_CHARS = 1100
# Enough for a hundred threads, of which most are alike.
_SHOWN_LINES = 400


@dataclass(frozen=True, slots=True)
class Thread:
    """One thread's stack, innermost frame first."""

    heading: str
    frames: tuple[str, ...]
    is_collecting: bool = False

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
    is_cut: bool = False
    """Whether the oldest threads are missing, and the event loop's with them."""

    @classmethod
    def parse(cls, text: str) -> Self:
        """Return the threads in a dump, and ignore all else."""
        found: list[tuple[str, list[str]]] = []
        collecting: set[int] = set()
        lines = text.splitlines()
        for line in lines:
            if line.startswith("  File ") and found:
                found[-1][1].append(line[:_LINE_CHARS])
            elif line == _COLLECTING:
                collecting.add(len(found))
            elif _HEADING.fullmatch(line[:_LINE_CHARS]):
                found.append((line, []))
        threads = (
            Thread(heading, tuple(frames), number in collecting)
            for number, (heading, frames) in enumerate(found, 1)
        )
        return cls(tuple(threads), _CUT in lines)

    @property
    def ending(self) -> list[Thread]:
        """Return the thread that crashed or exited, if the dump shows it."""
        return [each for each in self.threads if each.is_current][-1:]

    @property
    def loop(self) -> tuple[Thread, ...]:
        """Return the thread that runs the event loop, if the dump shows it."""
        return () if self.is_cut else self.threads[-1:]

    @property
    def others(self) -> tuple[Thread, ...]:
        """Return all threads but the event loop's."""
        return self.threads[: len(self.threads) - len(self.loop)]

    @property
    def places(self) -> list[dict[str, Any]]:
        """Return the stacks for diagnostics: only modules, lines and functions.

        A thread's name may have an address or a login in it, and so may a path.
        """
        alike = Counter((t.is_current, t.frames) for t in reversed(self.threads))
        found: list[dict[str, Any]] = []
        room = _SHOWN_LINES
        for (is_current, frames), count in alike.items():
            if shown := [*map(_place, frames[:room])]:
                found.append({"threads": count, "current": is_current, "frames": shown})
                room -= len(shown)
        return found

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


def _place(frame: str) -> str:
    if not (found := _FRAME.fullmatch(frame)):
        return "?"
    module = _MODULE.fullmatch(found[1])
    return f"{module[1] if module else '?'}:{found[2]} in {found[3]}"


def culprit_in(threads: Collection[Thread], domains: Collection[str]) -> str | None:
    """Return the integration that over half of the threads at fault are in, if any.

    One that has fewer only happened to be at work.
    """
    counts = Counter(t.innermost(domains) for t in threads if not t.is_collecting)
    return next((name for name, n in counts.items() if 2 * n > len(threads)), None)
