"""Everything private in Home Assistant that the child relies on.

No module outside this package uses such a name. Each module here says why it must,
and `required_names` lists the names. Each acts only on the `hass` it was opened for.
"""

from functools import cache

from homeassistant.const import __version__

from sandbox_protocol.seams import missing

from .required_names import ESSENTIAL, OPTIONAL


@cache
def verify() -> list[str]:
    """Return the missing names without which no integration can run. This blocks."""
    return missing(ESSENTIAL, __version__)


def lacking(capability: str) -> list[str]:
    """Return the missing names that one capability needs. This blocks."""
    return missing(OPTIONAL.get(capability, ()), __version__)
