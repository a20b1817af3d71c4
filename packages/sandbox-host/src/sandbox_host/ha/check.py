"""Which of the host's needs the running release lacks."""

from homeassistant.const import __version__

from sandbox_protocol.seams import missing

from .required_names import ESSENTIAL, OPTIONAL


def verify() -> list[str]:
    """Return the missing names without which no integration can run. This blocks."""
    return missing(ESSENTIAL, __version__)


def lacking(capability: str) -> list[str]:
    """Return the missing names that one capability needs. This blocks."""
    return missing(OPTIONAL.get(capability, ()), __version__)
