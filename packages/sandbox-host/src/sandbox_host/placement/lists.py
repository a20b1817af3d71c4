"""Built-in integrations that stay on main for a reason that no manifest shows."""

from typing import Final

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

# What each one's code uses without declaring it. A test derives this from the source.
REACHES_INTO_MAIN: Final = {
    "color_extractor": "other integrations' actions",
    "datadog": "other integrations' states",
    "discord": "files on main",
    "downloader": "files on main",
    "dunehd": "media_source",
    "emulated_roku": "events without its name",
    "energyid": "other integrations' states",
    "file": "files on main",
    "filesize": "files on main",
    "folder": "files on main",
    "folder_watcher": "files on main",
    "google_travel_time": "other integrations' states",
    "here_travel_time": "other integrations' states",
    "media_extractor": "other integrations' actions",
    "mpd": "media_source",
    "nfandroidtv": "files on main",
    "openhome": "media_source",
    "profiler": "main's process",
    "pushbullet": "files on main",
    "pushover": "files on main",
    "sentry": "main's process",
    "slack": "files on main",
    "soundtouch": "media_source",
    "squeezebox": "media_source",
    "time_date": "websocket_api",
    "transmission": "files on main",
    "vlc_telnet": "media_source",
}
