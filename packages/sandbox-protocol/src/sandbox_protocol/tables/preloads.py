"""What the template imports, so that all children share one copy."""

from typing import Final

from .entities import ENTITY_DOMAINS

# Each takes megabytes, so it is imported only in a home whose sandboxes name it.
ON_REQUEST: Final = frozenset(
    {
        "ai_task",
        "automation",
        "bluetooth",
        "calendar",
        "conversation",
        "device_tracker",
        "frontend",
        "group",
        "infrared",
        "lovelace",
        "media_source",
        "mqtt",
        "person",
        "radio_frequency",
        "recorder",
        "script",
        "todo",
    }
)

# `camera` imports NumPy, which starts threads.
ALWAYS: Final = frozenset(
    {*ENTITY_DOMAINS, "diagnostics", "system_health", "webhook"}
    - ON_REQUEST
    - {"camera"}
    # A child takes the import of one of these as the sign that it is needed.
    - {"assist_satellite", "stt", "tts", "wake_word"}
)

# Small ones that every child would import for itself, or many do.
MODULES: Final = (
    "homeassistant.components.homeassistant.condition",
    "homeassistant.components.homeassistant.trigger",
    "homeassistant.components.network.websocket",
    "homeassistant.components.persistent_notification.trigger",
    "homeassistant.helpers.icon",
    "homeassistant.helpers.schema_config_entry_flow",
)
