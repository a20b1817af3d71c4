"""Publishes for a child on main's connection, within its grants and at a fair pace."""

import asyncio
import re
from typing import Any

from homeassistant.core import callback
from homeassistant.exceptions import HomeAssistantError, ServiceValidationError
from homeassistant.helpers.dispatcher import async_dispatcher_connect

from sandbox_protocol import ProtocolError
from sandbox_protocol.allowance import Allowance
from sandbox_protocol.messages.connectivity import mqtt_pb2 as pb
from sandbox_protocol.tables.grants import Kind

from ...access.grants.topics import check_topic
from ...ha.components import mqtt as seam
from ...model import limits
from ...model.const import DOMAIN
from ..activity import Deed
from ..base import Feature, require_size
from .broker import connection

# What main keeps for a message, besides its payload.
_OVERHEAD_BYTES = 4096

_BYTES_LITERAL = re.compile(r"""b(['"])(?:(?!\1)[^\\]|\\.)*+\1\s*""", re.DOTALL)


class MqttPublisher(Feature):
    """The gate for all that a child publishes."""

    def register(self) -> None:
        """Take the child's messages."""
        self._turn = asyncio.Lock()
        # In seconds, which a message costs by its number or by its size.
        self._allowance = Allowance(1, limits.MQTT_BURST_SECONDS)
        self._waiting_bytes = self._offline_bytes = 0
        self.peer.on_call(pb.Publish, self._async_publish)
        self.subscriptions.append(
            async_dispatcher_connect(self.hass, seam.SIGNAL_CONNECTION, self._on_change)
        )

    @callback
    def _on_change(self, connected: bool) -> None:
        if connected:
            self._offline_bytes = 0

    def authorise_call(self, caller: str, action: str, data: dict[str, Any]) -> bool:
        """Return whether a call is of `mqtt.publish`, and raise unless it may be made.

        Its topic decides, and no grant of the action. Main only passes its data on.
        """
        if action != "mqtt.publish" or not connection.is_mains(self.hass):
            return False
        if not isinstance(topic := data.get("topic"), str):
            raise ServiceValidationError("mqtt.publish needs a topic, as text")
        try:
            check_topic(topic)
        except ValueError as err:
            raise ServiceValidationError(f"Invalid topic: {err}") from err
        self._require_grant(caller, topic)
        payload = str(data.get("payload"))
        if "evaluate_payload" in data and not _BYTES_LITERAL.fullmatch(payload):
            # Main would parse it as Python, which can take seconds, to no effect.
            data["evaluate_payload"] = False
        size = self._room_for(len(payload))
        self._note_if_offline(bool(data.get("qos")), size)
        return True

    async def _async_publish(self, request: pb.Publish) -> None:
        topic, payload = check_topic(request.topic), request.payload
        if request.qos > 2:
            raise ValueError("Invalid QoS level.")
        require_size("An MQTT payload", len(payload), limits.MAX_MQTT_PAYLOAD_BYTES)
        who = connection.user_of(self.hass, self.integrations, request.integration)
        self._require_grant(who, topic)
        size = self._room_for(len(payload))
        self._waiting_bytes += size
        try:
            await self._async_wait_for_turn(len(payload))
            self._require_grant(who, topic)
            await self._async_send(request, size)
            self.note_deed(who, Deed.now("published", topic))
        finally:
            self._waiting_bytes -= size

    def _room_for(self, payload_size: int) -> int:
        """Return what a message counts as, or raise if main holds too many."""
        size, most = payload_size + _OVERHEAD_BYTES, limits.MAX_MQTT_WAITING_BYTES
        if self._waiting_bytes + self._offline_bytes + size > most:
            raise ProtocolError(f"Over {most} bytes wait for the MQTT broker")
        return size

    def _note_if_offline(self, is_kept: bool, size: int) -> None:
        """Count a message that fails, yet is kept for the next connection."""
        if is_kept and not seam.is_connected(self.hass):
            self._offline_bytes += size

    def _require_grant(self, integration: str, topic: str) -> None:
        authority = self.authority
        if not authority.allows(Kind.MQTT_PUBLISH, topic):
            if integration:
                authority.ask(integration, Kind.MQTT_PUBLISH, topic)
            who = integration or self.group.name
            raise HomeAssistantError(
                f"{who} has no permission to publish to {topic}",
                translation_domain=DOMAIN,
                translation_key="publish_not_permitted",
                translation_placeholders={"integration": who, "topic": topic},
            )

    async def _async_wait_for_turn(self, size: int) -> None:
        """Hold messages up, in their order, once a burst is spent."""
        cost = max(
            1 / limits.MQTT_MESSAGES_PER_SECOND, size / limits.MQTT_BYTES_PER_SECOND
        )
        async with self._turn:
            await self._allowance.async_wait(cost)

    async def _async_send(self, request: pb.Publish, size: int) -> None:
        hass = self.hass
        if not (connection.is_mains(hass) and seam.has_client(hass)):
            raise HomeAssistantError(
                f"Cannot publish to topic {request.topic}: MQTT is not set up"
            )
        self._note_if_offline(request.qos > 0, size)
        has_expiry = request.HasField("expiry_seconds")
        await connection.component().async_publish(
            hass,
            request.topic,
            request.payload.decode() if request.is_text else request.payload,
            request.qos,
            request.retain,
            message_expiry_interval=request.expiry_seconds if has_expiry else None,
        )
