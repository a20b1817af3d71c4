"""Everything private in Home Assistant that the child relies on.

No module outside this package uses such a name. Each module here says why it must,
and lists its names in `NEEDS`. A seam acts only on the `hass` it was opened for.
"""

from functools import cache

from sandbox_protocol.seams import missing

from . import (
    actions,
    cameras,
    components,
    configuration,
    entities,
    entries,
    flows,
    history,
    intents,
    listeners,
    lookups,
    media,
    mqtt,
    oauth,
    offline,
    others,
    references,
    registries,
    services,
    signatures,
    statistics,
    storage,
    uploads,
    web,
)

_SEAMS = (
    actions,
    cameras,
    components,
    configuration,
    entities,
    entries,
    flows,
    history,
    intents,
    listeners,
    lookups,
    media,
    mqtt,
    oauth,
    offline,
    others,
    references,
    registries,
    services,
    signatures,
    statistics,
    storage,
    uploads,
    web,
)


@cache
def verify() -> list[str]:
    """Return the names that the running release lacks."""
    return missing(name for seam in _SEAMS for name in seam.NEEDS)
