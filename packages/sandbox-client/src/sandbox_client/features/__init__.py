"""What crosses to main, one module for each feature.

Each has a module of the same name in the host, and its messages in the `.proto`
file of that name.
"""

from collections.abc import Callable
from typing import Any

from homeassistant.core import Event, HomeAssistant

from sandbox_protocol import Channel
from sandbox_protocol.messages.core_pb2 import Start

from .action_list import ActionList
from .analytics import AnalyticsRunner
from .automations import AutomationRunner
from .base import Feature
from .cameras import CameraBridge
from .cloud import CloudFacade
from .commands import CommandMirror
from .conditions import ConditionWatcher
from .config_files import ConfigFileWatcher
from .configuration import SectionKeeper
from .control import ActionCaller
from .core import CoreFollower
from .devices import DeviceReplica
from .diagnostics import DiagnosticsRunner
from .energy import EnergyRunner
from .entities import EntityBridge
from .entries import EntryRunner
from .equivalent_units import UnitReporter
from .events import EventMirror
from .external import ExternalRunner
from .files import FileReceiver
from .flows import FlowRunner
from .forecasts import ForecastMirror
from .frontend import FrontendMirror
from .gaps import GapReporter
from .grants import GrantAsker
from .history import HistoryReader
from .http import HttpServer
from .integrations import IntegrationRunner
from .intents import IntentRunner
from .issues import IssueMirror
from .logbook import LogbookRunner
from .logs import LogForwarder
from .lookups import RegistryWatcher
from .media import MediaBorrower
from .media_sources import SourceRunner
from .mqtt import MqttFacade
from .notifications import NotificationMirror
from .oauth import OAuthProvider
from .others import RecordReplica
from .payloads import PayloadSender
from .platforms import PlatformRunner
from .reaching import ReachReporter
from .reading import StateReplica
from .references import ReferenceReplica
from .reproduce_state import StateReproducer
from .requirements import RequirementInstaller
from .restore import Checkpoints
from .rows import RowReplica
from .services import ServiceMirror
from .signatures import Signer
from .significant_change import ChangeJudge
from .ssdp import SsdpFacade
from .states import StateMirror
from .statistics import StatisticsBridge
from .storage import RemoteStorage
from .system_health import HealthRunner
from .timers import TimerMirror
from .triggers import TriggerRunner
from .uploads import UploadReceiver
from .usb import UsbFacade
from .webhooks import WebhookMirror


class Features:
    """The features of one child, through which they find each other."""

    def __init__(
        self, hass: HomeAssistant, channel: Channel, start: Start, *, owns_process: bool
    ) -> None:
        """Join a new, empty Home Assistant to main."""
        self.hass = hass
        self.channel = channel
        self.start = start
        self.owns_process = owns_process
        self.before_states: list[Callable[[Event[Any]], None]] = []
        """Who may have to tell main something ahead of a change of state."""
        self.before_events: list[Callable[[Event[Any]], None]] = []
        """Likewise for any event. Listeners would take time while they have nothing."""
        self._all: list[Feature] = []

        self._add(LogForwarder)
        self._add(RemoteStorage)
        self._add(RequirementInstaller)
        self.external = self._add(ExternalRunner)
        self._add(CoreFollower)
        self.integrations = self._add(IntegrationRunner)
        self.configuration = self._add(SectionKeeper)
        self.platforms = self._add(PlatformRunner)
        self.gaps = self._add(GapReporter)
        self._add(ReachReporter)
        self.grants = self._add(GrantAsker)
        self.others = self._add(RecordReplica)
        if owns_process:
            self._add(ConfigFileWatcher)
        self.reading = self._add(StateReplica)
        self.action_list = self._add(ActionList)
        self.control = self._add(ActionCaller)
        self.http = self._add(HttpServer)
        self._add(Signer)
        self.files = self._add(FileReceiver)
        self._add(UploadReceiver)
        self._add(MediaBorrower)
        self._add(SourceRunner)
        self.webhooks = self._add(WebhookMirror)
        self._add(CloudFacade)
        self._add(SsdpFacade)
        self._add(MqttFacade)
        self._add(UsbFacade)
        self._add(CommandMirror)
        self._add(FrontendMirror)
        self.entries = self._add(EntryRunner)
        self.flows = self._add(FlowRunner)
        self._add(OAuthProvider)
        self._add(IssueMirror)
        self._add(NotificationMirror)
        self._add(DiagnosticsRunner)
        self._add(HealthRunner)
        self._add(LogbookRunner)
        self.devices = self._add(DeviceReplica)
        self.rows = self._add(RowReplica)
        self.checkpoints = self._add(Checkpoints)
        self.conditions = self._add(ConditionWatcher)
        self._add(ChangeJudge)
        self.entities = self._add(EntityBridge)
        self.states = self._add(StateMirror)
        self._add(ForecastMirror)
        self.payloads = self._add(PayloadSender)
        self._add(CameraBridge)
        self._add(TimerMirror)
        self.services = self._add(ServiceMirror)
        self._add(EventMirror)
        self.automations = self._add(AutomationRunner)
        self._add(TriggerRunner)
        self._add(StateReproducer)
        self.statistics = self._add(StatisticsBridge)
        self._add(HistoryReader)
        self._add(UnitReporter)
        self.references = self._add(ReferenceReplica)
        self._add(RegistryWatcher)
        self._add(IntentRunner)
        self._add(EnergyRunner)
        self._add(AnalyticsRunner)

    async def async_start(self) -> None:
        """Tell each feature that the registries have loaded."""
        for feature in self._all:
            await feature.async_start()

    def _add[F: Feature](self, kind: type[F]) -> F:
        feature = kind(self)
        feature.register()
        self._all.append(feature)
        return feature
