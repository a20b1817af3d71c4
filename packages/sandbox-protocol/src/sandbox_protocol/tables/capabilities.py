"""What a sandbox can run without, when a release of Home Assistant has changed it.

Each side's `ha/required_names.py` lists the names that a capability needs there.
Whatever is in no row is essential.
"""

from dataclasses import dataclass
from typing import Final


@dataclass(frozen=True, slots=True)
class Capability:
    """One thing that is either on or off, for both sides of a connection."""

    label: str
    """What an integration does without, in the user's words."""
    features: tuple[str, ...] = ()
    """The modules in `features`, and the messages in the `.proto` files so named."""
    builds_on: tuple[str, ...] = ()
    domains: tuple[str, ...] = ()
    """The entity domains that go with it."""
    files: tuple[str, ...] = ()
    """An integration that has one of these modules, or of those domains, uses it."""
    signs: str = ""
    """So does one whose code or manifest has a match of this pattern."""
    raising: tuple[str, ...] = ()
    """The functions of Home Assistant that raise in a child while it is off."""
    muted: tuple[str, ...] = ()
    """Those that do nothing then. They only register, and set-up should go on."""


def _in(module: str, *names: str) -> tuple[str, ...]:
    return tuple(f"homeassistant.{module}:{name}" for name in names)


def _component(domain: str) -> str:
    """Return a pattern for an import of a component."""
    return rf"components(\.| import (\([^)]{{0,999}}|.{{0,200}})\b|/){domain}\b"


