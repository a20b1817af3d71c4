"""Runs each step in the life of a config entry, when main says so."""

from typing import Any

from homeassistant import loader
from homeassistant.config_entries import ConfigEntry, ConfigEntryState
from homeassistant.core import HomeAssistant
from homeassistant.exceptions import ConfigEntryAuthFailed, ConfigEntryNotReady
from homeassistant.helpers import device_registry as dr
from homeassistant.helpers.json import json_bytes

from sandbox_protocol import EncodeError
from sandbox_protocol.messages.channel_pb2 import Value
from sandbox_protocol.messages.lifecycle import entries_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.records import sendable
from sandbox_protocol.tables.fields import ENTRY

from ...ha import entries as seam
from ..registries.replica import PendingWrites, ReplicaEntry
from ..reporting.refusals import RefusalReporter
from ..storage.storage import RemoteStorage
from .entry_replica import ChildEntries, EntryFeature, apply_fields, writable_fields

# Main alone knows when an entry comes to rest in one of these.
_RESTING = (
    ConfigEntryState.MIGRATION_ERROR,
    ConfigEntryState.NOT_LOADED,
    ConfigEntryState.SETUP_ERROR,
    ConfigEntryState.SETUP_RETRY,
)


class EntryRunner(EntryFeature):
    """Keeps the replica of the child's entries, and runs them."""

    refusals = needs(RefusalReporter)
    # A store gets its file as it is made, and the entries have one.
    storage = needs(RemoteStorage)

    def register(self) -> None:
        """Give the child its config entries."""
        self._pending = PendingWrites()
        # Each entry's fields as main has them. They are kept encoded, so that a change
        # inside a nested value shows.
        self._known: dict[str, dict[str, bytes]] = {}
        self._removed: dict[str, ConfigEntry] = {}
        self._entries = self.hass.config_entries = ChildEntries(self, self._write)
        self.channel.on_push(pb.Entry, self._on_entry)
        self.channel.on_call(pb.RunEntry, self._async_run)

    def _write(self, entry: ConfigEntry) -> None:
        """Send main the fields that the integration changed, or raise."""
        if (known := self._known.get(entry.entry_id)) is None:
            return
        fields = writable_fields(entry)
        try:
            encoded = self._encoded(entry)
            if changes := {n: fields[n] for n in ENTRY if encoded[n] != known[n]}:
                self._send(entry, self._storable(changes))
                known.update(encoded)
        except EncodeError as err:
            # Main answers with its copy, without which later writes would fail too.
            self._send(entry, b"")
            what = f"A change to entry {entry.title}"
            raise self.refusals.report(entry.domain, what, err) from err

    def _storable(self, changes: dict[str, Any]) -> bytes:
        """Return changes encoded. Main would refuse the same, but too late to raise."""
        data = sendable(self.values.encode(changes))
        try:
            json_bytes(self.values.decode(data))
        except TypeError as err:
            raise EncodeError(f"A value cannot be stored: {err}") from err
        return data

    def _send(self, entry: ConfigEntry, changes: bytes) -> None:
        serial = self._pending.write(entry.entry_id)
        self.channel.push(
            pb.WriteEntry(entry_id=entry.entry_id, changes=changes, serial=serial)
        )
        # It may be the only copy of a token, and the very next line may crash.
        self.channel.drain()

    def _encoded(self, entry: ConfigEntry) -> dict[str, bytes]:
        return {n: self.values.encode(v) for n, v in writable_fields(entry).items()}

    def _on_entry(self, message: pb.Entry) -> None:
        entry_id = message.entry_id
        entry = self._entries.async_get_entry(entry_id)
        if not message.HasField("fields"):
            self._known.pop(entry_id, None)
            if entry := entry or self._removed.pop(entry_id, None):
                self._entries.async_take_out(entry)
                self._entries.async_clean_up(entry)
            return
        fields = self.values.decode(message.fields)
        state, reason = fields.pop("state"), fields.pop("reason")
        disabled_by = fields["disabled_by"]
        if entry is None:
            entry = ReplicaEntry.from_fields(entry_id, fields)
            self._known[entry_id] = self._encoded(entry)
            self._entries.async_put(entry)
        elif self._pending.is_current(entry_id, message.seen):
            # What main sends is no write. What the update listeners do with it is.
            self._known[entry_id] = {n: self.values.encode(fields[n]) for n in ENTRY}
            apply_fields(self._entries, entry, fields)
        entry.disabled_by = disabled_by
        if (resting := _STATES[state]) in _RESTING and entry.state is not resting:
            seam.set_state(self.hass, entry, resting, reason)

    async def _async_run(self, request: pb.RunEntry) -> Value:
        hass = self.hass
        entry = self._entries.async_get_known_entry(request.entry_id)
        integration = await loader.async_get_integration(hass, entry.domain)
        component = await integration.async_get_component()
        if request.step == pb.RunEntry.STEP_REMOVE_DEVICE:
            device: Any = dr.async_get(hass).async_get(request.device_id)
            remove_device = component.async_remove_config_entry_device
            return self.answer(bool(await remove_device(hass, entry, device)))
        result: object = None
        async with entry.setup_lock:
            if request.step in (pb.RunEntry.STEP_MIGRATE, pb.RunEntry.STEP_SET_UP):
                for prepare in self.context.before_entries:
                    await prepare()
            match request.step:
                case pb.RunEntry.STEP_MIGRATE:
                    with seam.setting_up(hass, entry):
                        result = await entry.async_migrate(hass)
                case pb.RunEntry.STEP_SET_UP:
                    result = await _async_set_up(hass, entry, component)
                case pb.RunEntry.STEP_UNLOAD:
                    result = await _async_unload(hass, entry, component)
                case pb.RunEntry.STEP_REMOVE:
                    self._removed[entry.entry_id] = entry
                    self._entries.async_take_out(entry)
                    await entry.async_remove(hass)
        # Main judges the result, as it would a local integration's.
        return Value(value=self.values.encode(result, lenient=True))


_STATES = {state.value: state for state in ConfigEntryState}


async def _async_set_up(
    hass: HomeAssistant, entry: ConfigEntry, component: Any
) -> object:
    state = ConfigEntryState.SETUP_ERROR
    try:
        with seam.setting_up(hass, entry):
            result: object = await component.async_setup_entry(hass, entry)
        if result is None or result is True:
            state = ConfigEntryState.LOADED
    except ConfigEntryAuthFailed:
        entry.async_start_reauth_if_available(hass)
        raise
    except ConfigEntryNotReady:
        state = ConfigEntryState.SETUP_RETRY
        raise
    except SystemExit as err:
        raise RuntimeError("The integration tried to exit while setting up") from err
    finally:
        if state is not ConfigEntryState.LOADED:
            await seam.async_release(hass, entry)
        seam.set_state(hass, entry, state)
    return result


async def _async_unload(
    hass: HomeAssistant, entry: ConfigEntry, component: Any
) -> object:
    seam.set_state(hass, entry, ConfigEntryState.UNLOAD_IN_PROGRESS)
    state = ConfigEntryState.FAILED_UNLOAD
    try:
        result: object = await component.async_unload_entry(hass, entry)
        if result is None or result is True:
            await seam.async_release(hass, entry)
            vars(entry).pop("runtime_data", None)
            state = ConfigEntryState.NOT_LOADED
    finally:
        seam.set_state(hass, entry, state)
    return result
