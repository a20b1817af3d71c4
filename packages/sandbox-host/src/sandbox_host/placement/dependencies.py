"""Which integrations a dependency puts in one process. This is pure.

Whoever shares a process can read the others' passwords, and anyone can write any name
in a manifest. So a dependency only ever places what has no stored place yet. And by
naming one, custom code gets neither among the built-ins nor into a group of the user's.
"""

from collections.abc import Collection, Iterable, Mapping

from ..model.group_names import is_for_built_ins
from .rules import Placement, Reason


def tied_sets(uses: Mapping[str, Iterable[str]]) -> list[set[str]]:
    """Return the keys, in the sets that use each other, directly or not."""
    sets: list[set[str]] = []
    for domain, others in uses.items():
        tied = {domain, *(each for each in others if each in uses)}
        apart = [each for each in sets if each.isdisjoint(tied)]
        sets = [*apart, tied.union(*(each for each in sets if each not in apart))]
    return sets


def tied_groups(
    dependencies: Mapping[str, Collection[str]],
    alone: Mapping[str, Placement],
    placed: Mapping[str, Placement],
    custom: Collection[str],
) -> dict[str, str]:
    """Return the group of each that a dependency takes to another's.

    `alone` has the place that each sandboxed integration would have by itself.
    """
    closed = {each.group for each in placed.values() if each.reason is Reason.ASSIGNED}
    stored = sorted(alone.keys() & placed.keys())
    groups: dict[str, str] = {}
    new = {each: dependencies[each] for each in alone if each not in placed}
    for tied in tied_sets(new):
        needed = {each for member in tied for each in dependencies[member]}
        is_custom = not tied.isdisjoint(custom)
        hosts = [
            *(each for each in stored if not tied.isdisjoint(dependencies[each])),
            *(each for each in stored if each in needed),
        ]
        hosts = [
            each
            for each in hosts
            if not (is_custom and is_for_built_ins(alone[each].group))
            and not (is_custom and each in needed and alone[each].group in closed)
        ]
        # Without a host, the group is that of a custom one on which others depend.
        first = min(tied, key=lambda e: (e not in custom, e not in needed, e))
        host = hosts[0] if hosts else first
        groups |= dict.fromkeys(tied - {host}, alone[host].group)
    return groups
