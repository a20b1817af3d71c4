"""Every feature of a child, and how they are registered."""

from functools import partial
from pkgutil import resolve_name

from homeassistant.core import HomeAssistant

from sandbox_protocol import Channel
from sandbox_protocol.messages.lifecycle.core_pb2 import Start
from sandbox_protocol.ordering import in_order
from sandbox_protocol.outages import Outages
from sandbox_protocol.tables.capabilities import CAPABILITIES, OF_FEATURE
from sandbox_protocol.wire.streams import Streams

from ..features.actions.action_list import ActionList
from ..features.actions.control import ActionCaller
from ..features.actions.services import ServiceMirror
from ..features.base import CapabilityOffError, Feature, FeatureContext
from ..features.configuration.configuration import SectionKeeper
from ..features.configuration.configuration_check import SectionChecker
from ..features.configuration.platforms import PlatformRunner
from ..features.entities.entities import EntityBridge
from ..features.entities.entity_actions import ActionRunner
from ..features.entities.entity_methods import MethodRunner
from ..features.entities.states import StateMirror
from ..features.lifecycle.capabilities import OutageReporter
from ..features.lifecycle.core import CoreFollower
from ..features.lifecycle.entries import EntryRunner
from ..features.lifecycle.external import ExternalRunner
from ..features.lifecycle.grants import GrantAsker
from ..features.lifecycle.integrations import IntegrationRunner
from ..features.lifecycle.payloads import PayloadSender
from ..features.lifecycle.requirements import RequirementInstaller
from ..features.registries.devices import DeviceReplica
from ..features.registries.rows import RowReplica
from ..features.reporting.gaps import GapReporter
from ..features.reporting.logs import LogForwarder
from ..features.reporting.refusals import RefusalReporter
from ..features.shared_home.events import EventMirror
from ..features.shared_home.others import RecordReplica
from ..features.shared_home.reading import StateReplica
from ..features.shared_home.seeking import Seeker
from ..features.storage.config_files import ConfigFileWatcher
from ..features.storage.files import FileReceiver
from ..features.storage.restore import Checkpoints
from ..features.storage.storage import RemoteStorage
from . import optional

