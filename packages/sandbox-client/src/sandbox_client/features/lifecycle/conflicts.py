"""Finds what an install would take away from the others in a group.

A neighbour holds a package to a range of versions if that is met today. So a pin that
its own update has made void holds nothing.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import Distribution, distributions
import sys

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import NormalizedName, canonicalize_name


@dataclass(frozen=True, slots=True)
class Hold:
    """One integration's need of a package, by its manifest or by another package."""

    domain: str
    package: NormalizedName
    versions: SpecifierSet
    installed: str

    def allows(self, version: str) -> bool:
        """Return whether the integration could do with that version."""
        return self.versions.contains(version, prereleases=True)


def find_holds(folder: str, beside: Mapping[str, Sequence[str]]) -> list[Hold]:
    """Return what these integrations need of a folder's and this Python's packages."""
    path = [folder, *sys.path]
    return [
        hold
        for domain, listed in sorted(beside.items())
        for hold in _holds(domain, listed, path)
    ]


def _holds(domain: str, listed: Sequence[str], path: list[str]) -> Iterator[Hold]:
    todo = [*_parse(listed, ())]
    seen = set()
    while todo:
        if (needed := todo.pop()) in seen:
            continue
        seen.add(needed)
        if not (found := find_package(needed.name, path)):
            continue
        # What comes from a URL has no equal in an index.
        with suppress(TypeError, ValueError):
            exact = f"=={found.version}"
            versions = SpecifierSet(exact) if needed.url else needed.specifier
            hold = Hold(domain, canonicalize_name(needed.name), versions, found.version)
            if hold.allows(found.version):
                todo += _parse(found.requires or (), sorted(needed.extras))
                if versions:
                    yield hold


def _parse(lines: Sequence[str], extras: Sequence[str]) -> Iterator[Requirement]:
    """Give the requirements that apply here. One that is invalid holds nothing."""
    for line in lines:
        with suppress(TypeError, ValueError):
            # A manifest may have a URL, with the requirement after `#`.
            is_url = "://" in line.partition("@")[0]
            needed = Requirement(line.partition("#")[2] if is_url else line)
            if not (marker := needed.marker) or any(
                marker.evaluate({"extra": each}) for each in ("", *extras)
            ):
                yield needed


def find_package(name: str, path: list[str]) -> Distribution | None:
    """Return the package of that name that would be imported."""
    return next(iter(distributions(name=name, path=path)), None)
