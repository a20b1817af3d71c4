"""What no manifest shows about built-in integrations."""

from collections.abc import Mapping
from typing import Final

from homeassistant.const import MAJOR_VERSION, MINOR_VERSION

from sandbox_protocol.tables.grants import Facility, Kind

from ..util.ping import has_ping_sockets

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
        *("epson", "litejet", "mysensors", "opentherm_gw"),
    }
)

# These open the files that `allowlist_external_dirs` allows. A test finds them.
READS_ALLOWED: Final = frozenset(
    {
        *("discord", "filesize", "folder", "folder_watcher", "google_photos"),
        *("nfandroidtv", "pushbullet", "pushover", "transmission"),
        *("onedrive", "webdav"),
        *("color_extractor", "mastodon", "slack", "smtp"),
    }
)
WRITES_ALLOWED: Final = frozenset({"androidtv", "blink", "reolink", "telegram_bot"})

# A Tasmota device's full topic has one of three words, after as many levels as the user
# likes. It asks for a topic that is deeper than these.
_TASMOTA_LEVELS: Final = ("", "+/", "+/+/", "+/+/+/")
_SEARCHING: Final = ("anthropic", "openai_conversation")
_MODELS: Final = (
    *("google_generative_ai_conversation", "litellm", "llama_cpp", "ollama"),
    *("open_router", "ovhcloud_ai_endpoints"),
)
_PLACES: Final = ["device_tracker.*", "person.*", "zone.*"]

# Each uses the objects of these, if they are set up. `links` keeps them together.
LINKS: Final = {
    "cast": ("plex",),
    "forked_daapd": ("spotify",),
    "sonos": ("plex", "spotify"),
}

type _Rights = Mapping[Kind, list[str]]
_BACKUP_LOCATION: Final[_Rights] = {Kind.USE: [Facility.BACKUPS]}
_MODBUS: Final[_Rights] = {Kind.USE: [Facility.MODBUS]}
_MODBUS_AND_SERIAL: Final[_Rights] = {
    Kind.USE: [Facility.MODBUS, Facility.MODBUS_SERIAL]
}

