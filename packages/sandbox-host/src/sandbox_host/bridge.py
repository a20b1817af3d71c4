"""Main's side of one running process: the channel, and the features on it."""

import asyncio
from collections.abc import Callable
from functools import partial
import logging
from typing import TYPE_CHECKING, Any, overload

from google.protobuf.message import Message
from homeassistant.config_entries import ConfigEntry, UnknownEntry
from homeassistant.const import __version__
from homeassistant.core import callback

from sandbox_protocol import Channel, ChannelClosedError, HandshakeError, ProtocolError
from sandbox_protocol.handshake import welcome
from sandbox_protocol.messages.capabilities_pb2 import Off
from sandbox_protocol.messages.channel_pb2 import Empty, Ready, Value, Welcome
from sandbox_protocol.outages import Absent, Outages
from sandbox_protocol.tables.capabilities import CAPABILITIES, OF_FEATURE
from sandbox_protocol.text import one_line

from . import optional
from .errors import CapabilityOffError, SandboxUnavailableError
from .features.action_list import ActionLister
from .features.base import Feature
from .features.capabilities import MissCollector
from .features.config_files import ConfigFileWatcher
from .features.configuration import SectionReader
from .features.contexts import Contexts
from .features.control import ActionCaller
from .features.core import CoreLeader
from .features.devices import DeviceMirror
from .features.entities import EntityBridge
from .features.entries import EntryMirror
from .features.events import EventMirror
from .features.external import ExternalBridge
from .features.files import FileSender
from .features.gaps import GapCollector
from .features.grants import GrantKeeper
from .features.integrations import IntegrationBridge
from .features.logs import LogReceiver
from .features.missed import CatchUp, Missed
from .features.others import RecordFeed
from .features.payloads import PayloadReceiver
from .features.reading import StateFeed
from .features.refusals import RefusalCollector
from .features.requirements import RequirementInstaller
from .features.restore import Checkpoints
from .features.rows import RowMirror
from .features.services import ServiceMirror
from .features.states import StateMirror
from .features.storage import StorageKeeper
from .limits import MAX_VALUE_PARTS
from .pacer import Pacer

if TYPE_CHECKING:
    from .features.attachments import AttachmentKeeper
    from .features.cameras import CameraBridge
    from .features.commands import CommandMirror
    from .features.delayed_saves import DelayedSaves
    from .features.equivalent_units import UnitReceiver
    from .features.flows import FlowBridge
    from .features.http import HttpBridge
    from .features.logbook import LogbookBridge
    from .features.media import MediaLender
    from .features.mqtt_publishing import MqttPublisher
    from .features.oauth import OAuthBridge
    from .features.signatures import Signatures
    from .features.significant_change import ChangeVerdicts
    from .features.statistics import StatisticsBridge
    from .features.uploads import UploadSender
    from .features.usb import UsbBridge
    from .stand_in import StandIn
    from .supervisor import Supervisor

_LOGGER = logging.getLogger(__name__)


