"""The child's config entries, as an integration sees them.

They look like any others. Whatever would change an entry's life goes to main.
"""

import asyncio
from collections.abc import Callable, Iterable
import inspect
from types import FrameType, MappingProxyType
from typing import Any

from homeassistant.config_entries import (
    ConfigEntry,
    ConfigEntryDisabler,
    ConfigEntryState,
    ConfigSubentry,
)
from homeassistant.const import Platform
from homeassistant.setup import async_setup_component

from sandbox_protocol.messages.lifecycle import entries_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.components import FACADES
from sandbox_protocol.tables.entities import ENTITY_DOMAINS
from sandbox_protocol.tables.fields import ENTRY
from sandbox_protocol.tables.grants import OF_ENTRY, OF_INTEGRATION

from ...ha.entries import ReplicaEntries
from ..base import Feature
from ..entities.entities import EntityBridge
from ..registries.replica import changed
from ..reporting.gaps import GapReporter
from ..shared_home.others import RecordReplica
from ..shared_home.seeking import Seeker, of_entry


def writable_fields(entry: ConfigEntry) -> dict[str, Any]:
    """Return the fields of an entry that an integration may change."""
    stored = entry.as_dict()
    return {name: stored[name] for name in ENTRY}


def apply_fields(
    entries: ChildEntries, entry: ConfigEntry, fields: dict[str, Any]
) -> None:
    """Bring an entry in line with main's copy, as one update or one per subentry."""
    changes = changed(ENTRY, writable_fields(entry), fields)
    changes["discovery_keys"] = MappingProxyType(fields["discovery_keys"])
    if "subentries" in changes:
        changes["subentries"] = {
            each["subentry_id"]: _subentry(entry, each)
            for each in changes["subentries"]
        }
    entries.async_change(entry, **changes)


def _subentry(entry: ConfigEntry, fields: dict[str, Any]) -> ConfigSubentry:
    """Return a subentry with these fields: the one there is, if it has them."""
    present = entry.subentries.get(fields["subentry_id"])
    if present and present.as_dict() == fields:
        return present
    return ConfigSubentry(data=MappingProxyType(fields.pop("data")), **fields)


def _caller() -> FrameType | None:
    """Return the frame that has called into this module."""
    frame = inspect.currentframe()
    while frame and frame.f_globals is globals():
        frame = frame.f_back
    return frame


class EntryFeature(Feature):
    """The feature that the entries belong to, as far as they use it."""

    entities = needs(EntityBridge)
    gaps = needs(GapReporter)
    others = needs(RecordReplica)
    seeker = needs(Seeker)


