"""What becomes of the parts of Home Assistant that an integration builds on."""

from typing import Final

from .entities import ENTITY_DOMAINS

# The real one runs on main. The child's accepts registrations and binds no port.
FACADES: Final = frozenset(
    {
        "ai_task",
        "application_credentials",
        "assist_pipeline",
        "assist_satellite",
        "auth",
        "bluetooth",
        "bluetooth_adapters",
        "backup",
        "cloud",
        "conversation",
        "diagnostics",
        "file_upload",
        "frontend",
        "http",
        "intent",
        "llm",
        "lovelace",
        "media_source",
        "modbus",
        "mqtt",
        "panel_custom",
        "recorder",
        "repairs",
        "ssdp",
        "stream",
        "system_health",
        "thread",
        "tag",
        "unifi_discovery",
        "usb",
        "voice_support",
        "webhook",
        "websocket_api",
        "zeroconf",
    }
)

# Of these facades the child runs only what holds the entities.
ONLY_ENTITIES: Final = frozenset({"ai_task", "conversation"})

# Main tells the child which of these components' entities use the child's own.
REFERRERS: Final = ("automation", "script")

# A child has these facades only while main runs the real one, and a custom manifest
# cannot make main set that up.
OPTIONAL_FACADES: Final = frozenset({"cloud"})

# The child runs its own, and mirrors nothing of it. Both sides run one that is also
# a facade.
PRIVATE: Final = frozenset(
    {
        *ENTITY_DOMAINS,
        "ffmpeg",
        "group",
        "homeassistant",
        "labs",
        "network",
        "persistent_notification",
        "snmp",
        "stream",
        "web_rtc",
        "zone",
    }
)

# The domains whose `platform:` in YAML crosses. Legacy device trackers share one list
# of devices on main, in which nothing says whose a device is. Legacy speech-to-text
# providers do not cross either.
YAML_PLATFORMS: Final = (
    frozenset(ENTITY_DOMAINS) - ONLY_ENTITIES - {"device_tracker", "stt"}
)

# Files through which Home Assistant calls an integration, and which do not cross.
# Entity domains that are not in `ENTITY_DOMAINS` do not cross either.
ABSENT_PLATFORMS: Final = {
    "cast": ("async_get_media_browser_root_object",),
    "group": ("async_describe_on_off_states",),
    "hardware": ("async_info",),
}
"""Each with the functions of which a file has one, unless it is just a namesake."""

REFERRALS: Final = {
    # Each hands over the key with which a lock is reached by Bluetooth.
    ("august", "yalexs_ble"): ("integration_discovery", "builtins:dict"),
    ("yale", "yalexs_ble"): ("integration_discovery", "builtins:dict"),
    ("esphome", "zwave_js"): (
        "esphome",
        "homeassistant.helpers.service_info.esphome:ESPHomeServiceInfo",
    ),
}
"""Which built-in integration finds devices for which: the source, and its data."""

# These are of use only through their objects, so a child is not told that they run.
OUT_OF_REACH: Final = frozenset({"hassio"})

# Home Assistant's own events. They are no integration's, whatever its domain.
CORE_EVENTS: Final = frozenset(
    {
        "area_registry_updated",
        "call_service",
        "category_registry_updated",
        "component_loaded",
        "config_entry_discovered",
        "core_config_updated",
        "data_entry_flow_progress_update",
        "data_entry_flow_progressed",
        "device_registry_updated",
        "entity_registry_updated",
        "floor_registry_updated",
        "homeassistant_close",
        "homeassistant_final_write",
        "homeassistant_start",
        "homeassistant_started",
        "homeassistant_stop",
        "label_registry_updated",
        "labs_updated",
        "logging_changed",
        "panels_updated",
        "repairs_issue_registry_updated",
        "service_registered",
        "service_removed",
        "state_changed",
        "state_reported",
        "themes_updated",
        "user_added",
        "user_removed",
        "user_updated",
    }
)

# Those of them that main passes on to a listener with a grant. Any other happens in
# the child too, or comes with what it may read.
GRANTED_CORE_EVENTS: Final = frozenset(
    {
        "call_service",
        "panels_updated",
        "themes_updated",
        "user_added",
        "user_removed",
        "user_updated",
    }
)


# What a few built-in integrations name their events after, besides their domain.
_OTHER_NAMES: Final = {
    "emulated_roku": "roku_command",
    "enocean": "button_pressed",
    "traccar_server": "traccar",
}


def reload_event(domain: str) -> str:
    """Return the event that Home Assistant's helper fires after a reload of YAML."""
    return f"event_{domain}_reloaded"


def in_namespace(event_type: str, domain: str) -> bool:
    """Return whether an event is named after a domain. A few use capitals."""
    if event_type == reload_event(domain):
        return True
    name, other = f"{event_type.lower()}.", _OTHER_NAMES.get(domain, domain)
    return name.startswith((f"{domain}_", f"{domain}.", f"{other}_", f"{other}."))
