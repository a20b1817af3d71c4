"""Where `media_source` looks for sources.

It finds them only among the integrations of its own process.
"""

from typing import Any

from homeassistant.core import HomeAssistant

# Keys of `hass.data`. Importing them would load the whole frontend.
_LOCAL_SOURCE = "media_source_local_source"
_PLATFORMS = "media_source_platforms"


def open_sources(hass: HomeAssistant, local: Any, platforms: Any) -> None:
    """Set the source of local files, and what finds all others."""
    hass.data[_LOCAL_SOURCE] = local
    hass.data[_PLATFORMS] = platforms
