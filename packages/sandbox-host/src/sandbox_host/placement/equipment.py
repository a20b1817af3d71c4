"""What a group's integrations need of the machine, which is fixed when it starts."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import Flag, auto
from pathlib import Path
import re
from typing import Any, Self

from .lists import OPENS_SERIAL_PORTS, READS_ALLOWED, WRITES_ALLOWED
from .placer import Placer


class Extra(Flag):
    """What built-in integrations get without a grant, as they do on main."""

    SERIAL_PORTS = auto()
    READING_ALLOWED_PATHS = auto()
    WRITING_ALLOWED_PATHS = auto()


@dataclass(frozen=True, slots=True)
class MachineNeeds:
    """The folders of custom code, or else the extras."""

    code: frozenset[Path] = frozenset()
    extras: Extra = Extra(0)  # noqa: RUF009

    @classmethod
    def of_folders(cls, placer: Placer, folders: Collection[Path]) -> Self:
        """Return what the integrations in these folders need. This blocks."""
        # Custom code, and all that shares its process, gets only what the user grants.
        if code := frozenset(each for each in folders if not placer.is_built_in(each)):
            return cls(code)
        extras = Extra(0)
        for each in folders:
            extras |= _extras(placer.built_in_manifest(each.name) or {})
        return cls(extras=extras)

    @classmethod
    def of_groups(
        cls, placer: Placer, groups: Collection[str], in_use: Iterable[Path]
    ) -> Self:
        """Return what all members of these groups need, in use or not. This blocks."""
        known = {*placer.custom, *placer.placed, *placer.entries}
        installed = filter(None, map(placer.find, known))
        placed = {f for f in installed if placer.place_folder(f).group in groups}
        return cls.of_folders(placer, placed.union(in_use))

    def covers(self, other: MachineNeeds) -> bool:
        """Return whether a process that has this could be given no more for `other`."""
        return other.code <= self.code and (
            bool(self.code) or other.extras in self.extras
        )


def _extras(manifest: dict[str, Any]) -> Extra:
    domain, extras = manifest.get("domain"), Extra(0)
    uses = (*manifest.get("dependencies", ()), *manifest.get("after_dependencies", ()))
    if (
        domain in OPENS_SERIAL_PORTS
        or "usb" in (*manifest, *uses)
        or re.search("serial", " ".join(manifest.get("requirements", ())))
    ):
        extras |= Extra.SERIAL_PORTS
    if domain in READS_ALLOWED:
        extras |= Extra.READING_ALLOWED_PATHS
    if domain in WRITES_ALLOWED:
        extras |= Extra.WRITING_ALLOWED_PATHS
    return extras