class ChildEntries(ReplicaEntries):
    """`hass.config_entries` in a child."""

    def __init__(
        self, runner: EntryFeature, write: Callable[[ConfigEntry], None]
    ) -> None:
        """Start without entries. `write` tells main of a change to one."""
        super().__init__(runner.hass, {})
        self.runner = runner
        self._write = write

    def async_get_entry(self, entry_id: str) -> ConfigEntry | None:
        """Return an entry of the child's, or one behind what it may read."""
        others = self.runner.others
        entry = super().async_get_entry(entry_id) or others.entries.get(entry_id)
        if entry is None:
            self.runner.seeker.ask(_caller(), [f"{OF_ENTRY}{entry_id}"])
        return entry

    def async_entries(
        self,
        domain: str | None = None,
        include_ignore: bool = True,
        include_disabled: bool = True,
    ) -> list[ConfigEntry]:
        """Return the child's entries. An integration gets those of others too."""
        own = super().async_entries(domain, include_ignore, include_disabled)
        return own + self._of_others(domain, include_disabled)

    def async_has_entries(
        self, domain: str, include_ignore: bool = True, include_disabled: bool = True
    ) -> bool:
        """Return whether `async_entries` has any."""
        has_own = super().async_has_entries(domain, include_ignore, include_disabled)
        return has_own or bool(self._of_others(domain, include_disabled))

    def async_loaded_entries(self, domain: str) -> list[ConfigEntry]:
        """Return those of `async_entries` that are loaded."""
        others = self._of_others(domain, include_disabled=False)
        loaded = [each for each in others if each.state is ConfigEntryState.LOADED]
        return super().async_loaded_entries(domain) + loaded

    def _of_others(
        self, domain: str | None, include_disabled: bool
    ) -> list[ConfigEntry]:
        runner, frame = self.runner, _caller()
        # Home Assistant's own code would set those up, or shut them down.
        if domain in runner.context.hosted or not runner.gaps.author(frame):
            return []
        if domain is None:
            runner.seeker.ask_for_list(frame, judge=of_entry)
        elif domain not in FACADES:
            runner.seeker.ask(frame, [f"{OF_INTEGRATION}{domain}"])
        return [
            each
            for each in runner.others.entries.values()
            if domain in (None, each.domain)
            and (include_disabled or not each.disabled_by)
        ]

    def async_entry_ids(self) -> list[str]:
        """Return the ids of both, lest others' devices be taken for orphans."""
        return [*super().async_entry_ids(), *self.runner.others.entries]

    def async_entry_changed(self, entry: ConfigEntry) -> None:
        """Tell main."""
        self._write(entry)

    async def async_add(self, entry: ConfigEntry) -> None:
        """Have main add an entry, and set it up."""
        fields = writable_fields(entry) | {
            "domain": entry.domain,
            "source": entry.source,
        }
        await self.runner.channel.call(
            pb.AddEntry(
                entry_id=entry.entry_id, fields=self.runner.values.encode(fields)
            )
        )

    async def async_setup(self, entry_id: str, _lock: bool = True) -> bool:
        """Have main set up an entry."""
        return bool(await self._async_manage(entry_id, pb.ManageEntry.ACTION_SET_UP))

    async def async_unload(self, entry_id: str, _lock: bool = True) -> bool:
        """Have main unload an entry."""
        return bool(await self._async_manage(entry_id, pb.ManageEntry.ACTION_UNLOAD))

    async def async_reload(self, entry_id: str) -> bool:
        """Have main reload an entry."""
        return bool(await self._async_manage(entry_id, pb.ManageEntry.ACTION_RELOAD))

    async def async_remove(self, entry_id: str) -> dict[str, Any]:
        """Have main remove an entry."""
        return dict(await self._async_manage(entry_id, pb.ManageEntry.ACTION_REMOVE))

    async def async_set_disabled_by(
        self, entry_id: str, disabled_by: ConfigEntryDisabler | None
    ) -> bool:
        """Have main disable or enable an entry."""
        action = (
            pb.ManageEntry.ACTION_DISABLE
            if disabled_by
            else pb.ManageEntry.ACTION_ENABLE
        )
        return bool(await self._async_manage(entry_id, action))

    async def _async_manage(
        self, entry_id: str, action: pb.ManageEntry.Action.ValueType
    ) -> Any:
        self.async_get_known_entry(entry_id)
        return await self.runner.async_ask(
            pb.ManageEntry(entry_id=entry_id, action=action)
        )

    async def async_forward_entry_setups(
        self, entry: ConfigEntry, platforms: Iterable[Platform | str]
    ) -> None:
        """Set up the platforms that cross. Main names the others in a repair issue."""
        entities, crossing = self.runner.entities, []
        for each in platforms:
            if entities.crosses(each):
                crossing.append(each)
            elif each not in ENTITY_DOMAINS:
                self.runner.gaps.report("platform", each, entry.domain)
        await asyncio.gather(
            *(entities.async_open_platform(entry, str(each)) for each in crossing),
            # With these loaded, as most are on main, the platforms start in their
            # given order. A device's name, and so an entity's id, can depend on it.
            *(
                async_setup_component(self.hass, each, {})
                for each in crossing
                if each in ENTITY_DOMAINS
            ),
        )
        await super().async_forward_entry_setups(entry, crossing)
