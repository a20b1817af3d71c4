"""Whether the configuration is only being checked."""

import sys


def is_checking_offline() -> bool:
    """Return whether this process is `hass --script check_config`.

    Its `hass` bears no mark, and the real one may be running beside it.
    """
    return "homeassistant.scripts.check_config" in sys.modules
