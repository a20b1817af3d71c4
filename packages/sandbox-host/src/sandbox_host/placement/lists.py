"""What no manifest shows about built-in integrations."""

from collections.abc import Mapping
from typing import Final

from homeassistant.const import MAJOR_VERSION, MINOR_VERSION

from sandbox_protocol.tables.grants import Facility, Kind

# Other integrations import these, or use their managers.
SHARED: Final = frozenset({"bluetooth", "modbus", "mqtt", "sun", "thread", "zeroconf"})

WORKS_ON_OTHERS: Final = frozenset(
    {
        "ai_task",
        "automation",
        "bayesian",
        "cloud",
        "compensation",
        "derivative",
        "filter",
        "generic_hygrostat",
        "generic_thermostat",
        "group",
        "history_stats",
        "homekit",
        "image",
        "integration",
        "min_max",
        "mold_indicator",
        "proximity",
        "scene",
        "script",
        "statistics",
        "switch_as_x",
        "template",
        "threshold",
        "trend",
        "utility_meter",
    }
)

# These take a serial port although their manifests do not show it.
OPENS_SERIAL_PORTS: Final = frozenset(
    {
        *("alarmdecoder", "aqualogic", "arcam_fmj", "bryant_evolution", "elkm1"),
        *("epson", "litejet", "opentherm_gw"),
    }
)

# These open the files that `allowlist_external_dirs` allows. A test finds them.
READS_ALLOWED: Final = frozenset(
    {
        *("discord", "filesize", "folder", "folder_watcher", "google_photos"),
        *("nfandroidtv", "pushbullet", "pushover", "transmission"),
    }
)
WRITES_ALLOWED: Final = frozenset({"blink", "reolink"})

# Each uses the objects of these, if they are set up. `links` keeps them together.
LINKS: Final = {
    "cast": ("plex",),
    "forked_daapd": ("spotify",),
    "sonos": ("plex", "spotify"),
}

# The grants that Home Assistant's own code has without asking. Each integration with a
# row gets a sandbox of its own, `built-in.<domain>`, so that no other gains by them.
#
# To add a row, read the integration's source and name the least that it needs, with
# the kinds and values that `sandbox.grant` takes. Take it out of `REACHES_INTO_MAIN`.
# An empty row is for one that needs only what the user picks in its forms.
RIGHTS: Final[Mapping[str, Mapping[Kind, list[str]]]] = {
    # Backups
    # Bluetooth
    # It finds a phone by trying its key on each random address.
    "private_ble_device": {Kind.BLUETOOTH_SCAN: ["*"]},
    # Events
    # Files
    # Infrared and radio. They list the emitters, and use the one that the user picks.
    **{
        f"{each}_infrared": {Kind.READ: ["infrared.*"]}
        for each in (
            *("alpha_bidet", "benq_projector", "croma", "daikin", "dyson", "edifier"),
            *("fujitsu", "gree", "led", "lg", "marantz", "nad", "osram", "persang"),
            *("philips", "samsung", "silvercrest", "sony"),
        )
    },
    **{
        each: {Kind.READ: ["radio_frequency.*"]}
        for each in ("honeywell_string_lights", "klik_aan_klik_uit", "novy_cooker_hood")
    },
    # Media
    "apple_tv": {Kind.USE: [Facility.WEB_SERVER]},
    "cast": {Kind.ACCOUNT: ["Home Assistant Cast"], Kind.USE: [Facility.DASHBOARDS]},
    # Its still is often another entity's picture, or a file in `www`.
    "generic": {Kind.TOKENS: ["*"], Kind.USE: [Facility.WEB_SERVER]},
    # It must not offer to pair with the home's own HomeKit Bridge.
    "homekit_controller": {
        Kind.READ: ["integration:homekit"],
        Kind.USE: [Facility.THREAD],
    },
    "tuya": {Kind.FILES: ["tuya_quirks"]},
    # MQTT
    # The network
    # Other integrations' states
    "open_meteo": {Kind.READ: ["zone.*"]},
    # Voice and language models
}

# What each one's code uses without declaring it. A test derives this from the source.
REACHES_INTO_MAIN: Final = {
    "androidtv": "files on main",
    "asuswrt": "files on main",
    "august": "another integration's flows",
    "azure_data_explorer": "other integrations' states",
    "azure_event_hub": "other integrations' states",
    "collection_image": "main's media",
    "color_extractor": "other integrations' actions",
    "datadog": "other integrations' states",
    "dialogflow": "other integrations' intents",
    "downloader": "files on main",
    "dwd_weather_warnings": "other integrations' states",
    "energenie_power_sockets": "devices",
    "energyid": "other integrations' states",
    "file": "other integrations' states",
    "forecast_solar": "other integrations' states",
    "google_travel_time": "other integrations' states",
    "here_travel_time": "other integrations' states",
    "icloud": "other integrations' states",
    "ifttt": "other integrations' actions",
    "imap": "other integrations' states",
    "improv_ble": "another integration's flows",
    "influxdb": "other integrations' states",
    "ios": "files on main",
    "keyboard_remote": "devices",
    "local_file": "files on main",
    "mastodon": "tts",
    "mcp": "tools for language models",
    "media_extractor": "other integrations' actions",
    "nibe_heatpump": "main's users",
    "nmap_tracker": "raw sockets",
    "ntfy": "tts",
    "nws": "other integrations' states",
    "ping": "raw sockets",
    "profiler": "main's process",
    "ps4": "ports below 1024",
    "ruuvi_gateway": "a Bluetooth scanner",
    "sentry": "main's process",
    "shelly": "a Bluetooth scanner",
    "shopping_list": "files on main",
    "slack": "other integrations' states",
    "smlight": "a Bluetooth scanner",
    "smtp": "tts",
    "splunk": "other integrations' states",
    "sql": "other integrations' states",
    "systemmonitor": "main's process",
    "telegram_bot": "events without its name",
    "vlc_telnet": "the Supervisor",
    "waze_travel_time": "other integrations' states",
    "yale": "another integration's flows",
}

# The same for older code, with the oldest supported release that does without.
_REACHED_BEFORE: Final = {
    "cast": ("main's users", (2026, 12)),
    "google_assistant_sdk": ("other integrations' actions", (2026, 12)),
    "music_assistant": ("main's users", (2026, 10)),
    "plex": ("cast", (2026, 12)),
    "reolink": ("its own streams", (2026, 12)),
}
REACHES_INTO_MAIN.update(
    (domain, what)
    for domain, (what, release) in _REACHED_BEFORE.items()
    if release > (MAJOR_VERSION, MINOR_VERSION)
)
