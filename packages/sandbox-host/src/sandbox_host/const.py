"""Names that the whole integration shares."""

from typing import Final

from homeassistant.const import Platform

DOMAIN: Final = "sandbox"
PLATFORMS: Final = (Platform.BUTTON, Platform.EVENT, Platform.SENSOR)

IS_VENDORED: Final = __name__.startswith("homeassistant.")
"""Whether these files are part of Home Assistant, and not a custom integration."""

MAIN: Final = "main"
BUILT_IN: Final = "built-in"
CUSTOM: Final = "custom"

# Under the config folder.
PLACEMENTS_FILE: Final = ".storage/sandbox.placements"
SETTINGS_FILE: Final = ".storage/sandbox.settings"
MOVES_FILE: Final = ".storage/sandbox.moves"
PINS_FILE: Final = ".storage/sandbox.sources"
COPIES_FOLDER: Final = ".storage/sandbox.copies"
STORES_FOLDER: Final = ".storage/sandbox"
PRIVATE_FOLDER: Final = "sandbox"
REQUIREMENTS_FOLDER: Final = ".cache/sandbox"
TEMP_FOLDER: Final = ".cache/sandbox.temp"
DATA_FILES_FOLDER: Final = ".cache/sandbox.data"
SOURCES_FOLDER: Final = ".cache/sandbox.sources"
LEVELS_FILE: Final = ".cache/sandbox.levels"

EVENT_ACTION: Final = "sandbox_action"
"""A sandboxed integration is about to call one of main's actions."""
EVENT_CRASHED: Final = "sandbox_crashed"
"""A group's process has ended without being asked to, or could not start."""
