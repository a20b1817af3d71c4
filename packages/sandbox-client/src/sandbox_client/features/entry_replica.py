"""The child's config entries, as an integration sees them.

They look like any others. Whatever would change an entry's life goes to main.
"""

import asyncio
from collections.abc import Iterable
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self

from homeassistant.config_entries import (
    ConfigEntry,
    ConfigEntryDisabler,
    ConfigSubentry,
)
from homeassistant.const import Platform
from homeassistant.core import HomeAssistant
from homeassistant.setup import async_setup_component

from sandbox_protocol.messages import entries_pb2 as pb
from sandbox_protocol.tables.entities import ENTITY_DOMAINS
from sandbox_protocol.tables.fields import ENTRY

from .._seams.entries import ReplicaEntries
from .replica import changed

if TYPE_CHECKING:
    from .entries import EntryRunner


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


class ReplicaEntry(ConfigEntry):
    """An entry that main sets up and reauthenticates."""

    @classmethod
    def from_fields(cls, entry_id: str, fields: dict[str, Any]) -> Self:
        """Return a replica of main's entry."""
        return cls(
            entry_id=entry_id,
            subentries_data=fields.pop("subentries"),
            discovery_keys=MappingProxyType(fields.pop("discovery_keys")),
            **fields,
        )

    async def async_setup_locked(self, *args: Any, **kwargs: Any) -> None:
        """Do nothing when the integration has been set up. Main goes on from there."""

    def async_start_reauth(
        self, hass: HomeAssistant, context: Any = None, data: Any = None
    ) -> None:
        """Have main start the flow and raise its repair issue."""
        entries: Any = hass.config_entries
        runner: EntryRunner = entries.runner
        runner.channel.push(
            pb.StartReauth(
                entry_id=self.entry_id,
                context=runner.values.encode(context, lenient=True),
                data=runner.values.encode(data, lenient=True),
            )
        )


class ChildEntries(ReplicaEntries):
    """`hass.config_entries` in a child."""

    def __init__(self, runner: EntryRunner) -> None:
        """Start without entries."""
        super().__init__(runner.hass, {})
        self.runner = runner

    def async_get_entry(self, entry_id: str) -> ConfigEntry | None:
        """Return an entry of the child's, or one behind what it may read."""
        others = self.runner.features.others
        return super().async_get_entry(entry_id) or others.entries.get(entry_id)

    def async_entries(
        self,
        domain: str | None = None,
        include_ignore: bool = True,
        include_disabled: bool = True,
    ) -> list[ConfigEntry]:
        """Return the child's entries. An integration gets those of others too."""
        features = self.runner.features
        own = super().async_entries(domain, include_ignore, include_disabled)
        others = [
            each
            for each in features.others.entries.values()
            if domain in (None, each.domain)
            and (include_disabled or not each.disabled_by)
        ]
        # Home Assistant's own code would set those up, or shut them down.
        return own + others if others and features.gaps.asker() else own

    def async_entry_ids(self) -> list[str]:
        """Return the ids of both, lest others' devices be taken for orphans."""
        return [*super().async_entry_ids(), *self.runner.features.others.entries]

    def async_entry_changed(self, entry: ConfigEntry) -> None:
        """Tell main."""
        self.runner.write(entry)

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
        entities = self.runner.features.entities
        crossing = [each for each in platforms if entities.crosses(each)]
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