CAPABILITIES: Final = {
    "accounts": Capability(
        "looking up users",
        ("shared_home.accounts",),
        signs=r"\.auth\.async_(get_|create_system_user)",
    ),
    "action_descriptions": Capability(
        "the descriptions of other integrations' actions",
        signs="async_get_all_descriptions",
    ),
    "analytics": Capability(
        "its own settings for analytics", ("reporting.analytics",), files=("analytics",)
    ),
    "automations": Capability(
        "its own triggers, conditions and device actions",
        (
            "automation.attachments",
            "automation.automations",
            "automation.conditions",
            "automation.triggers",
        ),
        files=(
            "condition",
            "device_action",
            "device_condition",
            "device_trigger",
            "trigger",
        ),
    ),
    "bluetooth": Capability(
        "Bluetooth",
        ("bluetooth.advertisements", "bluetooth.gatt", "bluetooth.readings"),
        signs=rf'{_component("bluetooth")}|"bluetooth_adapters"|(from|import) bleak',
    ),
    "backups": Capability(
        "its backup locations, and preparing for a backup",
        ("backup.backups",),
        files=("backup",),
    ),
    "bluetooth_proxies": Capability(
        "being a Bluetooth proxy",
        ("bluetooth.proxies",),
        builds_on=("bluetooth",),
        signs="async_register_scanner",
    ),
    "cameras": Capability(
        "cameras", ("media.cameras",), builds_on=("pictures",), domains=("camera",)
    ),
    "cloud": Capability(
        "Home Assistant Cloud",
        ("web.cloud",),
        builds_on=("webhooks",),
        signs=_component("cloud"),
    ),
    "commands": Capability(
        "its own WebSocket commands",
        ("web.commands", "web.sign_ins"),
        signs="async_register_command",
    ),
    "components": Capability(
        "knowing which other integrations are loaded",
        ("shared_home.components",),
        signs=r"config\.components|async_when_setup|async_wait_component",
    ),
    "condition_durations": Capability(
        "conditions that must hold for a time", files=("condition",)
    ),
    "conversations": Capability(
        "conversation agents, AI tasks and their tools",
        (
            *("assist.ai_tasks", "assist.chat_logs"),
            *("assist.conversations", "assist.requests", "assist.tools"),
        ),
        builds_on=("intents", "sentences"),
        domains=("ai_task", "conversation"),
        signs=r"async_set_agent|async_converse|async_generate_data|async_get_apis?\(",
    ),
    "dashboards": Capability(
        "reading dashboards",
        ("configuration.dashboards",),
        signs=r"\.dashboards\b|lovelace_view",
    ),
    "delayed_saves": Capability(
        "keeping data that it saves with a delay through a crash",
        ("storage.delayed_saves",),
        signs="async_delay_save",
    ),
    "deprecations": Capability("entities that describe their device in an old way"),
    "diagnostics": Capability(
        "diagnostics", ("reporting.diagnostics",), files=("diagnostics",)
    ),
    "discovery": Capability(
        "one of the ways of being discovered",
        signs=r"async_step_(dhcp|hassio|homekit|zeroconf)\b",
    ),
    "energy": Capability("solar forecasts", ("shared_home.energy",), files=("energy",)),
    "entity_actions": Capability(
        "actions on entities, except for administrators and by the action's name",
        signs=r"async_register_\w*entity_service|services\.(async_)?call\b",
    ),
    "fast_adding": Capability("adding many entities at once"),
    "fast_states": Capability("writing states at full speed"),
    "fast_urls": Capability("finding the address of the home quickly"),
    "flows": Capability(
        "adding, configuring, reauthenticating and repairing it in the UI",
        ("flows.flows",),
        files=("config_flow", "repairs"),
        raising=(
            *_in("config_entries", "ConfigEntriesFlowManager.async_init"),
            *_in("data_entry_flow", "FlowManager.async_init"),
        ),
    ),
    "forced_updates": Capability(
        "updating other integrations' entities",
        signs=r"\basync_update_entity\(\s*\w*\.?_?hass",
    ),
    "forecasts": Capability(
        "live updates of forecasts", ("entities.forecasts",), files=("weather",)
    ),
    "frontend": Capability(
        "its own panels and scripts in the frontend",
        ("web.frontend",),
        signs=r"async_register_(built_in_)?panel|add_extra_js_url",
        muted=_in("components.frontend", "add_extra_js_url", "remove_extra_js_url"),
    ),
    "gap_detection": Capability(
        "notices about objects that it looks for in other integrations",
        ("reporting.reaching",),
        signs=r"\.get_entity\(",
    ),
    "git_sources": Capability("being loaded from a git source"),
    "live_updates": Capability("being updated while Home Assistant runs"),
    "history": Capability(
        "reading history",
        ("shared_home.history",),
        builds_on=("statistics",),
        signs=r"get_(full_)?significant_states|state_changes_during|get_last_state_ch",
        raising=_in(
            "components.recorder.history",
            "get_last_state_changes",
            "get_significant_states",
            "get_significant_states_with_session",
            "state_changes_during_period",
        ),
    ),
    "intents": Capability(
        "its own intents",
        ("actions.intents",),
        files=("intent",),
        signs="IntentHandler",
    ),
    "issues": Capability(
        "its own repair issues",
        ("reporting.issues",),
        signs=r"\b(async_)?create_issue\b",
    ),
    "logbook": Capability(
        "describing its events in the logbook",
        ("reporting.logbook",),
        files=("logbook",),
    ),
    "mdns": Capability(
        "knowing the devices that Zeroconf has found",
        ("connectivity.mdns",),
        signs=r"zeroconf\.async_get_(async_)?instance",
    ),
    "media": Capability(
        "browsing and playing Home Assistant's media",
        ("media.media",),
        signs=r"\basync_resolve_media\(\s*\w*\.?_?hass|media_source\.async_browse_media",
        raising=_in(
            "components.media_source", "async_browse_media", "async_resolve_media"
        ),
    ),
    "media_players": Capability("media players", domains=("media_player",)),
    "media_sources": Capability(
        "its own media source", ("media.media_sources",), files=("media_source",)
    ),
    "modbus": Capability(
        "Home Assistant's Modbus connections",
        ("connectivity.modbus",),
        signs=_component("modbus"),
    ),
    "mqtt": Capability(
        "MQTT",
        ("connectivity.mqtt", "connectivity.mqtt_publishing"),
        signs=rf'{_component("mqtt")}|"mqtt":\s*\[\s*"',
        raising=_in("components.mqtt", "async_publish", "async_subscribe", "publish"),
    ),
    "notifications": Capability(
        "persistent notifications",
        ("reporting.notifications",),
        signs="persistent_notification",
    ),
    "oauth": Capability(
        "signing in with OAuth",
        ("flows.oauth",),
        files=("application_credentials",),
        signs="config_entry_oauth2_flow",
        raising=_in(
            "helpers.config_entry_oauth2_flow",
            "async_get_config_entry_implementation",
            "async_get_implementations",
        ),
    ),
    "offline": Capability("HTTP sessions in a sandbox without network"),
    "options": Capability(
        "its options, reconfiguring it, and subentries",
        signs=r"get_options_flow|options_flow =|step_reconfigure|supported_subentry_t",
    ),
    "other_cameras": Capability(
        "the streams and pictures of other integrations' cameras",
        ("media.other_cameras",),
        signs=r"async_get_(stream_source|image)\(\s*\w*\.?_?hass",
    ),
    "other_signals": Capability(
        "the infrared and radio entities of other integrations",
        ("connectivity.other_signals",),
        builds_on=("reading",),
        signs=f"{_component('infrared')}|{_component('radio_frequency')}",
    ),
    "own_streams": Capability(
        "making its cameras' streams itself",
        ("media.own_streams",),
        builds_on=("cameras", "web"),
        signs=r"create_stream\b",
    ),
    "pacing": Capability("being slowed down while the recorder is behind"),
    "pictures": Capability(
        "images and artwork", domains=("image",), files=("media_player",)
    ),
    "reading": Capability(
        "reading other integrations' entities and devices",
        (
            *("registries.lookups", "registries.searches"),
            *("shared_home.others", "shared_home.reading"),
        ),
        signs=r"\bstates\.(get|is_state|async_all|all)\(|async_track_state_|\bTemplate\(",
    ),
    "references": Capability(
        "finding the automations and scripts that use its entities",
        ("automation.references",),
        signs=r"(automations|scripts)_with_",
    ),
    "referrals": Capability(
        "passing the devices that it finds on to another integration",
        ("flows.referrals",),
        builds_on=("flows",),
        signs="SOURCE_ESPHOME",
    ),
    "renaming": Capability("an entity's name in the moment that its id changes"),
    "requirements": Capability(
        "installing the Python packages that it needs",
        signs=r'"requirements":\s*\[\s*"',
        raising=_in("util.package", "install_package"),
    ),
    "resources": Capability(
        "its own cards in dashboards",
        ("web.resources",),
        builds_on=("dashboards", "web"),
        signs=r"(?i:lovelace).{0,40}resources",
    ),
    "satellites": Capability(
        "voice satellites and Assist pipelines",
        (
            *("voice.pipeline_runs", "voice.pipelines"),
            *("voice.satellites", "voice.voice_timers"),
        ),
        builds_on=("speech",),
        domains=("assist_satellite",),
        signs=rf"{_component('assist_pipeline')}|async_register_timer_handler",
    ),
    "scenes": Capability(
        "scenes with its own kind of entity",
        ("automation.reproduce_state",),
        builds_on=("automations",),
        files=("reproduce_state",),
    ),
    "sentences": Capability(
        "sentence triggers", ("automation.sentences",), signs="register_trigger"
    ),
    "signals": Capability(
        "its infrared and radio entities",
        ("connectivity.signals",),
        domains=("infrared", "radio_frequency"),
    ),
    "signatures": Capability(
        "signed links",
        ("web.signatures",),
        builds_on=("web",),
        signs="async_sign_path|async_process_play_media_url",
        raising=_in("components.http.auth", "async_sign_path"),
    ),
    "significant_change": Capability(
        "telling which changes are significant",
        ("shared_home.significant_change",),
        files=("significant_change",),
    ),
    "speech": Capability(
        "text-to-speech, speech-to-text and wake words",
        ("voice.engines", "voice.speech", "voice.traits"),
        domains=("stt", "tts", "wake_word"),
        signs=_component("(stt|tts)"),
    ),
    "ssdp": Capability(
        "looking for devices with SSDP",
        ("connectivity.ssdp",),
        signs=f"{_component('ssdp')}|async_step_ssdp",
        raising=_in(
            "components.ssdp",
            "async_get_discovery_info_by_st",
            "async_get_discovery_info_by_udn",
            "async_get_discovery_info_by_udn_st",
            "async_register_callback",
        ),
    ),
    "statistics": Capability(
        "reading and writing statistics",
        ("shared_home.equivalent_units", "shared_home.statistics"),
        files=("recorder",),
        signs=r"recorder\.statistics|_statistics\(|statistics_during_period",
        raising=_in("helpers.recorder", "get_instance"),
    ),
    "system_health": Capability(
        "system health", ("reporting.system_health",), files=("system_health",)
    ),
    "thread": Capability(
        "the credentials of your Thread network",
        ("connectivity.thread",),
        signs=_component("thread"),
    ),
    "tags": Capability("scanning tags", ("connectivity.tags",), signs="async_scan_tag"),
    "timers": Capability("timer lists", ("entities.timers",), domains=("timer_list",)),
    "tool_offers": Capability(
        "its own tools for language models",
        ("assist.tool_offers",),
        builds_on=("conversations",),
        files=("llm",),
        signs="async_register_api",
    ),
    "trackers": Capability("device trackers", domains=("device_tracker",)),
    "unrecorded_attributes": Capability(
        "keeping attributes out of history",
        files=("camera", "image", "media_player"),
        signs="_unrecorded_attributes",
    ),
    "uploads": Capability(
        "uploading files",
        ("flows.uploads",),
        signs="process_uploaded_file",
        raising=_in("components.file_upload", "process_uploaded_file"),
    ),
    "usb": Capability(
        "finding serial ports",
        ("connectivity.usb",),
        signs=f"{_component('usb')}|async_step_usb",
        raising=_in(
            "components.usb",
            "async_register_initial_scan_callback",
            "async_register_port_event_callback",
            "async_register_scan_request_callback",
            "async_request_scan",
            "async_scan_serial_ports",
        ),
    ),
    "web": Capability(
        "its own pages and files on the web server",
        ("web.http",),
        signs=r"register_(view|redirect|static_path)",
    ),
    "webhooks": Capability(
        "webhooks",
        ("web.webhooks",),
        builds_on=("web",),
        signs=rf"{_component('webhook')}|config_entry_flow\.register_webhook",
    ),
    "webrtc": Capability(
        "its WebRTC provider and ICE servers",
        ("media.webrtc",),
        builds_on=("cameras", "other_cameras"),
        signs=r"async_register_(webrtc_provider|ice_servers)",
    ),
    "yaml_check": Capability(
        "checking its YAML before a restart",
        signs=r"PLATFORM_SCHEMA|CONFIG_SCHEMA\b.{0,40}Schema\(",
    ),
    "yaml_platforms": Capability("its platforms in YAML", signs="PLATFORM_SCHEMA"),
    "yaml_reload": Capability(
        "reloading its YAML",
        signs=r"helpers\.reload|setup_reload_service|async_hass_config_yaml",
        raising=_in(
            "helpers.reload",
            "async_integration_yaml_config",
            "async_reload_integration_platforms",
        ),
    ),
}

OF_FEATURE: Final = {
    each: name for name, row in CAPABILITIES.items() for each in row.features
}
OF_DOMAIN: Final = {
    each: name for name, row in CAPABILITIES.items() for each in row.domains
}
