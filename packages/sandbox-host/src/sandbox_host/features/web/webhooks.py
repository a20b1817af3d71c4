"""Registers the child's webhooks with main's `webhook`, which checks each request."""

from functools import partial
from http import HTTPStatus
from typing import Any

from aiohttp import web
from homeassistant.components import webhook
from homeassistant.core import HomeAssistant

from sandbox_protocol.messages.web import webhooks_pb2 as pb

from ...model.errors import SandboxUnavailableError
from ...model.limits import MAX_URL_CHARS, MAX_WEB_NAMES
from ..base import Feature
from ..hosted import HostedIntegration
from .http import HttpBridge


class WebhookMirror(Feature):
    """Main's half of the child's webhooks."""

    def register(self) -> None:
        """Follow the child's registrations."""
        self._ids: set[str] = set()
        self.peer.on_push(pb.AddWebhook, self._on_add)
        self.peer.on_push(pb.RemoveWebhook, self._on_remove)

    def _on_add(self, message: pb.AddWebhook) -> None:
        hosted = self.integrations[message.integration]
        # A webhook's id is a secret, so a gap goes by its name.
        if len(self._ids) >= MAX_WEB_NAMES or message.ByteSize() > 2 * MAX_URL_CHARS:
            hosted.gaps.async_add("webhook", message.name)
            return
        if not self.authority.may_name_webhook(message.webhook_id):
            hosted.gaps.async_add("taken webhook", message.name)
            return
        presence, key = hosted.presence, ("webhook", message.webhook_id)
        if presence.take_over(self.peer, key, message):
            self._ids.add(message.webhook_id)
            return
        for each in self.integrations.values():
            if each.presence.left_behind(key):
                each.presence.drop(key)
        try:
            webhook.async_register(
                self.hass,
                hosted.domain,
                message.name,
                message.webhook_id,
                partial(_async_handle, hosted),
                local_only=message.local_only,
                allowed_methods=message.methods,
            )
        except ValueError:
            hosted.gaps.async_add("taken webhook", message.name)
        else:
            self._ids.add(message.webhook_id)
            undo = partial(webhook.async_unregister, self.hass, message.webhook_id)
            presence.put(self.peer, key, message, undo)

    def _on_remove(self, message: pb.RemoveWebhook) -> None:
        if message.webhook_id in self._ids and not self.peer.has_left:
            self._ids.remove(message.webhook_id)
            for hosted in self.integrations.values():
                hosted.presence.drop(("webhook", message.webhook_id))


async def _async_handle(
    hosted: HostedIntegration, _: HomeAssistant, webhook_id: str, request: web.Request
) -> Any:
    try:
        peer = await hosted.presence.async_peer_for(
            ("webhook", webhook_id), is_answer=True
        )
    except SandboxUnavailableError:
        return web.Response(status=HTTPStatus.SERVICE_UNAVAILABLE)
    return await peer.feature(HttpBridge).async_serve(hosted, request, webhook_id)
