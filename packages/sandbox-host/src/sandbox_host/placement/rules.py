"""The rules of placement. They are pure, and import no integration."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from homeassistant.const import BASE_PLATFORMS

from sandbox_protocol.tables.components import (
    ABSENT_PLATFORMS,
    FACADES,
    PRIVATE,
    REFERRERS,
)
from sandbox_protocol.tables.entities import ENTITY_DOMAINS

from ..model.const import BUILT_IN, BUILT_IN_PREFIX, CUSTOM, DOMAIN, MAIN, OWN_PREFIX
from ..model.group_names import own_group
from ..model.settings import Settings
from ..util.constants import constant_of
from .explaining import BELONGS_ON_MAIN, LENT_PORTS, in_terms
from .links import LINKED, PLAYERS, partners
from .lists import DOES_WITHOUT, REACHES_INTO_MAIN, RIGHTS, SHARED, WORKS_ON_OTHERS

type Manifest = Mapping[str, Any]

DEFAULT_INTEGRATIONS: set[str] = constant_of(
    "homeassistant.bootstrap", "DEFAULT_INTEGRATIONS"
)

# The components that a built-in integration may use in a sandbox and lose nothing.
# A panel would wait for an admin's consent, and MQTT and conversations for grants.
_ASKING = {"conversation", "frontend", "lovelace", "mqtt", "panel_custom", "thread"}
# Others only import the helpers of these.
_LIBRARIES = {"rest"}
CROSSING = PRIVATE.union(REFERRERS, FACADES, _LIBRARIES) - _ASKING
# Those of the others that need only grants, and so cross for a row in `RIGHTS`.
_GRANTABLE = {"conversation", "mqtt", "thread"}


class Reason(StrEnum):
    """Why an integration is where it is. These values are stored."""

    ITSELF = "itself"
    ASSIGNED = "assigned"
    PREEXISTING = "preexisting"
    RUNTIME = "runtime"
    NEEDED_ON_MAIN = "needed_on_main"
    WORKS_ON_OTHERS = "works_on_others"
    DOES_NOT_CROSS = "does_not_cross"
    CAN_MOVE = "can_move"
    YAML = "yaml"
    TOGETHER = "together"
    CUSTOM = "custom"
    BUILT_IN = "built_in"
    OWN_GROUP = "own_group"
    OWN_RIGHTS = "own_rights"
    LINKED = "linked"
    FOUND = "found"
    RELEASED = "released"
    PARTED = "parted"


@dataclass(frozen=True, slots=True)
class Placement:
    """A group, and why."""

    group: str
    reason: Reason
    detail: str = ""

    def explain(self, reasons: Mapping[str, str]) -> str:
        """Return the reason in words, given those of each `Reason`."""
        words = reasons[self.reason]
        return f"{words}: {self.detail}" if self.detail else words


@dataclass(frozen=True, slots=True)
class Records:
    """What main knows, besides an integration's own files."""

    placed: Mapping[str, Placement] = field(default_factory=dict)
    """Placements made earlier, the user's among them."""
    with_entries: Collection[str] = ()
    in_yaml: Collection[str] = ()
    needed_on_main: Collection[str] = ()
    lending_ports: Collection[str] = ()
    """Those whose serial ports an entry uses, which only their own process can open."""
    needed_in_group: Mapping[str, str] = field(default_factory=dict)
    """The group that a dependency, in either direction, ties each to."""
    linked: Mapping[str, str] = field(default_factory=dict)
    """The group of each that has to share its objects with another."""
    in_sandboxes: Mapping[str, str] = field(default_factory=dict)
    """Which of this integration's dependencies run in a sandbox, and their group."""
    settings: Settings = field(default_factory=Settings)


@dataclass(frozen=True, slots=True)
class Needs:
    """What becomes of an integration's platforms and dependencies in a sandbox."""

    together: tuple[str, ...]
    absent: tuple[tuple[str, str], ...]
    """The kind and the name of each that does not cross."""


def is_runtime(manifest: Manifest | None) -> bool:
    """Return whether a built-in integration is one that all others rely on."""
    return manifest is not None and (
        manifest.get("integration_type") in ("entity", "hardware", "system")
        or manifest["domain"] in DEFAULT_INTEGRATIONS
    )


def needs(
    manifest: Manifest, files: Collection[str], in_sandboxes: Collection[str]
) -> Needs:
    """Sort an integration's platforms and dependencies by their treatment."""
    modules = {name.removesuffix(".py") for name in files}
    platforms = modules & {*ABSENT_PLATFORMS, *BASE_PLATFORMS - ENTITY_DOMAINS.keys()}
    if manifest.get("is_built_in") and manifest["domain"] in LINKED:
        platforms.difference_update(partners(manifest["domain"]))
    others = [
        each
        for each in manifest.get("dependencies", ())
        if each not in PRIVATE and each not in FACADES
    ]
    return Needs(
        together=tuple(each for each in others if each in in_sandboxes),
        absent=(
            *(("platform", each) for each in sorted(platforms)),
            *(("dependency", each) for each in others if each not in in_sandboxes),
        ),
    )


