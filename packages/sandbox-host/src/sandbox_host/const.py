"""Names that the whole integration shares."""

import re
from typing import Final

DOMAIN: Final = "sandbox"
PLATFORMS: Final = ("button", "event", "sensor")

IS_VENDORED: Final = __name__.startswith("homeassistant.")
"""Whether these files are part of Home Assistant, and not a custom integration."""

NEWEST_TESTED: Final = (2026, 12)
"""The year and month of the newest release of Home Assistant that the tests run on."""

MAIN: Final = "main"
BUILT_IN: Final = "built-in"
CUSTOM: Final = "custom"
# A group's name is also the name of its folders.
GROUP_NAME: Final = re.compile(r"\w([\w .-]{0,48}\w)?")

# Under the config folder.
PLACEMENTS_FILE: Final = ".storage/sandbox.placements"
PLACEMENTS_SPARE: Final = ".storage/sandbox/.placements"
RELEASED_FILE: Final = ".storage/sandbox.released"
HANDOVER_FILE: Final = ".storage/sandbox.handover"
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
