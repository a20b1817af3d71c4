"""Decides which way each change goes. It touches no file.

A side has changed a path if its version is not the one that was last agreed on.
Where both have changed, main's version takes the name, since a change on main is the
user's doing. The client's is set aside.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Final

from .listing import ABSENT, FOLDER, above, is_within

SHARED_MEMORY: Final = "-shm"
JOURNALS: Final = ("-journal", "-wal", SHARED_MEMORY)

type Versions = Mapping[str, str]
type Family = tuple[str, ...]
"""A path, and those that its SQLite journals would have. They cross together."""


def family_of(path: str, folders: Collection[str] = ()) -> Family:
    """Return the family that a path belongs to. A folder has none."""
    head = path.rpartition("-")[0] if path.endswith(JOURNALS) else path
    if (
        head.endswith((*JOURNALS, "/"))
        or not head
        or path in folders
        or head in folders
    ):
        return (path,)
    return (head, *(head + each for each in JOURNALS if head + each not in folders))


@dataclass
class Decision:
    """What one round carries."""

    to_main: set[Family] = field(default_factory=set)
    to_client: set[Family] = field(default_factory=set)
    conflicts: set[Family] = field(default_factory=set)
    """Those of `to_client` of which the client has a version of its own."""


def decide(
    agreed: Versions, main: Versions, client: Versions, skipped: set[str]
) -> Decision:
    """Compare the two sides, except at and below the paths that are skipped."""
    folders = {k for side in (main, client) for k, v in side.items() if v == FOLDER}
    differing = {path for path, _ in main.items() ^ client.items()}
    decision = Decision()

    def has_changed(side: Versions, family: Family) -> bool:
        return any(
            side.get(each, ABSENT) != agreed.get(each, ABSENT)
            for each in differing.intersection(family)
        )

    def give_to_client(family: Family) -> None:
        decision.to_main.discard(family)
        decision.to_client.add(family)
        if has_changed(client, family) and not client.keys().isdisjoint(family):
            decision.conflicts.add(family)

    for family in {family_of(each, folders) for each in differing}:
        if any(is_within(each, skipped) for each in family):
            continue
        if has_changed(main, family):
            give_to_client(family)
        else:
            decision.to_main.add(family)

    # A folder that one side has removed stays if the other has put something in it.
    for path in _folders_needed(decision.to_client, main) & differing:
        give_to_client((path,))
    files = {
        each[0] for each in decision.to_client if main.get(each[0], FOLDER) != FOLDER
    }
    decision.to_main -= {each for each in decision.to_main if is_within(each[0], files)}
    for path in _folders_needed(decision.to_main, client) & differing:
        decision.to_client.discard((path,))
        decision.conflicts.discard((path,))
        decision.to_main.add((path,))
    return decision


def _folders_needed(families: set[Family], sender: Versions) -> set[str]:
    sent = (path for each in families for path in each if path in sender)
    return {folder for path in sent for folder in above(path)}
