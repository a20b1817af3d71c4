"""The parts of an intent, of its response and of its errors that cross."""

from typing import Final

INTENT: Final = (
    "assistant",
    "conversation_agent_id",
    "device_id",
    "intent_type",
    "language",
    "platform",
    "satellite_id",
    "slots",
    "text_input",
)

# Each class comes before those that it derives from.
ERRORS: Final = (
    "IntentHandleError",
    "IntentUnexpectedError",
    "InvalidSlotInfo",
    "MatchFailedError",
    "UnknownIntent",
    "IntentError",
)
