"""What this layer needs to know of the installed integrations. `Placer` knows it."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Protocol

from sandbox_protocol.tables.grants import Kind


class Inventory(Protocol):
    """The integrations of one config folder."""

    config_dir: Path
    in_yaml: frozenset[str]

    @property
    def pins(self) -> Collection[str]:
        """Return the integrations whose code comes from a git source."""

    @property
    def released(self) -> Collection[str]:
        """Return those that the user runs on main while their sandbox cannot run."""

    def stored_groups(self) -> Mapping[str, str]:
        """Return the group of each integration whose place is stored."""

    def neighbours(self, domain: str) -> Collection[str]:
        """Return the others in an integration's sandbox."""

    def rights(self, domain: str, beside: Collection[str]) -> Mapping[Kind, list[str]]:
        """Return what an integration may do unasked, in a process with these others."""

    def find(self, domain: str) -> Path | None:
        """Return the folder of an integration's code. This blocks."""

    def is_built_in(self, folder: Path) -> bool:
        """Return whether a folder is one of Home Assistant's own."""