# The order means nothing, since each feature declares what it needs. An optional one
# is given by name, so that a failure to import it costs only its capability.
FEATURES: list[type[Feature] | str] = [
    ActionCaller,
    ActionList,
    ActionRunner,
    MethodRunner,
    Checkpoints,
    ConfigFileWatcher,
    CoreFollower,
    DeviceReplica,
    EntityBridge,
    EntryRunner,
    EventMirror,
    ExternalRunner,
    FileReceiver,
    GapReporter,
    GrantAsker,
    IntegrationRunner,
    LogForwarder,
    OutageReporter,
    PayloadSender,
    PlatformRunner,
    RecordReplica,
    RefusalReporter,
    RemoteStorage,
    RequirementInstaller,
    RowReplica,
    SectionChecker,
    SectionKeeper,
    Seeker,
    ServiceMirror,
    StateMirror,
    StateReplica,
    "actions.intents:IntentRunner",
    "assist.ai_tasks:TaskRunner",
    "assist.chat_logs:TurnRunner",
    "assist.conversations:AgentRunner",
    "assist.requests:Requester",
    "assist.tool_offers:OfferRunner",
    "assist.tools:ToolBorrower",
    "automation.automations:AutomationRunner",
    "automation.conditions:ConditionWatcher",
    "automation.references:ReferenceReplica",
    "automation.reproduce_state:StateReproducer",
    "automation.sentences:SentenceRunner",
    "automation.triggers:TriggerRunner",
    "backup.backups:BackupRunner",
    "configuration.dashboards:DashboardReader",
    "connectivity.mdns:CacheFollower",
    "bluetooth.advertisements:BluetoothFacade",
    "bluetooth.gatt:GattCaller",
    "bluetooth.proxies:ProxyRunner",
    "bluetooth.readings:ReadingKeeper",
    "connectivity.modbus:ModbusFacade",
    "connectivity.mqtt:MqttFacade",
    "connectivity.other_signals:SignalBorrower",
    "connectivity.signals:SignalMirror",
    "connectivity.ssdp:SsdpFacade",
    "connectivity.thread:DatasetReader",
    "connectivity.tags:TagScanner",
    "connectivity.usb:UsbFacade",
    "entities.forecasts:ForecastMirror",
    "entities.timers:TimerMirror",
    "flows.flows:FlowRunner",
    "flows.oauth:OAuthProvider",
    "flows.referrals:Referrer",
    "flows.uploads:UploadReceiver",
    "media.cameras:CameraBridge",
    "media.media:MediaBorrower",
    "media.media_sources:SourceRunner",
    "media.other_cameras:CameraBorrower",
    "media.own_streams:StreamRunner",
    "media.webrtc:WebRtcRunner",
    "registries.lookups:RegistryWatcher",
    "registries.searches:SearchWatcher",
    "reporting.analytics:AnalyticsRunner",
    "reporting.diagnostics:DiagnosticsRunner",
    "reporting.issues:IssueMirror",
    "reporting.logbook:LogbookRunner",
    "reporting.notifications:NotificationMirror",
    "reporting.reaching:ReachReporter",
    "reporting.system_health:HealthRunner",
    "shared_home.accounts:AccountReader",
    "shared_home.components:ComponentList",
    "shared_home.energy:EnergyRunner",
    "shared_home.equivalent_units:UnitReporter",
    "shared_home.history:HistoryReader",
    "shared_home.significant_change:ChangeJudge",
    "shared_home.statistics:StatisticsBridge",
    "storage.delayed_saves:DelayedSaves",
    "voice.engines:EngineRunner",
    "voice.pipeline_runs:PipelineRunner",
    "voice.pipelines:PipelineReplica",
    "voice.satellites:SatelliteRunner",
    "voice.speech:SpeechBorrower",
    "voice.traits:TraitMirror",
    "voice.voice_timers:VoiceTimerMirror",
    "web.cloud:CloudFacade",
    "web.commands:CommandMirror",
    "web.frontend:FrontendMirror",
    "web.http:HttpServer",
    "web.resources:ResourceMirror",
    "web.sign_ins:SignInMirror",
    "web.signatures:Signer",
    "web.webhooks:WebhookMirror",
]


class Features:
    """The features of one child."""

    def __init__(
        self, hass: HomeAssistant, channel: Channel, start: Start, *, owns_process: bool
    ) -> None:
        """Join a new, empty Home Assistant to main."""
        self.hass = hass
        self.off = off = Outages(partial(_decline, channel))
        off.update({**optional.survey().causes, **start.off.causes})
        context = FeatureContext(
            hass, channel, Streams(channel.call), start, owns_process, off
        )
        self._capabilities = _import_features(off)
        self._registered: dict[type[Feature], Feature] = {}
        for kind in in_order(self._capabilities):
            if (capability := self._capabilities[kind]) not in off:
                with off.failing_alone(capability):
                    feature = kind(context)
                    feature.take_needed(self._registered)
                    feature.register()
                    self._registered[kind] = feature

    def __getitem__[F: Feature](self, kind: type[F]) -> F:
        feature = self._registered[kind]
        assert isinstance(feature, kind)
        return feature

    async def async_start(self) -> None:
        """Tell each feature that the registries have loaded."""
        for kind, feature in self._registered.items():
            if (capability := self._capabilities[kind]) not in self.off:
                with self.off.failing_alone(capability):
                    await feature.async_start()


def _import_features(off: Outages) -> dict[type[Feature], str | None]:
    """Return the features that are on, each with its capability if it is optional."""
    found: dict[type[Feature], str | None] = {}
    for each in FEATURES:
        if not isinstance(each, str):
            found[each] = None
            continue
        if (capability := OF_FEATURE[each.partition(":")[0]]) not in off:
            with off.failing_alone(capability):
                found[resolve_name(f"sandbox_client.features.{each}")] = capability
    return found


def _decline(channel: Channel, capability: str, cause: str) -> None:
    for each in CAPABILITIES[capability].features:
        channel.decline(each, partial(CapabilityOffError, capability))
