"""Registers a child's intent handlers on main, each under a name that is free."""

import re
from typing import TYPE_CHECKING, Any

from homeassistant.helpers import intent

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages import intents_pb2 as pb
from sandbox_protocol.tables.intents import INTENT
from sandbox_protocol.text import one_line
from sandbox_protocol.values import ValueCodec

from .._seams.releases import vol
from ..limits import MAX_INTENT_BYTES, MAX_INTENTS
from .base import Feature
from .intent_outcomes import error_from, response_from

if TYPE_CHECKING:
    from ..stand_in import StandIn

# Home Assistant's own sentences lead to these, whoever has registered them.
_CORES = re.compile(r"Hass(?![a-z])")

_TYPES = {
    "array": list,
    "boolean": bool,
    "integer": int,
    "number": float,
    "object": dict,
    "string": str,
}


class IntentMirror(Feature):
    """Main's half of intents."""

    def register(self) -> None:
        """Take the child's handlers."""
        self._names: set[str] = set()
        self.channel.on_push(pb.AddIntent, self._on_add)
        self.channel.on_push(pb.RemoveIntent, self._on_remove)

    def _on_add(self, message: pb.AddIntent) -> None:
        stand_in = self.bridge.own_integration(message.integration)
        name = message.intent_type
        self._remove(name)
        if (
            not _may_name(stand_in, name)
            or any(each.intent_type == name for each in intent.async_get(self.hass))
            or len(self._names) >= MAX_INTENTS
            or message.ByteSize() > MAX_INTENT_BYTES
        ):
            stand_in.gaps.async_add("handling the intent", one_line(name))
            return
        self._names.add(name)
        handler = _ChildHandler(stand_in, self.values, message)
        intent.async_register(self.hass, handler)
        stand_in.presence.put(self.bridge, ("intent", name), message, handler.remove)

    def _on_remove(self, message: pb.RemoveIntent) -> None:
        if not self.bridge.has_left:
            self._remove(message.intent_type)

    def _remove(self, intent_type: str) -> None:
        self._names.discard(intent_type)
        for stand_in in self.bridge.hosted.values():
            stand_in.presence.drop(("intent", intent_type))


def _may_name(stand_in: StandIn, name: str) -> bool:
    """Return whether a name is not core's. A built-in has those named after it."""
    if not _CORES.match(name):
        return bool(name)
    own = f"Hass{stand_in.domain.title().replace('_', '')}"
    return (
        stand_in.custom_folder is None
        and stand_in.has_namespace
        and re.match(rf"{own}[A-Z]", name) is not None
    )


class _ChildHandler(intent.IntentHandler):
    """Passes an intent to the child, with its slots as they came."""

    def __init__(
        self, stand_in: StandIn, values: ValueCodec, message: pb.AddIntent
    ) -> None:
        self._stand_in = stand_in
        self._slots = dict(map(_slot, message.slots))
        self.intent_type = message.intent_type
        if message.HasField("description"):
            self.description = message.description
        if (platforms := values.decode(message.platforms)) is not None:
            self.platforms = set(map(str, platforms))

    def remove(self) -> None:
        """Stop handling the intent, unless something on main has replaced this."""
        if self in intent.async_get(hass := self._stand_in.hass):
            intent.async_remove(hass, self.intent_type)

    @property
    def slot_schema(self) -> dict[Any, Any] | None:
        """Return the slots, to describe them by."""
        return self._slots or None

    async def async_handle(self, intent_obj: intent.Intent) -> intent.IntentResponse:
        key = ("intent", self.intent_type)
        bridge = await self._stand_in.presence.async_bridge_for(key)
        values = bridge.channel.codec.values
        fields = {name: getattr(intent_obj, name) for name in INTENT}
        request = pb.HandleIntent(
            fields=values.encode(fields, lenient=True),
            context=bridge.contexts.hand_down(intent_obj.context),
        )
        handled = await bridge.call(request, pb.Handled)
        if handled.HasField("failure"):
            raise error_from(handled.failure, values)
        try:
            return response_from(
                values.decode_dict(handled.response),
                intent_obj,
                bridge.entities.entity_ids(),
            )
        except vol.Invalid as err:
            # As it is, Home Assistant would blame the slots.
            raise ProtocolError(f"Garbled response to an intent: {err}") from err


def _slot(slot: pb.Slot) -> tuple[Any, Any]:
    marker = vol.Required if slot.required else vol.Optional
    description = slot.description if slot.HasField("description") else None
    return (
        marker(slot.name, description=description),
        vol.In([*slot.choices]) if slot.choices else _TYPES.get(slot.type, object),
    )
