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


ALL_YAML: Final = "**/*.yaml"
"""What a child asks for when an integration searches the whole config folder."""
