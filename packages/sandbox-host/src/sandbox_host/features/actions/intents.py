"""Registers a child's intent handlers on main, each under a name that is free."""

from typing import Any

from homeassistant.helpers import intent

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.actions import intents_pb2 as pb
from sandbox_protocol.tables.intents import INTENT
from sandbox_protocol.text import one_line
from sandbox_protocol.values import ValueCodec

from ...ha.releases import vol
from ...model.limits import MAX_INTENT_BYTES, MAX_INTENTS
from ..base import Feature
from ..entities.proxy import ProxyIndex
from ..hosted import HostedIntegration
from .intent_outcomes import error_from, response_from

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
        self.peer.on_push(pb.AddIntent, self._on_add)
        self.peer.on_push(pb.RemoveIntent, self._on_remove)

    def _on_add(self, message: pb.AddIntent) -> None:
        hosted = self.integrations[message.integration]
        name = message.intent_type
        self._remove(name)
        if (
            not self.authority.may_name_intent(hosted.domain, name)
            or any(each.intent_type == name for each in intent.async_get(self.hass))
            or len(self._names) >= MAX_INTENTS
            or message.ByteSize() > MAX_INTENT_BYTES
        ):
            hosted.gaps.async_add("handling the intent", one_line(name))
            return
        self._names.add(name)
        handler = _ChildHandler(hosted, self.values, message)
        intent.async_register(self.hass, handler)
        hosted.presence.put(self.peer, ("intent", name), message, handler.remove)

    def _on_remove(self, message: pb.RemoveIntent) -> None:
        if not self.peer.has_left:
            self._remove(message.intent_type)

    def _remove(self, intent_type: str) -> None:
        self._names.discard(intent_type)
        for hosted in self.integrations.values():
            hosted.presence.drop(("intent", intent_type))


class _ChildHandler(intent.IntentHandler):
    """Passes an intent to the child, with its slots as they came."""

    def __init__(
        self, hosted: HostedIntegration, values: ValueCodec, message: pb.AddIntent
    ) -> None:
        self._hosted = hosted
        self._slots = dict(map(_slot, message.slots))
        self.intent_type = message.intent_type
        if message.HasField("description"):
            self.description = message.description
        if (platforms := values.decode(message.platforms)) is not None:
            self.platforms = set(map(str, platforms))

    def remove(self) -> None:
        """Stop handling the intent, unless something on main has replaced this."""
        if self in intent.async_get(hass := self._hosted.hass):
            intent.async_remove(hass, self.intent_type)

    @property
    def slot_schema(self) -> dict[Any, Any] | None:
        """Return the slots, to describe them by."""
        return self._slots or None

    async def async_handle(self, intent_obj: intent.Intent) -> intent.IntentResponse:
        key = ("intent", self.intent_type)
        peer = await self._hosted.presence.async_peer_for(key)
        values = peer.values
        fields = {name: getattr(intent_obj, name) for name in INTENT}
        request = pb.HandleIntent(
            fields=values.encode(fields, lenient=True),
            context=peer.contexts.hand_down(intent_obj.context),
        )
        handled = await peer.call(request, pb.Handled)
        if handled.HasField("failure"):
            raise error_from(handled.failure, values)
        try:
            return response_from(
                values.decode_dict(handled.response),
                intent_obj.create_response(),
                intent_obj.hass,
                peer.feature(ProxyIndex).entity_ids(),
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
