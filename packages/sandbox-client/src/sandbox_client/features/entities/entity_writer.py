"""Sends main what has changed of one entity: its state, attributes and properties."""

from collections.abc import Mapping
from typing import Any

from homeassistant.core import State
from homeassistant.helpers.entity import Entity
import orjson

from sandbox_protocol import EncodeError
from sandbox_protocol.dict_patches import PatchWriter
from sandbox_protocol.limits import MAX_LINE_BYTES
from sandbox_protocol.list_splices import LONG_PROPERTY, ListWriter
from sandbox_protocol.messages.entities.entities_pb2 import WriteState
from sandbox_protocol.tables.entities import COMMON_PROPERTIES
from sandbox_protocol.text import well_formed

from ..reporting.refusals import RefusalReporter
from .properties import Properties, PropertyReader

_NOTHING: dict[str, Any] = {}


class EntityWriter:
    """Writes a line if the change fits one, and a `WriteState` otherwise."""

    __slots__ = (
        "_attributes",
        "_channel",
        "_common",
        "_entity",
        "_handle",
        "_list",
        "_properties",
        "_read",
        "_refusals",
        "_settled",
    )

    def __init__(
        self,
        refusals: RefusalReporter,
        handle: int,
        entity: Entity,
        reader: PropertyReader,
    ) -> None:
        """Start with nothing sent."""
        self._refusals = refusals
        self._channel = refusals.channel
        self._handle = handle
        self._entity = entity
        self._read = reader.read
        self._list = ListWriter(refusals.values) if reader.has_long_list else None
        self._properties = PatchWriter(refusals.values, self._report)
        self._attributes = PatchWriter(refusals.values, self._report)
        # The properties that main has, if the domain adds none of its own.
        self._common: tuple[Any, ...] | None = None
        # The attributes that main has, if nothing can change inside them.
        self._settled: Mapping[str, Any] | None = None

    def first_properties(self) -> bytes:
        """Return the properties that the entity is added with."""
        return self._properties.whole(*self._read()) or b""

    def write_state(self, state: State, context_id: str) -> None:
        """Send a state."""
        if self._list:
            self._push_list(self._list)
        names, values = self._read()
        properties: dict[str, Any] | None = _NOTHING
        if values != self._common:
            properties = self._properties.patch(names, values)
            is_known = properties == _NOTHING and self._properties.is_fixed
            self._common = values if is_known and names == COMMON_PROPERTIES else None
        patch: dict[str, Any] | None = _NOTHING
        if (attributes := state.attributes) is not self._settled:
            patch = self._attributes.patch(tuple(attributes), attributes.values())
            self._settled = attributes if self._attributes.is_fixed else None
        force = True if self._entity.force_update else False  # noqa: SIM210
        if (
            patch is None
            or properties is None
            or not self._push_line(
                (self._handle, state.state, context_id, force, patch, properties)
            )
        ):
            self._push_whole(
                None if properties == _NOTHING else (names, values),
                None if patch == _NOTHING else attributes,
                {
                    "state": well_formed(state.state),
                    "context_id": context_id,
                    "force_update": force,
                },
            )

    def write_properties(self) -> None:
        """Send the properties, if any has changed."""
        has_spliced = self._list and self._push_list(self._list)
        names, values = self._read()
        self._common = None
        patch = self._properties.patch(names, values)
        if patch is None or (
            patch
            and not self._push_line((self._handle, None, "", False, _NOTHING, patch))
        ):
            self._push_whole((names, values), None, {})
        elif has_spliced and not patch:
            self._channel.push(WriteState(handle=self._handle))

    def _push_list(self, writer: ListWriter) -> bool:
        """Send what has changed of the long list, and return whether anything has."""
        try:
            splices = writer.splices(getattr(self._entity, LONG_PROPERTY))
        except EncodeError as err:
            self._report(err)
            return False
        except Exception:  # noqa: BLE001
            # As any property, it may only work while the entity is available.
            splices = writer.splices(None)
        for splice in splices:
            splice.handle = self._handle
            self._channel.push(splice)
        return bool(splices)

    def _report(self, reason: object) -> None:
        entity = self._entity
        what = f"The state of {entity.entity_id}"
        self._refusals.report(entity.platform.platform_name, what, reason)

    def _push_line(self, items: tuple[Any, ...]) -> bool:
        try:
            line = orjson.dumps(items)
        except orjson.JSONEncodeError:
            return False
        if len(line) > MAX_LINE_BYTES:
            return False
        self._channel.push_line(line)
        return True

    def _push_whole(
        self,
        properties: Properties | None,
        attributes: Mapping[str, Any] | None,
        fields: dict[str, Any],
    ) -> None:
        try:
            if properties and (data := self._properties.whole(*properties)):
                fields["properties"] = data
            if attributes is not None:
                writer = self._attributes
                if data := writer.whole(tuple(attributes), attributes.values()):
                    fields["attributes"] = data
                self._settled = attributes if writer.is_fixed else None
            if fields:
                self._channel.push(WriteState(handle=self._handle, **fields))
        except (EncodeError, UnicodeError) as err:
            self._common = self._settled = None
            self._attributes.forget()
            self._properties.forget()
            self._report(err)
