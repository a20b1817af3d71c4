"""Whether the running release has every seam."""

from sandbox_protocol.seams import missing

from . import entities, entries, loader, pictures, registries

_SEAMS = (entities, entries, loader, pictures, registries)


def verify() -> list[str]:
    """Return the names that the running release lacks."""
    return missing(name for seam in _SEAMS for name in seam.NEEDS)
