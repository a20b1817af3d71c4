"""Tells main of the integrations' webhooks, and runs their handlers."""

from typing import Any

from aiohttp import web
from homeassistant.util.aiohttp import MockRequest

from sandbox_protocol.messages.web import http_pb2, webhooks_pb2 as pb
from sandbox_protocol.ordering import needs

from ...ha.components import tables as seam
from ..base import Feature
from ..reporting.gaps import GapReporter
from ..watched_dict import WatchedDict
from .http import HttpServer


class WebhookMirror(Feature):
    """The child's `webhook`."""

    gaps = needs(GapReporter)
    http = needs(HttpServer)

    def register(self) -> None:
        """Watch the table of webhooks."""
        self._webhooks = self.hass.data[seam.WEBHOOKS] = WatchedDict(self._on_change)
        self.http.run_webhook = self._async_run

    def _on_change(self, webhook_id: str, webhook: Any) -> None:
        message: pb.AddWebhook | pb.RemoveWebhook
        if webhook is None:
            message = pb.RemoveWebhook(webhook_id=webhook_id)
        else:
            domain = webhook.domain
            if domain not in self.context.hosted:
                domain = self.gaps.blame() or domain
            message = pb.AddWebhook(
                integration=domain,
                webhook_id=webhook_id,
                name=str(webhook.name),
                local_only=webhook.local_only,
                methods=webhook.allowed_methods,
            )
        self.channel.push(message)

    async def _async_run(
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
