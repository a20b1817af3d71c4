"""Names that the whole integration shares."""

import re
from typing import Final

DOMAIN: Final = "sandbox"
PLATFORMS: Final = ("button", "event", "sensor")

PACKAGE: Final = __name__.removesuffix(".model.const")
IS_VENDORED: Final = __name__.startswith("homeassistant.")
"""Whether these files are part of Home Assistant, and not a custom integration."""

NEWEST_TESTED: Final = (2026, 12)
"""The year and month of the newest release of Home Assistant that the tests run on."""

MAIN: Final = "main"
BUILT_IN: Final = "built-in"
CUSTOM: Final = "custom"
OWN_PREFIX: Final = f"{CUSTOM}."
"""Before a custom integration's domain, it names the group that is its own."""
BUILT_IN_PREFIX: Final = f"{BUILT_IN}."
"""The same for a built-in integration that has rights which the others lack."""
# A group's name is also the name of its folders.
GROUP_NAME: Final = re.compile(r"\w([\w .-]{0,48}\w)?")

# Under the config folder.
PLACEMENTS_FILE: Final = ".storage/sandbox.placements"
PLACEMENTS_SPARE: Final = ".storage/sandbox/.placements"
RELEASED_FILE: Final = ".storage/sandbox.released"
HANDOVER_FILE: Final = ".storage/sandbox.handover"
SETTINGS_FILE: Final = ".storage/sandbox.settings"
MOVES_FILE: Final = ".storage/sandbox.moves"
ADDRESSES_FILE: Final = ".storage/sandbox.addresses"
ARRIVALS_FILE: Final = ".storage/sandbox.arrivals"
PINS_FILE: Final = ".storage/sandbox.sources"
COPIES_FOLDER: Final = ".storage/sandbox.copies"
VERSIONS_FOLDER: Final = ".storage/sandbox.versions"
STORES_FOLDER: Final = ".storage/sandbox"
PRIVATE_FOLDER: Final = "sandbox"
REQUIREMENTS_FOLDER: Final = ".cache/sandbox"
TEMP_FOLDER: Final = ".cache/sandbox.temp"
INCOMING_FOLDER: Final = ".cache/sandbox.incoming"
CODE_FOLDER: Final = ".cache/sandbox.code"
KEPT_REQUIREMENTS_FOLDER: Final = ".cache/sandbox.previous"
DATA_FILES_FOLDER: Final = ".cache/sandbox.data"
SOURCES_FOLDER: Final = ".cache/sandbox.sources"
LEVELS_FILE: Final = ".cache/sandbox.levels"

EVENT_REFUSED: Final = "sandbox_refused"
"""An integration lacks a grant, and the user is being asked for it."""
EVENT_ACTION: Final = "sandbox_action"
"""A sandboxed integration is about to call one of main's actions."""
EVENT_CRASHED: Final = "sandbox_crashed"
"""A group's process has ended without being asked to, or could not start."""

UNINSTALLER_KEY: Final = "sandbox.uninstaller"
"""In `hass.data`. It is here for `__init__`, which imports nothing of `admin`."""
