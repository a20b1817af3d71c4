"""Every feature of the host. Their order follows from what each says that it needs."""

from typing import NamedTuple

from sandbox_protocol.tables.capabilities import OF_FEATURE

from . import optional
from .base import Feature

# Essential features ask these, so without their capability they only show nothing.
_ALWAYS_THERE = ("shared_home.others", "shared_home.reading")


class Row(NamedTuple):
    """A feature by name, since one that is optional may fail to import."""

    module: str
    name: str

    @property
    def capability(self) -> str | None:
        """Return what is turned off if it fails, unless it is essential."""
        return None if self.module in _ALWAYS_THERE else OF_FEATURE.get(self.module)

    def load(self) -> type[Feature]:
        """Return the class. Its capability must be on."""
        kind: type[Feature] = optional.member(self.module, self.name)
        return kind


def rows() -> list[Row]:
    """Return the table's rows."""
    return [Row(*each.split(":")) for each in FEATURES]


FEATURES = [
    "actions.action_list:ActionLister",
    "actions.control:ActionCaller",
    "actions.intents:IntentMirror",
    "actions.services:ServiceMirror",
    "assist.chat_logs:TurnKeeper",
    "assist.conversations:AgentMirror",
    "assist.tool_offers:ApiMirror",
    "assist.tools:ToolLender",
    "automation.attachments:AttachmentKeeper",
    "automation.conditions:VerdictReceiver",
    "automation.references:ReferenceSender",
    "automation.sentences:SentenceMirror",
    "automation.triggers:TriggerReceiver",
    "bluetooth.advertisements:BluetoothBridge",
    "bluetooth.gatt:GattBridge",
    "bluetooth.proxies:ProxyMirror",
    "bluetooth.readings:ReadingStore",
    "backup.backups:BackupBridge",
    "configuration.configuration:SectionReader",
    "configuration.dashboards:DashboardReader",
    "connectivity.mdns:CacheFeed",
    "connectivity.modbus:ModbusBridge",
    "connectivity.mqtt:MqttBridge",
    "connectivity.mqtt_publishing:MqttPublisher",
    "connectivity.other_signals:SignalLender",
    "connectivity.signals:SignalMirror",
    "connectivity.ssdp:SsdpBridge",
    "connectivity.thread:DatasetReader",
    "connectivity.tags:TagScanner",
    "connectivity.usb:UsbBridge",
    "entities.entities:EntityBridge",
    "entities.forecasts:ForecastMirror",
    "entities.proxy:ProxyIndex",
    "entities.states:StateMirror",
    "entities.timers:TimerMirror",
    "flows.flows:FlowBridge",
    "flows.oauth:OAuthBridge",
    "flows.referrals:Referrer",
    "flows.uploads:UploadSender",
    "lifecycle.capabilities:CapabilityUseCollector",
    "lifecycle.core:CoreConfigSender",
    "lifecycle.entries:EntryMirror",
    "lifecycle.external:ExternalBridge",
    "lifecycle.grants:GrantKeeper",
    "lifecycle.integrations:IntegrationBridge",
    "lifecycle.payloads:PayloadReceiver",
    "lifecycle.requirements:RequirementInstaller",
    "lifecycle.set_up_searches:SetUpSearches",
    "media.cameras:CameraBridge",
    "media.media:MediaLender",
    "media.media_sources:SourceReopener",
    "media.other_cameras:CameraLender",
    "media.webrtc:WebRtcMirror",
    "registries.devices:DeviceMirror",
    "registries.rows:RowMirror",
    "reporting.gaps:GapCollector",
    "reporting.issues:IssueMirror",
    "reporting.logbook:LogbookBridge",
    "reporting.logs:LogReceiver",
    "reporting.notifications:NotificationMirror",
    "reporting.reaching:ReachCollector",
    "reporting.refusals:RefusalCollector",
    "shared_home.accounts:AccountReader",
    "shared_home.catch_up:CatchUp",
    "shared_home.components:ComponentLister",
    "shared_home.equivalent_units:UnitReceiver",
    "shared_home.events:EventMirror",
    "shared_home.history:HistoryReader",
    "shared_home.others:RecordFeed",
    "shared_home.reading:StateFeed",
    "shared_home.significant_change:ChangeVerdicts",
    "shared_home.statistics:StatisticsBridge",
    "storage.config_files:ConfigFileWatcher",
    "storage.delayed_saves:DelayedSaves",
    "storage.files:FileSender",
    "storage.restore:Checkpoints",
    "storage.storage:StorageKeeper",
    "voice.engines:EngineBridge",
    "voice.pipeline_runs:PipelineRunner",
    "voice.pipelines:PipelineFeed",
    "voice.satellites:WakeWordVerifier",
    "voice.speech:SpeechLender",
    "voice.traits:TraitMirror",
    "voice.voice_timers:VoiceTimerMirror",
    "web.cloud:CloudBridge",
    "web.commands:CommandMirror",
    "web.frontend:FrontendMirror",
    "web.http:HttpBridge",
    "web.resources:ResourceMirror",
    "web.sign_ins:SignInMirror",
    "web.signatures:Signatures",
    "web.webhooks:WebhookMirror",
]

# Imported now, since a bridge is made in the event loop.
ESSENTIAL = frozenset(row.load() for row in rows() if row.capability is None)