# The grants that Home Assistant's own code has without asking. Each integration with a
# row gets a sandbox of its own, `built-in.<domain>`, so that no other gains by them.
#
# To add a row, read the integration's source and name the least that it needs, with
# the kinds and values that `sandbox.grant` takes. Take it out of `REACHES_INTO_MAIN`.
# An empty row is for one that needs only what the user picks in its forms.
RIGHTS: Final[Mapping[str, Mapping[Kind, list[str]]]] = {
    # Backups
    "aws_s3": _BACKUP_LOCATION,
    "azure_storage": _BACKUP_LOCATION,
    "backblaze_b2": _BACKUP_LOCATION,
    "cloudflare_r2": _BACKUP_LOCATION,
    "dropbox": _BACKUP_LOCATION,
    "google_drive": _BACKUP_LOCATION,
    "idrive_e2": _BACKUP_LOCATION,
    "onedrive": _BACKUP_LOCATION,
    "onedrive_for_business": _BACKUP_LOCATION,
    "seafile": _BACKUP_LOCATION,
    "synology_dsm": _BACKUP_LOCATION,
    "webdav": _BACKUP_LOCATION,
    # Bluetooth
    # No other in their sandbox may give `yalexs_ble` a key.
    "august": {},
    "yale": {},
    **{
        each: {Kind.USE: [Facility.BLUETOOTH_PROXY]}
        for each in ("ruuvi_gateway", "shelly", "smlight")
    },
    # A node may follow any state, and perform actions once its options allow that. A
    # display fetches artwork by its token, and FFmpeg fetches what a speaker plays.
    "esphome": {
        Kind.READ: ["*"],
        Kind.TOKENS: ["*"],
        Kind.CONTROL: ["*"],
        Kind.ACTIONS: ["*"],
        Kind.FIRE: ["tag_scanned"],
        Kind.FILES: ["custom_wake_words"],
        Kind.MQTT_SUBSCRIBE: ["esphome/discover/#"],
        Kind.USE: [Facility.ASSIST, Facility.BLUETOOTH_PROXY, Facility.WEB_SERVER],
    },
    # Events
    "telegram_bot": {
        Kind.FIRE: [
            f"telegram_{each}"
            for each in ("attachment", "callback", "command", "sent", "text")
        ]
    },
    # Files
    "androidtv": {},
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
    # Modbus
    "aerosmart": _MODBUS_AND_SERIAL,
    "bluetti_modbus": _MODBUS,
    "e3dc": _MODBUS,
    "flexit": _MODBUS_AND_SERIAL,
    "fronius": _MODBUS,
    "hr_energy_qube": _MODBUS,
    "intesis_modbus": _MODBUS_AND_SERIAL,
    "kaco_modbus": _MODBUS,
    "neopool": _MODBUS_AND_SERIAL,
    "sofar": _MODBUS_AND_SERIAL,
    "solaredge_modbus": _MODBUS_AND_SERIAL,
    "stiebel_eltron": _MODBUS,
    # MQTT
    "airzone": {},
    "axis": {Kind.MQTT_SUBSCRIBE: ["axis/#"]},
    "drop_connect": {
        Kind.MQTT_SUBSCRIBE: ["drop_connect/#"],
        Kind.MQTT_PUBLISH: ["drop_connect/+/cmd/+"],
    },
    "dsmr_reader": {Kind.MQTT_SUBSCRIBE: ["dsmr/#"]},
    "fully_kiosk": {Kind.MQTT_SUBSCRIBE: ["fully/#"]},
    "greencell": {
        Kind.MQTT_SUBSCRIBE: ["/greencell/#"],
        Kind.MQTT_PUBLISH: ["/greencell/broadcast", "/greencell/evse/+/cmd"],
    },
    "inels": {Kind.MQTT_SUBSCRIBE: ["inels/#"], Kind.MQTT_PUBLISH: ["inels/set/#"]},
    "mysensors": {},
    "pglab": {Kind.MQTT_SUBSCRIBE: ["pglab/#"], Kind.MQTT_PUBLISH: ["pglab/#"]},
    "qbus": {
        Kind.MQTT_SUBSCRIBE: ["cloudapp/QBUSMQTTGW/#"],
        Kind.MQTT_PUBLISH: ["cloudapp/QBUSMQTTGW/#"],
    },
    "silla_prism": {Kind.MQTT_SUBSCRIBE: ["prism/#"], Kind.MQTT_PUBLISH: ["prism/#"]},
    "tasmota": {
        Kind.MQTT_SUBSCRIBE: [
            "tasmota/discovery/#",
            *(f"{up}{word}/#" for up in _TASMOTA_LEVELS for word in ("stat", "tele")),
        ],
        Kind.MQTT_PUBLISH: [
            "tasmota/discovery/#",
            *(f"{up}cmnd/#" for up in _TASMOTA_LEVELS),
        ],
    },
    # The network. Where anyone may ping, nobody needs a raw socket for it.
    **({} if has_ping_sockets() else {"ping": {Kind.PING: ["*"]}}),
    # Other integrations' actions
    "color_extractor": {Kind.CONTROL: ["light.*"]},
    "media_extractor": {Kind.CONTROL: ["media_player.*"]},
    # It poses as a console, to which the phone's app then gives its sign-in.
    "ps4": {Kind.LISTEN_PORT: ["987", "997"]},
    # Other integrations' states
    "azure_data_explorer": {Kind.READ: ["*"]},
    "azure_event_hub": {Kind.READ: ["*"]},
    "datadog": {Kind.READ: ["*"], Kind.LISTEN: ["logbook_entry"]},
    "dwd_weather_warnings": {},
    "energyid": {Kind.READ: ["sensor.*"]},
    "forecast_solar": {},
    # Its action takes any place, as does that of Waze.
    "google_travel_time": {Kind.READ: _PLACES},
    "here_travel_time": {Kind.READ: ["zone.*"]},
    "icloud": {Kind.READ: ["zone.*"]},
    # It asks for what the user's templates read, as does Slack.
    "imap": {},
    "influxdb": {Kind.READ: ["*"]},
    "nws": {},
    "open_meteo": {},
    "slack": {},
    "splunk": {Kind.READ: ["*"]},
    "waze_travel_time": {Kind.READ: _PLACES},
    "scrape": {},
    # Voice and language models
    # A model uses the tools that the user ticks, and a prompt may name areas. It asks
    # for an administrator's tools. Two of these can search the web near the home.
    **{each: {Kind.TOOLS: ["*"], Kind.READ: ["areas"]} for each in _MODELS},
    **{
        each: {Kind.TOOLS: ["*"], Kind.READ: ["areas", "zone.home"]}
        for each in _SEARCHING
    },
    "voip": {Kind.ACCOUNT: ["Voice over IP"], Kind.USE: [Facility.ASSIST]},
    # Its ffmpeg fetches each announcement from Home Assistant.
    "wyoming": {
        Kind.TOOLS: ["assist"],
        Kind.USE: [Facility.ASSIST, Facility.WEB_SERVER],
    },
}

