"""Names that the whole integration shares."""

from typing import Final

DOMAIN: Final = "sandbox"

MAIN: Final = "main"
BUILT_IN: Final = "built-in"
CUSTOM: Final = "custom"

# Under the config folder.
PLACEMENTS_FILE: Final = ".storage/sandbox.placements"
MOVES_FILE: Final = ".storage/sandbox.moves"
STORES_FOLDER: Final = ".storage/sandbox"
PRIVATE_FOLDER: Final = "sandbox"
REQUIREMENTS_FOLDER: Final = ".cache/sandbox"
TEMP_FOLDER: Final = ".cache/sandbox.temp"
LEVELS_FILE: Final = ".cache/sandbox.levels"
