"""Lets the child use main's SSDP scanner."""

from enum import Enum
from functools import partial

from homeassistant.core import CALLBACK_TYPE, callback
from homeassistant.helpers.service_info.ssdp import SsdpServiceInfo

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.channel_pb2 import Value
from sandbox_protocol.messages.connectivity import ssdp_pb2 as pb

from ...ha.releases import async_noop
from ...model.limits import MAX_SSDP_MATCH_BYTES, MAX_SSDP_SUBSCRIPTIONS
from ..base import Feature
from ..lifecycle.core import loaded_component

_SSDP = "ssdp"


class SsdpBridge(Feature):
    """Answers for main's `ssdp`, if it has one."""

    def register(self) -> None:
        """Take the child's requests."""
        self._cancels: dict[int, CALLBACK_TYPE] = {}
        self.peer.on_call(pb.Subscribe, self._async_subscribe)
        self.peer.on_push(pb.Unsubscribe, self._on_unsubscribe)
        self.peer.on_call(pb.LookUp, self._async_look_up)

    async def async_close(self) -> None:
        """End the process's subscriptions."""
        while self._cancels:
            self._cancels.popitem()[1]()

    async def _async_subscribe(self, request: pb.Subscribe) -> None:
        ssdp = loaded_component(self.hass, _SSDP)
        number = request.number
        if number in self._cancels:
            raise ProtocolError(f"SSDP subscription {number} exists")
        if (
            len(self._cancels) >= MAX_SSDP_SUBSCRIPTIONS
            or len(request.match) > MAX_SSDP_MATCH_BYTES
        ):
            raise ProtocolError(
                f"A sandbox may have {MAX_SSDP_SUBSCRIPTIONS} SSDP callbacks, with"
                f" {MAX_SSDP_MATCH_BYTES} bytes of headers each"
            )
        match = self.values.decode_dict(request.match)
        # Registering may wait for a device, and the child may unsubscribe meanwhile.
        self._cancels[number] = reserved = partial(async_noop)
        cancel = await ssdp.async_register_callback(
            self.hass, partial(self._on_announcement, number), match
        )
        if self._cancels.get(number) is reserved:
            self._cancels[number] = cancel
        else:
            cancel()

    def _on_unsubscribe(self, message: pb.Unsubscribe) -> None:
        self._cancels.pop(message.number, async_noop)()

    @callback
    def _on_announcement(
        self, number: int, info: SsdpServiceInfo, change: Enum
    ) -> None:
        self.peer.push(
            pb.Announcement(
                number=number, info=self.values.encode(info), change=change.name
            )
        )

    async def _async_look_up(self, request: pb.LookUp) -> Value:
        hass, ssdp = self.hass, loaded_component(self.hass, _SSDP)
        if not request.HasField("udn"):
            found = ssdp.async_get_discovery_info_by_st(hass, request.st)
        elif not request.HasField("st"):
            found = ssdp.async_get_discovery_info_by_udn(hass, request.udn)
        else:
            found = ssdp.async_get_discovery_info_by_udn_st(
                hass, request.udn, request.st
            )
        return self.answer(await found)