class SandboxBridge:
    """Joins one process to main. It lasts as long as that process."""

    def __init__(self, supervisor: Supervisor, channel: Channel) -> None:
        """Register every feature on a channel that is not started yet."""
        self.supervisor = supervisor
        self.hass = supervisor.hass
        self.channel = channel
        self.hosted: dict[str, StandIn] = {}
        """The integrations in the process. Every gate comes down to this."""
        self.contexts = Contexts()
        self.pacer = Pacer(self.hass, channel)
        self.is_stopping = False
        """Whether the process has been asked to stop."""
        self.has_left = False
        """Whether what it served has been handed over to the next process."""
        self.was_used = True
        """Set by each use. Whoever watches for idleness clears it."""
        self._calls = 0
        self._ready = asyncio.Event()
        self._features: dict[Feature, str | None] = {}
        """Each with its capability, unless it is essential."""
        self._has_started = False
        self.off = Outages(self._on_off)
        """The capabilities that are off on either side. Their features are false."""
        channel.codec.values.max_parts = MAX_VALUE_PARTS
        channel.on_call(Ready, self._async_welcome)
        self.off.update(optional.survey().causes)

        # An integration's records go down in this order.
        self._core = self._add(CoreLeader)
        self._add(LogReceiver)
        self._add(RequirementInstaller)
        self.external = self._add(ExternalBridge)
        self.checkpoints = self._add(Checkpoints)
        # This closes first, so that no late write replaces the checkpoints.
        self.storage = self._add(StorageKeeper)
        self.delayed_saves: DelayedSaves = self._try("delayed_saves", "DelayedSaves")
        self.integrations = self._add(IntegrationBridge)
        self.configuration = self._add(SectionReader)
        self._add(GapCollector)
        self.refusals = self._add(RefusalCollector)
        self._add(MissCollector)
        self._try("reaching", "ReachCollector")
        self.catch_up = self._add(CatchUp)
        self.grants = self._add(GrantKeeper)
        self.http: HttpBridge = self._try("http", "HttpBridge")
        self.signatures: Signatures = self._try("signatures", "Signatures")
        self.files = self._add(FileSender)
        self.config_files = self._add(ConfigFileWatcher)
        self.uploads: UploadSender = self._try("uploads", "UploadSender")
        self.media: MediaLender = self._try("media", "MediaLender")
        self._try("media_sources", "SourceReopener")
        self._try("webhooks", "WebhookMirror")
        self._try("cloud", "CloudBridge")
        self._try("ssdp", "SsdpBridge")
        self._try("mqtt", "MqttBridge")
        self.publisher: MqttPublisher = self._try("mqtt_publishing", "MqttPublisher")
        self.usb: UsbBridge = self._try("usb", "UsbBridge")
        self.commands: CommandMirror = self._try("commands", "CommandMirror")
        self._try("frontend", "FrontendMirror")
        self.entries = self._add(EntryMirror)
        self.flows: FlowBridge = self._try("flows", "FlowBridge")
        self.oauth: OAuthBridge = self._try("oauth", "OAuthBridge")
        self._try("issues", "IssueMirror")
        self._try("notifications", "NotificationMirror")
        self.devices = self._add(DeviceMirror)
        self.rows = self._add(RowMirror)
        self.others = self._add(RecordFeed)
        self.reading = self._add(StateFeed)
        self.entities = self._add(EntityBridge)
        self.states = self._add(StateMirror)
        self._try("forecasts", "ForecastMirror")
        self.payloads = self._add(PayloadReceiver)
        self.cameras: CameraBridge = self._try("cameras", "CameraBridge")
        self._try("timers", "TimerMirror")
        self.services = self._add(ServiceMirror)
        self._add(ActionLister)
        self._add(ActionCaller)
        self.events = self._add(EventMirror)
        self.logbook: LogbookBridge = self._try("logbook", "LogbookBridge")
        self.attachments: AttachmentKeeper = self._try(
            "attachments", "AttachmentKeeper"
        )
        self._try("triggers", "TriggerReceiver")
        self._try("conditions", "VerdictReceiver")
        self.statistics: StatisticsBridge = self._try("statistics", "StatisticsBridge")
        self._try("history", "HistoryReader")
        self.units: UnitReceiver = self._try("equivalent_units", "UnitReceiver")
        self._try("references", "ReferenceSender")
        self._try("intents", "IntentMirror")
        self.changes: ChangeVerdicts = self._try("significant_change", "ChangeVerdicts")

    def _add[F: Feature](self, kind: type[F]) -> F:
        feature = kind(self)
        feature.register()
        self._features[feature] = None
        return feature

    def _try(self, module: str, name: str) -> Any:
        """Add an optional feature. Its failure turns its capability off."""
        if (capability := OF_FEATURE[module]) not in self.off:
            with self.off.failing_alone(capability):
                feature = self._add(optional.member(f"features.{module}", name))
                self._features[feature] = capability
                return feature
        return Absent(partial(CapabilityOffError, capability))

    def _on_off(self, capability: str, cause: str) -> None:
        optional.warn(capability, cause)
        error = partial(CapabilityOffError, capability)
        for each in CAPABILITIES[capability].features:
            self.channel.decline(each, error)
        for feature in [k for k, v in self._features.items() if v == capability]:
            del self._features[feature]
            feature.unsubscribe()
            self.hass.async_create_task(self._async_close(feature))
            for name in [k for k, v in vars(self).items() if v is feature]:
                setattr(self, name, Absent(error))
        if self._has_started:
            self.channel.push(Off(causes={capability: cause}))

    def _tell(self, step: Callable[[Feature], None]) -> None:
        """Take a step with each feature. An optional one fails alone."""
        for feature, capability in list(self._features.items()):
            if feature in self._features:
                with self.off.failing_alone(capability):
                    step(feature)

    @property
    def is_busy(self) -> bool:
        """Return whether a user would lose something if the process ended now."""
        return bool(self._calls) or any(each.is_busy for each in self._features)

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
        start = await self._core.async_start_message()
        start.off.causes.update(self.off.causes)
        self.off.update((await self.channel.call(start, Off)).causes)
        self._has_started = True
        self._tell(lambda feature: feature.start())

    async def _async_welcome(self, request: Ready) -> Welcome:
        try:
            answer = welcome(request, self.supervisor.group, __version__)
        except HandshakeError as err:
            # A turn later, so that the child is told as well.
            self.hass.loop.call_soon(self.channel.close, err)
            raise
        self.channel.peer_takes_lines = request.takes_lines
        self._ready.set()
        return answer

    @callback
    def async_leave(self) -> None:
        """Leave all that the process serves as it is, for the next one."""
        if self.has_left or self.hass.is_stopping:
            return
        self.has_left = True
        may_read = self.reading.may_read if self.reading.is_reading else None
        missed = Missed(self.hass, may_read, self.events.followed)
        for stand_in in self.hosted.values():
            stand_in.presence.async_leave(missed)
        # What the next process will hear, this one must not.
        for feature in (self.catch_up, self.reading, self.events):
            feature.unsubscribe()
        self._tell(lambda feature: feature.leave())

    async def async_close(self) -> None:
        """Close the channel, and free what served only this process."""
        self.channel.close()
        self.async_leave()
        self.has_left = True
        for feature in self._features:
            feature.unsubscribe()
        for feature in reversed(list(self._features)):
            await self._async_close(feature)

    async def _async_close(self, feature: Feature) -> None:
        try:
            await feature.async_close()
        except Exception:
            # The others must still close, and the group must still restart.
            _LOGGER.exception("Error closing sandbox %s", self.supervisor.group)

    async def async_take_up(self, stand_in: StandIn) -> None:
        """Put in place what an integration had in the last process."""
        await asyncio.gather(*(each.async_take_up(stand_in) for each in self._features))

    @callback
    def async_recovered(self) -> None:
        """Note that what an earlier process ran has been set up in this one."""
        self._tell(lambda feature: feature.recovered())

    @callback
    def async_grants_changed(self) -> None:
        """Note that the process has other grants, or one more integration."""
        self._tell(lambda feature: feature.grants_changed())

    @callback
    def attach(self, stand_in: StandIn) -> None:
        """Make the process host an integration, if it does not yet."""
        self.was_used = True
        if stand_in.domain not in self.hosted:
            self.hosted[stand_in.domain] = stand_in
            self._tell(lambda feature: feature.attach(stand_in))

    @overload
    async def call(self, message: Message | bytes) -> Empty: ...
    @overload
    async def call[R: Message](self, message: Message, result: type[R]) -> R: ...
    async def call(self, message: Any, result: type[Message] = Empty) -> Message:
        """Call the child. If it goes away, raise an error that Home Assistant knows."""
        group = self.supervisor.group
        if self.channel.is_closed:
            raise SandboxUnavailableError(group, "it has ended")
        self._calls += 1
        try:
            return await self.channel.call(message, result)
        except ChannelClosedError as err:
            raise SandboxUnavailableError(group, "it ended during the call") from err
        except Exception as err:
            # Its stop cancels tasks and closes sessions, which is no entry's fault.
            if self.is_stopping:
                raise SandboxUnavailableError(group, "it is stopping") from err
            raise
        finally:
            self._calls -= 1
            self.was_used = True

    async def async_ask(self, message: Message, *, shown: bool = False) -> Any:
        """Call the child, and return the dynamic value that it answers with.

        With `shown`, that is fit for templates and the API, as a response must be.
        """
        answer = await self.call(message, Value)
        return await self.payloads.async_decode(answer.value, shown=shown)

    def own_integration(self, domain: str) -> StandIn:
        """Return an integration that the child named, if it is the child's."""
        if domain not in self.hosted:
            raise ProtocolError(
                f"Integration {one_line(domain)} is not in this sandbox"
            )
        return self.hosted[domain]

    def own_entry(self, entry_id: str) -> ConfigEntry:
        """Return an entry that the child named, if it is the child's."""
        entry = self.hass.config_entries.async_get_entry(entry_id)
        if entry is None or entry.domain not in self.hosted:
            raise UnknownEntry(one_line(entry_id))
        return entry
