"""Tells the child how the cloud is, and keeps its cloudhooks. No token crosses."""

import asyncio
from collections.abc import Awaitable
from datetime import timedelta
from typing import Any

from homeassistant.core import callback
from homeassistant.helpers.dispatcher import async_dispatcher_connect
from homeassistant.helpers.event import async_track_time_interval

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.web import cloud_pb2 as pb

from ...access.cloudhooks import DATA_CLOUDHOOKS
from ...ha.components import cloud as seam
from ...model.limits import CLOUD_CHECK_SECONDS, MAX_CLOUDHOOKS, MAX_URL_CHARS
from ..base import Feature
from ..hosted import HostedIntegration
from ..lifecycle.core import when_loaded

_CLOUD = "cloud"


class CloudBridge(Feature):
    """Answers for main's `cloud`, if it has one."""

    def register(self) -> None:
        """Take the child's requests."""
        self._cloud: Any = None
        self._sent: pb.Status | None = None
        self._known: set[str] = set()
        self._is_disconnected = False
        self._one_at_a_time = asyncio.Lock()
        self._creating: dict[str, str] = {}
        self.peer.on_call(pb.CreateCloudhook, self._async_create)
        self.peer.on_call(pb.DeleteCloudhook, self._async_delete)

    def start(self) -> None:
        """Follow the cloud from when it is there."""
        when_loaded(self, _CLOUD, self._follow)

    def attach(self, hosted: HostedIntegration) -> None:
        """Send the integration's cloudhooks, or say that it needs a cloud."""
        if self._cloud:
            self._send_status()
        elif _CLOUD in hosted.dependencies:
            hosted.gaps.async_add("dependency", _CLOUD)

    async def async_close(self) -> None:
        """Settle who owns what, since an integration may be about to move."""
        if self._cloud:
            self._own_cloudhooks()

    def _follow(self, cloud: Any) -> None:
        hass, self._cloud = self.hass, cloud
        self._owners = hass.data[DATA_CLOUDHOOKS]
        self._known = set(seam.cloudhooks(hass))
        self._send_status()
        interval = timedelta(seconds=CLOUD_CHECK_SECONDS)
        self.subscriptions += (
            cloud.async_listen_connection_change(hass, self._on_connection),
            # This listener is called for a change in any cloudhook.
            cloud.async_listen_cloudhook_change(hass, "", self._on_cloudhooks),
            async_track_time_interval(hass, self._send_status, interval),
            *(
                async_dispatcher_connect(hass, signal, self._send_status)
                for signal in seam.SIGNALS
            ),
        )

    @callback
    def _on_connection(self, state: object) -> None:
        connected = state is self._cloud.CloudConnectionState.CLOUD_CONNECTED
        # The cloud still counts as connected while it announces that it is not.
        self._is_disconnected = not connected
        self._send_status()
        self.peer.push(pb.ConnectionChanged(connected=connected))

    def _on_cloudhooks(self, _: object) -> None:
        known, self._known = self._known, set(seam.cloudhooks(self.hass))
        # The user can make a cloudhook for any registered webhook.
        for webhook_id in self._known - known:
            domain = seam.webhook_domain(self.hass, webhook_id)
            if (
                domain
                and domain in self.integrations
                and not self._owners.owner(webhook_id)
            ):
                self._owners.async_record(webhook_id, domain)
        self._send_status()
        self.peer.push(pb.CloudhooksChanged())

    @callback
    def _send_status(self, *_: object) -> None:
        hass, cloud = self.hass, self._cloud
        try:
            remote_urls = seam.remote_urls(hass, cloud)
        except cloud.CloudNotAvailable:
            remote_urls = []
        status = pb.Status(
            logged_in=cloud.async_is_logged_in(hass),
            connected=cloud.async_is_connected(hass) and not self._is_disconnected,
            subscribed=cloud.async_active_subscription(hass),
            remote_urls=remote_urls,
            cloudhooks=self.values.encode(self._own_cloudhooks()),
        )
        if status != self._sent:
            self._sent = status
            self.peer.push(status)

    def _own_cloudhooks(self) -> dict[str, dict[str, Any]]:
        """Return the child's cloudhooks, each recorded as its user's."""
        owners = self._owners
        # The cloud announces a new cloudhook before it returns, and may then fail.
        for webhook_id, domain in self._creating.items():
            owners.async_record(webhook_id, domain)
        own = {}
        for webhook_id, cloudhook in seam.cloudhooks(self.hass).items():
            if self.authority.may_have_cloudhook(webhook_id):
                users = (
                    each
                    for each in owners.users(webhook_id)
                    if each in self.integrations
                )
                if owner := next(users, None) or owners.owner(webhook_id):
                    owners.async_record(webhook_id, owner)
                    own[webhook_id] = cloudhook
        return own

    def _require_own(self, request: pb.CreateCloudhook | pb.DeleteCloudhook) -> None:
        hosted = self.integrations[request.integration]
        if not self._cloud:
            raise KeyError(_CLOUD)
        if not self.authority.may_have_cloudhook(request.webhook_id):
            hosted.gaps.async_add("cloudhook", "of another integration's webhook")
            raise ValueError("The webhook is not this integration's")

    async def _async_create(self, request: pb.CreateCloudhook) -> pb.Outcome:
        async with self._one_at_a_time:
            self._require_own(request)
            if (
                len(self._own_cloudhooks()) >= MAX_CLOUDHOOKS
                or len(request.webhook_id) > MAX_URL_CHARS
            ):
                raise ProtocolError(
                    f"A sandbox may have {MAX_CLOUDHOOKS} cloudhooks, with ids of"
                    f" {MAX_URL_CHARS} characters"
                )
            webhook_id = request.webhook_id
            if webhook_id not in seam.cloudhooks(self.hass):
                self._creating = {webhook_id: request.integration}
            try:
                return await self._async_outcome(
                    self._cloud.async_create_cloudhook(self.hass, webhook_id)
                )
            finally:
                self._creating = {}

    async def _async_delete(self, request: pb.DeleteCloudhook) -> pb.Outcome:
        self._require_own(request)
        return await self._async_outcome(
            self._cloud.async_delete_cloudhook(self.hass, request.webhook_id)
        )

    async def _async_outcome(self, change: Awaitable[str | None]) -> pb.Outcome:
        try:
            return pb.Outcome(url=await change or "")
        except self._cloud.CloudNotConnected:
            return pb.Outcome(failure=pb.Outcome.FAILURE_NOT_CONNECTED)
        except self._cloud.CloudNotAvailable:
            return pb.Outcome(failure=pb.Outcome.FAILURE_NOT_AVAILABLE)
        finally:
            self._send_status()
