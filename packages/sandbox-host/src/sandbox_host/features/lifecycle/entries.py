"""Keeps the child's replica of its entries, and takes its writes to them."""

import asyncio
import re
from types import MappingProxyType
from typing import Any

from homeassistant.config_entries import (
    SIGNAL_CONFIG_ENTRY_CHANGED,
    ConfigEntry,
    ConfigEntryChange,
    ConfigEntryDisabler,
    ConfigSubentry,
)
from homeassistant.core import callback
from homeassistant.helpers.dispatcher import async_dispatcher_connect

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.channel_pb2 import Value
from sandbox_protocol.messages.lifecycle import entries_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.fields import ENTRY

from ...ha.entries import update_entry
from ...ha.releases import vol
from ..base import Feature, require_room_for_entry
from ..entities.entities import EntityBridge
from ..flows.flow_contexts import writable_context
from ..hosted import HostedIntegration
from ..storage.entry_paths import for_child, for_main
from .entry_fields import ENTRY_FIELDS
from .grants import GrantKeeper

_ID = vol.Match(re.compile(r"[0-9A-Za-z]{1,64}\Z"))


class EntryMirror(Feature):
    """Main's half of the child's config entries."""

    _entities = needs(EntityBridge)
    # The child knows an integration, and what it may read, before its records.
    _after_grants = needs(GrantKeeper)

    def register(self) -> None:
        """Follow the entries on both sides."""
        self._seen = 0
        self._last_sent: tuple[str, int] | None = None
        self.peer.on_push(pb.WriteEntry, self._on_write)
        self.peer.on_push(pb.StartReauth, self._on_start_reauth)
        self.peer.on_call(pb.ManageEntry, self._async_manage)
        self.peer.on_call(pb.AddEntry, self._async_add)
        self.subscriptions.append(
            async_dispatcher_connect(
                self.hass, SIGNAL_CONFIG_ENTRY_CHANGED, self._on_changed
            )
        )

    def attach(self, hosted: HostedIntegration) -> None:
        """Send the integration's entries."""
        for entry in self.hass.config_entries.async_entries(hosted.domain):
            self._send(entry)

    async def async_run(
        self, entry: ConfigEntry, step: pb.RunEntry.Step.ValueType, device_id: str = ""
    ) -> Any:
        """Run one step of an entry's life in the child, and return its result."""
        if step == pb.RunEntry.STEP_REMOVE:
            # It is no longer in the list, so a new process would not know it.
            self._send(entry)
        request = pb.RunEntry(entry_id=entry.entry_id, step=step, device_id=device_id)
        try:
            return await self.peer.async_ask(request)
        finally:
            if step == pb.RunEntry.STEP_UNLOAD:
                await self._entities.async_close_platforms(entry)

    @callback
    def _on_changed(self, change: ConfigEntryChange, entry: ConfigEntry) -> None:
        if entry.domain not in self.integrations:
            return
        if change is ConfigEntryChange.REMOVED:
            self.peer.push(pb.Entry(entry_id=entry.entry_id))
        else:
            self._send(entry)

    def _send(self, entry: ConfigEntry) -> None:
        fields = entry.as_dict() | {
            "created_at": entry.created_at,
            "modified_at": entry.modified_at,
            "state": entry.state.value,
            "reason": entry.reason,
        }
        del fields["entry_id"]
        self._last_sent = (entry.entry_id, self._seen)
        self.peer.push(
            pb.Entry(
                entry_id=entry.entry_id,
                fields=self.values.encode(for_child(self.group, fields)),
                seen=self._seen,
            )
        )

    def _on_write(self, message: pb.WriteEntry) -> None:
        self._seen = message.serial
        entry = self.hass.config_entries.async_get_known_entry(message.entry_id)
        try:
            given = self.storable(message.changes, ENTRY)
            changes = ENTRY_FIELDS(for_main(self.group, given))
            if "subentries" in changes:
                changes["subentries"] = {
                    each["subentry_id"]: ConfigSubentry(
                        **each | {"data": MappingProxyType(each["data"])}
                    )
                    for each in changes["subentries"]
                }
            update_entry(self.hass, entry, **changes)
        except (ProtocolError, vol.Invalid) as err:
            raise ProtocolError(
                f"Entry {entry.title} of {entry.domain}: {err}"
            ) from err
        finally:
            # A change has been sent already. With two copies for each write, a flood
            # of them would outrun the child's reading.
            if self._last_sent != (entry.entry_id, self._seen):
                self._send(entry)

    def _on_start_reauth(self, message: pb.StartReauth) -> None:
        context: Any = writable_context(self.values, message.context)
        data = self.values.decode_dict(message.data)
        entry = self.hass.config_entries.async_get_known_entry(message.entry_id)
        entry.async_start_reauth(self.hass, context, data)

    async def _async_manage(self, request: pb.ManageEntry) -> Value:
        entries = self.hass.config_entries
        actions: dict[int, Any] = {
            request.ACTION_SET_UP: entries.async_setup,
            request.ACTION_UNLOAD: entries.async_unload,
            request.ACTION_RELOAD: entries.async_reload,
            request.ACTION_REMOVE: entries.async_remove,
            request.ACTION_DISABLE: lambda each: entries.async_set_disabled_by(
                each, ConfigEntryDisabler.USER
            ),
            request.ACTION_ENABLE: lambda each: entries.async_set_disabled_by(
                each, None
            ),
        }
        # The caller may be a task that the unload itself cancels.
        task = self.hass.async_create_task(actions[request.action](request.entry_id))
        return self.answer(await asyncio.shield(task))

    async def _async_add(self, request: pb.AddEntry) -> None:
        given = self.storable(request.fields, (*ENTRY, "domain", "source"))
        fields = ENTRY_FIELDS(for_main(self.group, given))
        self.authority.require_integration(given["domain"])
        entry = ConfigEntry(
            domain=given["domain"],
            entry_id=_ID(request.entry_id),
            source=str(given["source"]),
            discovery_keys=MappingProxyType({}),
            subentries_data=fields.pop("subentries"),
            **fields,
        )
        require_room_for_entry(self.hass, entry.domain)
        await asyncio.shield(
            self.hass.async_create_task(self.hass.config_entries.async_add(entry))
        )
