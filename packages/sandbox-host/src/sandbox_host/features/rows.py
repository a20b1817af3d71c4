"""Keeps the child's replica of its entity rows, and takes its writes to them."""

from functools import partial
from typing import TYPE_CHECKING, Any

from homeassistant.core import Event
from homeassistant.helpers import entity_registry as er

from sandbox_protocol import ProtocolError
from sandbox_protocol.limits import MAX_RECORD_BYTES
from sandbox_protocol.messages import rows_pb2 as pb
from sandbox_protocol.records import acceptable
from sandbox_protocol.tables.fields import NEW_ROW, ROW, differing, fields_of

from .._seams.registries import deleted_rows, forget_row, update_row
from .._seams.releases import Undefined
from ..limits import MAX_ROWS
from .base import Feature, require_fields, require_size, require_storable
from .quota import Quota
from .registry_fields import ROW_FIELDS, typed

if TYPE_CHECKING:
    from ..stand_in import StandIn

type Key = tuple[str, str, str]

_GIVEN_AS_THEY_ARE = frozenset(NEW_ROW) - {"config_entry_id", "options"}
# The quota counts a patch as if it only added, so a row soon goes whole again.
_MAX_PATCHED_BYTES = 512
_DERIVED = (er.RegistryEntryDisabler.CONFIG_ENTRY, er.RegistryEntryDisabler.DEVICE)


def _key(row: er.RegistryEntry | er.DeletedRegistryEntry) -> Key:
    return (row.domain, row.platform, row.unique_id)


