"""Whether the running release has every seam."""

from sandbox_protocol.seams import missing

from . import (
    cloud,
    commands,
    configuration,
    entities,
    entries,
    history,
    loader,
    notifications,
    oauth,
    pictures,
    registries,
    services,
    signatures,
    statistics,
    uploads,
)

_SEAMS = (
    cloud,
    commands,
    configuration,
    entities,
    entries,
    history,
    loader,
    notifications,
    oauth,
    pictures,
    registries,
    services,
    signatures,
    statistics,
    uploads,
)


def verify() -> list[str]:
    """Return the names that the running release lacks."""
    return missing(name for seam in _SEAMS for name in seam.NEEDS)
