"""An automation's variables on the wire: dynamic values, states, events and contexts.

Each of those three is written as `{"$object": [kind, fields]}`, and is rebuilt by its
constructor. The receiver alone decides what a context becomes.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from .errors import EncodeError, ProtocolError
from .limits import MAX_VALUE_DEPTH
from .values import ValueCodec

_TAG = "$object"
_TIMES = ("last_changed", "last_reported", "last_updated")


@dataclass(frozen=True, slots=True)
class VariableCodec:
    """Encodes and decodes variables for one side."""

    values: ValueCodec
    core: Any
    """The module `homeassistant.core`."""
    write_context: Callable[[Any], Any]
    read_context: Callable[[Any], Any]
    check_entity_id: Callable[[str], None] = lambda _: None
    """Raises if the peer may not send a state of this entity."""

    def encode(self, value: Any) -> bytes:
        """Return `value` as bytes. Unknown objects become text."""
        return self.values.encode(self._write(value, MAX_VALUE_DEPTH), lenient=True)

    def decode(self, data: bytes) -> Any:
        """Return the value in `data`. An unset field is None."""
        try:
            return self._read(self.values.responses.decode(data))
        except (AttributeError, LookupError, TypeError, ValueError) as err:
            raise ProtocolError(f"Garbled variables: {err!r:.200}") from err

    def _write(self, value: Any, room: int) -> Any:
        if not room:
            raise EncodeError(f"A value is nested more than {MAX_VALUE_DEPTH} deep")
        room -= 1
        if isinstance(value, Mapping):
            items = {key: self._write(item, room) for key, item in value.items()}
            return {_TAG: ["dict", items]} if _TAG in items else items
        if isinstance(value, (list, tuple)):
            written = [self._write(item, room) for item in value]
            return written if isinstance(value, list) else tuple(written)
        if isinstance(value, self.core.Context):
            return {_TAG: ["context", self.write_context(value)]}
        if isinstance(value, self.core.State):
            kind, names = "state", ("entity_id", "state", "attributes", *_TIMES)
            fields = {name: getattr(value, name) for name in names}
        elif isinstance(value, self.core.Event):
            kind = "event"
            fields = {
                "event_type": str(value.event_type),
                "data": self._write(value.data, room),
                "origin": value.origin.value,
                "time_fired": value.time_fired_timestamp,
            }
        else:
            return value
        return {_TAG: [kind, fields | {"context": self.write_context(value.context)}]}

    def _read(self, value: Any) -> Any:
        if type(value) in (list, tuple):
            return type(value)(map(self._read, value))
        if type(value) is not dict:
            return value
        kind, fields = value.get(_TAG, ("dict", value))
        match kind:
            case "dict":
                return {key: self._read(item) for key, item in fields.items()}
            case "context":
                return self.read_context(fields)
            case "state":
                return self._read_state(fields)
            case "event":
                return self.core.Event(
                    str(fields["event_type"]),
                    dict(self._read(fields["data"])),
                    self.core.EventOrigin(fields["origin"]),
                    float(fields["time_fired"]),
                    self.read_context(fields["context"]),
                )
        raise ValueError(f"no object is of kind {kind}")

    def _read_state(self, fields: dict[str, Any]) -> Any:
        self.check_entity_id(entity_id := str(fields["entity_id"]))
        times = {name: fields[name] for name in _TIMES}
        if not all(isinstance(each, datetime) for each in times.values()):
            raise TypeError("a state's times must be datetimes")
        return self.core.State(
            entity_id,
            str(fields["state"]),
            dict(fields["attributes"]),
            context=self.read_context(fields["context"]),
            **times,
        )