def classify(manifest: Manifest, files: Collection[str], records: Records) -> Placement:
    """Return an integration's group. `manifest` has Home Assistant's `is_built_in`."""
    domain = manifest["domain"]
    if domain == DOMAIN:
        return Placement(MAIN, Reason.ITSELF)
    if placed := records.placed.get(domain):
        return placed
    built_in = manifest["is_built_in"]
    placed = _stays_on_main(manifest, files, records) if built_in else None
    # An entry in a sandbox has its placement stored first, so this one was main's.
    # What it lacks is stored, so that a later release can offer the move.
    if domain in records.with_entries and not (
        placed and placed.reason is Reason.DOES_NOT_CROSS
    ):
        return Placement(MAIN, Reason.PREEXISTING)
    if placed:
        return placed
    if group := records.needed_in_group.get(domain):
        return Placement(group, Reason.TOGETHER)
    if built_in and (group := records.linked.get(domain)):
        return Placement(group, Reason.LINKED)
    together = needs(manifest, files, records.in_sandboxes).together
    if built_in and together:
        group = records.in_sandboxes[together[0]]
        if records.settings.group_per_integration or group.startswith(BUILT_IN_PREFIX):
            return Placement(group, Reason.TOGETHER)
    return _default_place(domain, records, is_built_in=built_in)


def _default_place(domain: str, records: Records, *, is_built_in: bool) -> Placement:
    """Return the sandbox of an integration that nothing ties to another."""
    settings = records.settings
    taken = [MAIN, BUILT_IN, CUSTOM, *(each.group for each in records.placed.values())]
    if is_built_in and domain in LINKED and not settings.of(BUILT_IN).external:
        return Placement(PLAYERS, Reason.LINKED)
    # A group that is named after the domain alone lacks the options of `custom`.
    if settings.group_per_integration and (
        is_built_in
        or domain in settings.configured
        or CUSTOM not in settings.configured
    ):
        return Placement(own_group("", domain, taken), Reason.OWN_GROUP)
    # An external group has one client, which the user runs for all that it would get.
    if is_built_in and domain in RIGHTS and not settings.of(BUILT_IN).external:
        return Placement(own_group(BUILT_IN_PREFIX, domain, taken), Reason.OWN_RIGHTS)
    if is_built_in:
        return Placement(BUILT_IN, Reason.BUILT_IN)
    if settings.of(CUSTOM).external:
        return Placement(CUSTOM, Reason.CUSTOM)
    return Placement(own_group(OWN_PREFIX, domain, taken), Reason.CUSTOM)


def _stays_on_main(
    manifest: Manifest, files: Collection[str], records: Records
) -> Placement | None:
    """Return why a built-in integration is main's, if it is."""
    domain = manifest["domain"]
    if domain in WORKS_ON_OTHERS:
        return Placement(MAIN, Reason.WORKS_ON_OTHERS)
    if is_runtime(manifest) or domain in SHARED:
        return Placement(MAIN, Reason.RUNTIME)
    if domain in records.needed_on_main:
        return Placement(MAIN, Reason.NEEDED_ON_MAIN)
    if domain in BELONGS_ON_MAIN:
        return Placement(MAIN, Reason.DOES_NOT_CROSS, BELONGS_ON_MAIN[domain])
    # A custom integration runs without what does not cross, and says so. A built-in
    # one need not lose anything.
    uses = (*manifest.get("dependencies", ()), *manifest.get("after_dependencies", ()))
    lacking = [
        *(name for _, name in needs(manifest, files, records.in_sandboxes).absent),
        *(
            each
            for each in uses
            if each not in CROSSING and each not in records.in_sandboxes
        ),
        *(key for key in ("lorawan", "mqtt") if key in manifest),
    ]
    spared = {*partners(domain), *DOES_WITHOUT.get(domain, ())}
    lacking = [each for each in lacking if each not in spared]
    if domain in records.lending_ports:
        lacking.append(LENT_PORTS)
    if domain in RIGHTS:
        lacking = [each for each in lacking if each not in _GRANTABLE]
    if domain in REACHES_INTO_MAIN:
        lacking.append(REACHES_INTO_MAIN[domain])
    if lacking:
        return Placement(MAIN, Reason.DOES_NOT_CROSS, in_terms(lacking))
    # Its templates and paths would need grants. Nor does anything record whether the
    # YAML is older than the sandbox.
    if domain in records.in_yaml or not manifest.get("config_flow"):
        return Placement(MAIN, Reason.YAML)
    return None
