"""What an integration would lose in a sandbox, and whether that is its purpose."""

from collections.abc import Iterator
from pathlib import Path

from sandbox_protocol.tables.components import FACADES, PRIVATE
from sandbox_protocol.tables.findings import ANY, Findings, Sign, Use

from ...placement.lists import REACHES_INTO_MAIN, WORKS_ON_OTHERS
from ...placement.placer import Placer
from ...util.phrases import Phrase

# An integration for a device may replace a function or two, and look at a handful of
# others' data. One that does this much is about Home Assistant itself.
_MANY_PATCHES = 3
_MANY_REACHES = 10

# Main and a child each have one of these, or main stands in for the child's.
_CROSSING = FACADES | PRIVATE | {"sun"}


def advice_on(folder: Path, findings: Findings | None) -> Phrase | None:
    """Return why an integration is better left on main, if it is."""
    if Placer.is_built_in(folder):
        return Phrase("advice.helper") if folder.name in WORKS_ON_OTHERS else None
    if findings is None:
        return None
    patches, uses = len(findings[Sign.PATCHES]), findings[Sign.USES]
    if Use.INSTALLING in uses:
        return Phrase("advice.installer")
    if (
        patches >= (_MANY_PATCHES if Use.ENTITIES in uses else 1)
        or len(findings[Sign.REACHES]) >= _MANY_REACHES
    ):
        return Phrase("advice.patcher")
    return None


def lacks_of(placer: Placer, folder: Path, findings: Findings | None) -> list[Phrase]:
    """Return what would not work in a sandbox, whatever it is granted. This blocks."""
    absent = absent_of(placer, folder, findings)
    lacks = [Phrase(f"lacks.{kind}", {"name": name}) for kind, name in absent]
    if Placer.is_built_in(folder):
        if what := REACHES_INTO_MAIN.get(folder.name):
            lacks.append(Phrase("lacks.built_in", {"name": what}))
    elif findings is None:
        lacks.append(Phrase("lacks.unknown"))
    else:
        lacks += _in_source(placer, findings, {name for _, name in absent})
    return lacks


def absent_of(
    placer: Placer, folder: Path, findings: Findings | None
) -> list[tuple[str, str]]:
    """Return the platforms and dependencies that it would run without. This blocks."""
    absent = placer.needs(folder).absent
    if findings and not Placer.is_built_in(folder):
        return [each for each in absent if _is_used(placer, findings, *each)]
    return [*absent]


def _is_used(placer: Placer, findings: Findings, kind: str, name: str) -> bool:
    """Return whether there is more to a lack than a name in a folder or a manifest."""
    if kind == "platform":
        return name in findings[Sign.PLATFORMS]
    # The scan does not follow imports of other custom integrations.
    return name in findings[Sign.IMPORTS] or not placer.built_in_manifest(name)


def _in_source(placer: Placer, findings: Findings, told: set[str]) -> Iterator[Phrase]:
    if Use.INSTALLING in findings[Sign.USES]:
        yield Phrase("lacks.installing")
    if Use.MODBUS_HUB in findings[Sign.USES]:
        yield Phrase("lacks.dependency", {"name": "modbus"})
    if patches := findings[Sign.PATCHES]:
        yield Phrase("lacks.patches", {"name": ", ".join(patches)})
    if ANY in (actions := findings[Sign.ACTIONS]):
        yield Phrase("lacks.any_action")
    elif actions:
        yield Phrase("lacks.actions", {"name": ", ".join(actions)})
    if commands := findings[Sign.COMMANDS]:
        yield Phrase("lacks.commands", {"name": ", ".join(commands)})
    keys = {e.removeprefix("hass.data[").rstrip("]") for e in findings[Sign.REACHES]}
    others = keys & placer.domains
    for each in sorted(others - _CROSSING - told):
        yield Phrase("lacks.dependency", {"name": each})
