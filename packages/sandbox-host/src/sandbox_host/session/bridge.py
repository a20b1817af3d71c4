"""Main's side of one running process: the channel, and the features on it."""

import asyncio
from collections.abc import Callable, Iterable
from functools import partial
import logging

from homeassistant.const import __version__
from homeassistant.core import HomeAssistant, callback
from homeassistant.util.async_ import create_eager_task

from sandbox_protocol import Channel, HandshakeError
from sandbox_protocol.messages.channel_pb2 import Ready, Welcome
from sandbox_protocol.messages.lifecycle.capabilities_pb2 import Off
from sandbox_protocol.ordering import in_order
from sandbox_protocol.outages import Absent
from sandbox_protocol.tables.capabilities import CAPABILITIES
from sandbox_protocol.wire.handshake import welcome

from ..access.namespaces import Member
from ..features import optional, table
from ..features.base import Feature, FeatureContext
from ..features.group import Group
from ..features.hosted import HostedIntegration
from ..features.lifecycle.core import CoreConfigSender
from ..features.peer import Peer
from ..features.shared_home.catch_up import CatchUp
from ..features.shared_home.events import EventMirror
from ..features.shared_home.missed import MissedEvents
from ..features.shared_home.reading import StateFeed
from ..model.errors import CapabilityOffError
from ..model.limits import MAX_VALUE_PARTS

_LOGGER = logging.getLogger(__name__)


class SandboxBridge(Peer):
    """Runs the features of one process. It lasts as long as that process."""

    def __init__(self, hass: HomeAssistant, group: Group, channel: Channel) -> None:
        """Register every feature on a channel that is not started yet."""
        super().__init__(hass, group, channel)
        self.channel = channel
        self.hosted: dict[str, HostedIntegration] = {}
        """The integrations in the process."""
        self._ready = asyncio.Event()
        self._features: dict[Feature, str | None] = {}
        """In their order, each with its capability unless it is essential."""
        self._has_started = False
        channel.codec.values.max_parts = MAX_VALUE_PARTS
        self.on_call(Ready, self._async_welcome)
        self.off.update(optional.survey().causes)
        self._add_features()

    def _add_features(self) -> None:
        context = FeatureContext(
            self.hass, self, self.group, self.authority, self.hosted
        )
        capabilities: dict[type[Feature], str | None] = {}
        for row in table.rows():
            if capability := row.capability:
                self._by_name[row.name] = Absent(
                    partial(CapabilityOffError, capability)
                )
            if capability not in self.off:
                with self.off.failing_alone(capability):
                    capabilities[row.load()] = capability
        registered: dict[type[Feature], Feature] = {}
        for kind in in_order(capabilities):
            if (capability := capabilities[kind]) not in self.off:
                with self.off.failing_alone(capability):
                    feature = kind(context)
                    feature.take_needed(registered)
                    feature.register()
                    self._features[feature] = capability
                    self._by_name[kind.__name__] = registered[kind] = feature

    def _on_off(self, capability: str, cause: str) -> None:
        optional.warn(capability, cause)
        error = partial(CapabilityOffError, capability)
        for each in CAPABILITIES[capability].features:
            self.channel.decline(each, error)
        for feature in [k for k, v in self._features.items() if v == capability]:
            del self._features[feature]
            feature.unsubscribe()
            self.hass.async_create_task(self._async_close(feature))
            self._by_name[type(feature).__name__] = Absent(error)
        if self._has_started:
            self.channel.push(Off(causes={capability: cause}))

    def _for_each(self, step: Callable[[Feature], None]) -> None:
        """Take a step with each feature. An optional one fails alone."""
        for feature, capability in list(self._features.items()):
            if feature in self._features:
                with self.off.failing_alone(capability):
                    step(feature)

    @property
    def is_busy(self) -> bool:
        """Return whether a user would lose something if the process ended now."""
        return self.is_awaited or any(each.is_busy for each in self._features)

    async def async_start(self) -> None:
        """Shake hands, and have the child build its Home Assistant."""
        self.channel.start()
        closed = asyncio.ensure_future(self.channel.wait_closed())
        closed.add_done_callback(lambda _: self._ready.set())
        try:
            await self._ready.wait()
            if closed.done():
                raise closed.result()
        finally:
            closed.cancel()
        start = await self.feature(CoreConfigSender).async_start_message()
        start.off.causes.update(self.off.causes)
        self.off.update((await self.channel.call(start, Off)).causes)
        self._has_started = True
        self._for_each(lambda feature: feature.start())

    async def _async_welcome(self, request: Ready) -> Welcome:
        try:
            answer = welcome(request, self.group.name, __version__)
        except HandshakeError as err:
            # A turn later, so that the child is told as well.
            self.hass.loop.call_soon(self.channel.close, err)
            raise
        self._ready.set()
        return answer

    @callback
    def async_leave(self) -> None:
        """Leave all that the process serves as it is, for the next one."""
        if self.has_left or self.hass.is_stopping:
            return
        self.has_left = True
        states, events = self.feature(StateFeed), self.feature(EventMirror)
        may_read = self.authority.may_read_foreign if states.is_reading else None
        missed = MissedEvents(self.hass, may_read, events.followed)
        for hosted in self.hosted.values():
            hosted.presence.async_leave(missed)
        # What the next process will hear, this one must not.
        for feature in (self.feature(CatchUp), states, events):
            feature.unsubscribe()
        self._for_each(lambda feature: feature.leave())

    async def async_close(self) -> None:
        """Close the channel, and free what served only this process."""
        self.channel.close()
        self.async_leave()
        self.has_left = True
        for feature in self._features:
            feature.unsubscribe()
        # Each waits only for those that need it. Behind a slow write of a store, an
        # open subscription would lose its place ahead of the user's next call.
        closing: dict[Feature, asyncio.Task[None]] = {}
        for feature in reversed(list(self._features)):
            users = [
                v for k, v in closing.items() if type(feature) in k.needed.values()
            ]
            closing[feature] = create_eager_task(self._async_close(feature, users))
        await asyncio.gather(*closing.values())

    async def _async_close(
        self, feature: Feature, after: Iterable[asyncio.Task[None]] = ()
    ) -> None:
        for task in after:
            await task
        try:
            await feature.async_close()
        except Exception:
            # The others must still close, and the group must still restart.
            _LOGGER.exception("Error closing sandbox %s", self.group.name)

    async def async_take_up(self, hosted: HostedIntegration) -> None:
        """Put in place what an integration had in the last process."""
        await asyncio.gather(*(each.async_take_up(hosted) for each in self._features))

    @callback
    def async_recovered(self) -> None:
        """Note that what an earlier process ran has been set up in this one."""
        self._for_each(lambda feature: feature.recovered())

    @callback
    def async_grants_changed(self) -> None:
        """Note that the process has other grants, or one more integration."""
        self._for_each(lambda feature: feature.grants_changed())

    @callback
    def async_absence_ended(self) -> None:
        """Note that one of its integrations is back, or is no longer waited for."""
        self._for_each(lambda feature: feature.absence_ended())

    @callback
    def attach(self, hosted: HostedIntegration) -> None:
        """Make the process host an integration, if it does not yet."""
        self.was_used = True
        if hosted.domain not in self.hosted:
            self.hosted[hosted.domain] = hosted
            self.authority.admit(
                Member(
                    hosted.domain,
                    hosted.has_namespace,
                    is_built_in=hosted.custom_folder is None,
                    bare_states=hosted.presence.entities.bare,
                )
            )
            self._for_each(lambda feature: feature.attach(hosted))
