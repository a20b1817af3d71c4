"""The child's `cloud`: what main says of its own, and the child's cloudhooks."""

import sys
from typing import Any

from homeassistant.helpers.dispatcher import async_dispatcher_send

from sandbox_protocol.messages.web import cloud_pb2 as pb
from sandbox_protocol.ordering import needs

from ...ha.components import objects as seam
from ..base import Feature
from ..reporting.gaps import GapReporter
from .webhooks import WebhookMirror

_CLOUD = "cloud"
# It takes a second to import, so only code that uses it does that.
_COMPONENT = f"homeassistant.components.{_CLOUD}"


class CloudFacade(Feature):
    """Has the methods of `Cloudhooks` that the component's functions call."""

    gaps = needs(GapReporter)
    # If that fails to register, this must not take the place of the cloud.
    webhooks = needs(WebhookMirror)

    def register(self) -> None:
        """Follow main's cloud, if it has one."""
        self._cloudhooks: dict[str, Any] = {}
        self.channel.on_push(pb.Status, self._on_status)
        self.channel.on_push(pb.ConnectionChanged, self._on_connection)
        self.channel.on_push(pb.CloudhooksChanged, self._on_cloudhooks)

    def _on_status(self, status: pb.Status) -> None:
        hass = self.hass
        self._cloudhooks = self.values.decode_dict(status.cloudhooks)
        seam.open_cloud(hass, status, self._cloudhooks, self)
        self.context.off.attempt(
            "fast_urls", seam.open_cloud_urls, hass, status.remote_urls
        )
        hass.config.components.add(_CLOUD)

    def _on_connection(self, message: pb.ConnectionChanged) -> None:
        # Until the component is imported, nobody listens.
        if states := getattr(sys.modules.get(_COMPONENT), "CloudConnectionState", None):
            state = (
                states.CLOUD_CONNECTED
                if message.connected
                else states.CLOUD_DISCONNECTED
            )
            async_dispatcher_send(self.hass, seam.SIGNAL_CONNECTION, state)

    def _on_cloudhooks(self, _: pb.CloudhooksChanged) -> None:
        async_dispatcher_send(self.hass, seam.SIGNAL_CLOUDHOOKS, self._cloudhooks)

    async def async_create(self, webhook_id: str, managed: bool) -> dict[str, str]:
        """Have main make a cloudhook."""
        outcome = await self._async_change(pb.CreateCloudhook(webhook_id=webhook_id))
        return {"cloudhook_url": outcome.url}

    async def async_delete(self, webhook_id: str) -> None:
        """Have main delete a cloudhook."""
        await self._async_change(pb.DeleteCloudhook(webhook_id=webhook_id))

    async def _async_change(
        self, request: pb.CreateCloudhook | pb.DeleteCloudhook
    ) -> pb.Outcome:
        # A helper's flow has no integration on its stack. Main corrects the guess
        # once the webhook is registered or stored.
        hosted = self.context.hosted
        request.integration = self.gaps.blame() or min(hosted)
        outcome = await self.channel.call(request, pb.Outcome)
        match outcome.failure:
            case pb.Outcome.FAILURE_NOT_CONNECTED:
                raise sys.modules[_COMPONENT].CloudNotConnected
            case pb.Outcome.FAILURE_NOT_AVAILABLE:
                raise sys.modules[_COMPONENT].CloudNotAvailable
        return outcome
