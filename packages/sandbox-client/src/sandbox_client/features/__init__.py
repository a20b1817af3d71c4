"""What crosses to main, one module for each feature.

Each has a module of the same name in the host, and its messages in the `.proto`
file of that name.
"""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from homeassistant.core import Event, HomeAssistant

from sandbox_protocol import Channel
from sandbox_protocol.messages.core_pb2 import Start
from sandbox_protocol.outages import Absent, Outages
from sandbox_protocol.tables.capabilities import CAPABILITIES, OF_FEATURE

from .. import optional
from .action_list import ActionList
from .base import Feature
from .capabilities import MissReporter
from .config_files import ConfigFileWatcher
from .configuration import SectionKeeper
from .control import ActionCaller
from .core import CoreFollower
from .devices import DeviceReplica
from .entities import EntityBridge
from .entity_actions import ActionRunner
from .entries import EntryRunner
from .events import EventMirror
from .external import ExternalRunner
from .files import FileReceiver
from .gaps import GapReporter
from .grants import GrantAsker
from .integrations import IntegrationRunner
from .logs import LogForwarder
from .others import RecordReplica
from .payloads import PayloadSender
from .platforms import PlatformRunner
from .reading import StateReplica
from .refusals import RefusalReporter
from .requirements import RequirementInstaller
from .restore import Checkpoints
from .rows import RowReplica
from .services import ServiceMirror
from .states import StateMirror
from .storage import RemoteStorage

if TYPE_CHECKING:
    from .automations import AutomationRunner
    from .conditions import ConditionWatcher
    from .flows import FlowRunner
    from .http import HttpServer
    from .references import ReferenceReplica
    from .ssdp import SsdpFacade
    from .statistics import StatisticsBridge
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
        self._all: dict[Feature, str | None] = {}
        """Each with its capability, unless it is essential."""
        self.off = Outages(self._on_off)
        """The capabilities that are off on either side. Their features are false."""
        self.off.update({**optional.survey().causes, **start.off.causes})

        self._add(LogForwarder)
        self._add(RemoteStorage)
        self._try("delayed_saves", "DelayedSaves")
        self._add(RequirementInstaller)
        self.external = self._add(ExternalRunner)
        self._add(CoreFollower)
        self.integrations = self._add(IntegrationRunner)
        self.configuration = self._add(SectionKeeper)
        self.platforms = self._add(PlatformRunner)
        self.gaps = self._add(GapReporter)
        self.refusals = self._add(RefusalReporter)
        self.misses = self._add(MissReporter)
        self._try("reaching", "ReachReporter")
        self.grants = self._add(GrantAsker)
        self.others = self._add(RecordReplica)
        if owns_process:
            self._add(ConfigFileWatcher)
        self.reading = self._add(StateReplica)
        self.action_list = self._add(ActionList)
        self.control = self._add(ActionCaller)
        self.http: HttpServer = self._try("http", "HttpServer")
        self._try("signatures", "Signer")
        self.files = self._add(FileReceiver)
        self._try("uploads", "UploadReceiver")
        self._try("media", "MediaBorrower")
        self._try("media_sources", "SourceRunner")
        self.webhooks: WebhookMirror = self._try("webhooks", "WebhookMirror")
        self._try("cloud", "CloudFacade")
        self.ssdp: SsdpFacade = self._try("ssdp", "SsdpFacade")
        self._try("mqtt", "MqttFacade")
        self._try("usb", "UsbFacade")
        self._try("commands", "CommandMirror")
        self._try("frontend", "FrontendMirror")
        self.entries = self._add(EntryRunner)
        self.flows: FlowRunner = self._try("flows", "FlowRunner")
        self._try("oauth", "OAuthProvider")
        self._try("issues", "IssueMirror")
        self._try("notifications", "NotificationMirror")
        self._try("diagnostics", "DiagnosticsRunner")
        self._try("system_health", "HealthRunner")
        self._try("logbook", "LogbookRunner")
        self.devices = self._add(DeviceReplica)
        self.rows = self._add(RowReplica)
        self.checkpoints = self._add(Checkpoints)
        self.conditions: ConditionWatcher = self._try("conditions", "ConditionWatcher")
        self._try("significant_change", "ChangeJudge")
        self.entities = self._add(EntityBridge)
        self.entity_actions = self._add(ActionRunner)
        self.states = self._add(StateMirror)
        self._try("forecasts", "ForecastMirror")
        self.payloads = self._add(PayloadSender)
        self._try("cameras", "CameraBridge")
        self._try("timers", "TimerMirror")
        self.services = self._add(ServiceMirror)
        self._add(EventMirror)
        self.automations: AutomationRunner = self._try(
            "automations", "AutomationRunner"
        )
        self._try("triggers", "TriggerRunner")
        self._try("reproduce_state", "StateReproducer")
        self.statistics: StatisticsBridge = self._try("statistics", "StatisticsBridge")
        self._try("history", "HistoryReader")
        self._try("equivalent_units", "UnitReporter")
        self.references: ReferenceReplica = self._try("references", "ReferenceReplica")
        self._try("lookups", "RegistryWatcher")
        self._try("intents", "IntentRunner")
        self._try("energy", "EnergyRunner")
        self._try("analytics", "AnalyticsRunner")

    async def async_start(self) -> None:
        """Tell each feature that the registries have loaded."""
        for feature, capability in list(self._all.items()):
            if capability not in self.off:
                with self.off.failing_alone(capability):
                    await feature.async_start()

    def _add[F: Feature](self, kind: type[F]) -> F:
        feature = kind(self)
        feature.register()
        self._all[feature] = None
        return feature

    def _try(self, module: str, name: str) -> Any:
        """Add an optional feature. Its failure turns its capability off."""
        if (capability := OF_FEATURE[module]) not in self.off:
            with self.off.failing_alone(capability):
                feature = self._add(optional.member(f"features.{module}", name))
                self._all[feature] = capability
                return feature
        return Absent(partial(optional.CapabilityOffError, capability))

    def _on_off(self, capability: str, cause: str) -> None:
        error = partial(optional.CapabilityOffError, capability)
        for each in CAPABILITIES[capability].features:
            self.channel.decline(each, error)
