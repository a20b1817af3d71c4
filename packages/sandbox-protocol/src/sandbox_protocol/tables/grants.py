"""The kinds of grant. These names are stored, and are those of the action's fields."""

from enum import StrEnum
from typing import Final


class Kind(StrEnum):
    """What a grant lets an integration do."""

    READ = "read"
    TOKENS = "tokens"
    HISTORY = "history"
    CONTROL = "control"
    ACTIONS = "actions"
    LISTEN = "listen"
    FIRE = "fire"
    FILES = "files"
    MQTT_SUBSCRIBE = "mqtt_subscribe"
    MQTT_PUBLISH = "mqtt_publish"
    CONNECT = "connect"
    CONNECT_LOCAL = "connect_local"
    LISTEN_PORT = "listen_port"
    PING = "ping"
    BLUETOOTH_SCAN = "bluetooth_scan"
    BLUETOOTH_CONNECT = "bluetooth_connect"
    CAMERAS = "cameras"
    ACCOUNT = "account"
    USE = "use"
    SENTENCES = "sentences"
    TOOLS = "tools"
    ADD_TOOLS = "add_tools"


class Facility(StrEnum):
    """The values of `use`. They are stored."""

    ASSIST = "assist"
    BACKUPS = "backups"
    UNENCRYPTED_BACKUPS = "unencrypted_backups"
    MODBUS = "modbus"
    MODBUS_SERIAL = "modbus_serial"
    BLUETOOTH_PROXY = "bluetooth_proxy"
    DASHBOARDS = "dashboards"
    THREAD = "thread"
    WEB_SERVER = "web_server"


ALL_YAML: Final = "**/*.yaml"
"""What a child asks for when an integration searches the whole config folder."""

# Scopes that a child asks for, besides those of an entity, a domain or a record.
EVERYTHING: Final = "*"
AREAS: Final = "areas"
"""The areas, floors and labels themselves, without what is in them."""
USERS: Final = "users"
OF_INTEGRATION: Final = "integration:"
OF_ENTRY: Final = "entry:"
"""No scope, but how a child names an integration of which it has only an entry's id."""

USERS_FOLDERS: Final = ("/backup", "/media", "/share", "/ssl")
"""Where users keep files for integrations, besides the config folder."""
