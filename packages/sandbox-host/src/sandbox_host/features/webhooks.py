"""Registers the child's webhooks with main's `webhook`, which checks each request."""

from functools import partial
from http import HTTPStatus
from typing import TYPE_CHECKING, Any

from aiohttp import web
from homeassistant.components import webhook
from homeassistant.core import HomeAssistant

from sandbox_protocol.messages import webhooks_pb2 as pb

from ..cloudhooks import DATA_CLOUDHOOKS
from ..errors import SandboxUnavailableError
from ..limits import MAX_URL_CHARS, MAX_WEB_NAMES
from .base import Feature

if TYPE_CHECKING:
    from ..stand_in import StandIn


class WebhookMirror(Feature):
    """Main's half of the child's webhooks."""

    def register(self) -> None:
        """Follow the child's registrations."""
        self._ids: set[str] = set()
        self.channel.on_push(pb.AddWebhook, self._on_add)
        self.channel.on_push(pb.RemoveWebhook, self._on_remove)

    def _on_add(self, message: pb.AddWebhook) -> None:
        stand_in = self.bridge.own_integration(message.integration)
        # A webhook's id is a secret, so a gap goes by its name.
        if len(self._ids) >= MAX_WEB_NAMES or message.ByteSize() > 2 * MAX_URL_CHARS:
            stand_in.gaps.async_add("webhook", message.name)
            return
        # While a cloudhook's owner is down, no other may take what comes through it.
        owner = self.hass.data[DATA_CLOUDHOOKS].owner(message.webhook_id)
        if owner and owner not in self.bridge.hosted:
            stand_in.gaps.async_add("taken webhook", message.name)
            return
        presence, key = stand_in.presence, ("webhook", message.webhook_id)
        if presence.take_over(self.bridge, key, message):
            self._ids.add(message.webhook_id)
            return
        for each in self.bridge.hosted.values():
            if each.presence.left_behind(key):
                each.presence.drop(key)
        try:
            webhook.async_register(
                self.hass,
                stand_in.domain,
                message.name,
                message.webhook_id,
                partial(_async_handle, stand_in),
                local_only=message.local_only,
                allowed_methods=message.methods,
            )
        except ValueError:
            stand_in.gaps.async_add("taken webhook", message.name)
        else:
            self._ids.add(message.webhook_id)
            undo = partial(webhook.async_unregister, self.hass, message.webhook_id)
            presence.put(self.bridge, key, message, undo)

    def _on_remove(self, message: pb.RemoveWebhook) -> None:
        if message.webhook_id in self._ids and not self.bridge.has_left:
            self._ids.remove(message.webhook_id)
            for stand_in in self.bridge.hosted.values():
                stand_in.presence.drop(("webhook", message.webhook_id))


async def _async_handle(
    stand_in: StandIn, _: HomeAssistant, webhook_id: str, request: web.Request
) -> Any:
    try:
        bridge = await stand_in.presence.async_bridge_for(
            ("webhook", webhook_id), is_answer=True
        )
    except SandboxUnavailableError:
        return web.Response(status=HTTPStatus.SERVICE_UNAVAILABLE)
    return await bridge.http.async_serve(stand_in, request, webhook_id)