_BELOW_TOPIC: Final = {Kind.MQTT_SUBSCRIBE: "{}/#", Kind.MQTT_PUBLISH: "{}/#"}
_ROUTE: Final = {"origin": {Kind.READ: "{}"}, "destination": {Kind.READ: "{}"}}

# What one of those gets besides for each text that the user types into these fields.
TYPED_RIGHTS: Final[Mapping[str, Mapping[str, Mapping[Kind, str]]]] = {
    "airzone": {"mqtt_topic": _BELOW_TOPIC},
    "google_travel_time": _ROUTE,
    "mysensors": {
        "topic_in_prefix": {Kind.MQTT_SUBSCRIBE: "{}/#"},
        "topic_out_prefix": {Kind.MQTT_PUBLISH: "{}/#"},
    },
    "silla_prism": {"base_topic": _BELOW_TOPIC},
    "tasmota": {"discovery_prefix": _BELOW_TOPIC},
    "waze_travel_time": _ROUTE,
}

# It may also read each entity that the user names in a template in these fields.
TYPED_TEMPLATES: Final = {
    "generic": ("still_image_url", "stream_source"),
    **dict.fromkeys((*_MODELS, *_SEARCHING), ("prompt",)),
}

# What each one's manifest names and it does not miss. ESPHome only asks the Supervisor
# whether its add-on is still installed.
DOES_WITHOUT: Final = {"esphome": ("hassio",)}

# What each one's code uses without declaring it. A test derives this from the source.
REACHES_INTO_MAIN: Final = {
    "asuswrt": "files on main",
    "collection_image": "main's media",
    "dialogflow": "other integrations' intents",
    "downloader": "files on main",
    "google_assistant_sdk": "other integrations' actions",
    "mcp_server": "tools outside a conversation",
    "improv_ble": "another integration's flows",
    "energenie_power_sockets": "USB and input devices",
    "keyboard_remote": "USB and input devices",
    "local_file": "files on main",
    "nibe_heatpump": "main's users",
    "nmap_tracker": "raw sockets",
    "owntracks": "its own zones",
    # It has no outside code, and in a sandbox would hold back custom ones that need it.
    "private_ble_device": "every Bluetooth device",
    "profiler": "main's process",
    "sentry": "main's process",
    "sftp_storage": "files on main",
    "sql": "main's database",
    "teslemetry": "Labs",
    "systemmonitor": "all processes and disks",
}

# The same for older code, with the oldest supported release that does without.
_REACHED_BEFORE: Final = {
    "cast": ("main's users", (2026, 12)),
    "plex": ("cast", (2026, 12)),
    "reolink": ("its own streams", (2026, 12)),
}
REACHES_INTO_MAIN.update(
    (domain, what)
    for domain, (what, release) in _REACHED_BEFORE.items()
    if release > (MAJOR_VERSION, MINOR_VERSION)
)
