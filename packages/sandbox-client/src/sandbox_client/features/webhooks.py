"""Tells main of the integrations' webhooks, and runs their handlers."""

from typing import Any

from aiohttp import web
from homeassistant.util.aiohttp import MockRequest

from sandbox_protocol.messages import http_pb2, webhooks_pb2 as pb

from .._seams import tables as seam
from .base import Feature
from .watched import Watched


class WebhookMirror(Feature):
    """The child's `webhook`."""

    def register(self) -> None:
        """Watch the table of webhooks."""
        self._webhooks = self.hass.data[seam.WEBHOOKS] = Watched(self._on_change)

    def _on_change(self, webhook_id: str, webhook: Any) -> None:
        message: pb.AddWebhook | pb.RemoveWebhook
        if webhook is None:
            message = pb.RemoveWebhook(webhook_id=webhook_id)
        else:
            domain = webhook.domain
            if domain not in self.features.integrations.hosted:
                domain = self.features.gaps.blame() or domain
            message = pb.AddWebhook(
                integration=domain,
                webhook_id=webhook_id,
                name=str(webhook.name),
                local_only=webhook.local_only,
                methods=webhook.allowed_methods,
            )
        self.channel.push(message)

    async def async_handle(
        self, message: http_pb2.Request, request: web.Request
    ) -> tuple[web.Request, web.StreamResponse]:
        """Run a webhook. Return the request to answer, and the response."""
        given: web.Request | MockRequest = request
        if message.HasField("mock_source"):
            # Its response is read as it is, so no header may ask for compression.
            bare = request.clone(headers={})
            given = MockRequest(
                await request.content.read(),
                message.mock_source,
                method=request.method,
                headers=dict(request.headers),
                query_string=request.rel_url.raw_query_string,
                remote=message.remote or None,
            )
            request = bare
        response = None
        if webhook := self._webhooks.get(message.webhook_id):
            response = await webhook.handler(self.hass, message.webhook_id, given)
        return request, web.Response() if response is None else response