class RowMirror(Feature):
    """Main's half of the child's rows in the entity registry."""

    def register(self) -> None:
        """Follow the registry on both sides."""
        self._quota = Quota[Key](
            "registry entries", MAX_ROWS, partial(forget_row, self.hass)
        )
        self._seen = 0
        self._sent: dict[str, Key] = {}
        # What the child has of each row, and the bytes of patches that went into it.
        self._copies: dict[Key, tuple[er.RegistryEntry, int]] = {}
        self._takes_patches = False
        self._writing: Key | None = None
        # The rows whose write is yet to be answered. A later copy does that too.
        self._owed: set[Key] = set()
        self.channel.before_reply = self._send_owed
        self.channel.on_push(pb.WriteRow, self._on_write)
        self.listen(er.EVENT_ENTITY_REGISTRY_UPDATED, self._on_updated)

    @property
    def _registry(self) -> er.EntityRegistry:
        # Not kept, since an integration's tests may replace it.
        return er.async_get(self.hass)

    def attach(self, stand_in: StandIn) -> None:
        """Send the integration's rows, past and present."""
        for past in deleted_rows(self._registry):
            if past.platform == stand_in.domain:
                fields = self.values.encode(fields_of(past, Undefined))
                self._quota.note(_key(past), len(fields))
                self._quota.retire(_key(past))
                self.channel.push(
                    pb.Row(
                        key=self.values.encode(_key(past)), fields=fields, deleted=True
                    )
                )
        for row in self._registry.entities.values():
            if row.platform == stand_in.domain:
                self._send(_key(row))

    def get(self, key: Key) -> er.RegistryEntry | None:
        """Return the row with a key."""
        rows = self._registry.entities
        entity_id = rows.get_entity_id(key)
        return rows[entity_id] if entity_id else None

    def _on_updated(self, event: Event[Any]) -> None:
        entity_id = event.data["entity_id"]
        sent = self._sent.pop(event.data.get("old_entity_id", entity_id), None)
        row = self._registry.async_get(entity_id)
        key = _key(row) if row and row.platform in self.bridge.hosted else sent
        if key and key != self._writing:
            self._send(key)

    def _send_owed(self) -> None:
        while self._owed:
            self._send(self._owed.pop())

    def _send(self, key: Key) -> None:
        self._owed.discard(key)
        is_brief = self._takes_patches
        message = pb.Row(
            key=self.values.encode([*key] if is_brief else key), seen=self._seen
        )
        last, patched = self._copies.pop(key, (None, 0))
        if (row := self.get(key)) is None:
            self._quota.retire(key)
            self.channel.push(message)
            return
        self._sent[row.entity_id] = key
        if last and is_brief:
            data = self.values.encode(differing(row, last), lenient=True)
            patched += len(data)
            message.is_patch = patched <= _MAX_PATCHED_BYTES
        if message.is_patch:
            self._quota.note(key, self._quota.size_of(key) + len(data))
        else:
            fields = fields_of(row, None if is_brief else Undefined)
            data = self.values.encode(fields, lenient=True)
            patched = 0
            self._quota.note(key, len(data))
        message.fields = data
        if row.area_id:
            message.area_name = self.area_name(row.area_id)
        self.channel.push(message)
        self._copies[key] = (row, patched)

    def _on_write(self, message: pb.WriteRow) -> None:
        self._seen, self._takes_patches = message.serial, message.takes_patches
        require_size("A unique id", len(message.key), MAX_RECORD_BYTES)
        domain, platform, unique_id = self.values.decode(message.key)
        self.bridge.own_integration(platform)
        key = new_key = self._writing = (domain, platform, unique_id)
        row, may_wait = self.get(key), False
        try:
            if not message.HasField("changes"):
                if row:
                    self._registry.async_remove(row.entity_id)
                return
            size = self._quota.size_of(key) + len(message.changes)
            self._quota.require_room(key, size)
            changes = self.values.decode_dict(acceptable(message.changes))
            if capabilities := changes.get("capabilities"):
                # They are attributes too, and an odd one must not cost the entity.
                changes["capabilities"] = self._storable(capabilities)
            new_key = (domain, platform, changes.get("unique_id", unique_id))
            if message.is_new:
                self._create(key, self._checked(changes, message.area_name))
            elif row:
                self._update(row, self._checked(changes, message.area_name))
                # A new entity's first state follows, and makes main add options too.
                may_wait = changes.keys() == {"options"}
        finally:
            self._writing = None
            if new_key != key:
                # The child first hears of the key that has no row.
                first, key = (new_key, key) if self.get(key) else (key, new_key)
                self._send(first)
            if may_wait:
                if not self._owed:
                    self.hass.loop.call_soon(self._send_owed)
                self._owed.add(key)
            else:
                self._send(key)

    def _storable(self, value: Any) -> Any:
        return self.values.shown.decode(self.values.encode(value))

    def _checked(self, given: dict[str, Any], area_name: str) -> dict[str, Any]:
        require_fields(given, ROW)
        changes = typed(given, ROW_FIELDS)
        if changes.get("config_entry_id") is not None:
            self.bridge.own_entry(changes["config_entry_id"])
        self.bridge.devices.require_known(changes.get("device_id"))
        if changes.get("disabled_by") in _DERIVED:
            changes["disabled_by"] = None
        if "area_id" in changes:
            changes["area_id"] = self.area_id(area_name)
        return changes

    def _create(self, key: Key, fields: dict[str, Any]) -> None:
        if not self.bridge.entities.may_have(key[1], key[0]):
            raise ProtocolError(
                f"{key[1]} may not have entities of domain {key[0]!r:.50}"
            )
        require_storable({"unique_id": key[2]})
        entry_id = fields["config_entry_id"]
        self._registry.async_get_or_create(
            *key,
            config_entry=self.bridge.own_entry(entry_id) if entry_id else None,
            get_initial_options=lambda: fields["options"],
            **{name: fields[name] for name in _GIVEN_AS_THEY_ARE},
        )

    def _update(self, row: er.RegistryEntry, changes: dict[str, Any]) -> None:
        for name in changes.keys() & ("entity_id", "unique_id"):
            changes[f"new_{name}"] = changes.pop(name)
        if "options" in changes:
            options = {**row.options, **changes["options"]}
            changes["options"] = {k: v for k, v in options.items() if v is not None}
        if "config_entry_id" in changes:
            changes.setdefault("config_subentry_id", row.config_subentry_id)
        update_row(self._registry, row.entity_id, **changes)
