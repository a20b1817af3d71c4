"""Which integrations use Bluetooth."""

from collections.abc import Mapping
from typing import Any, Final

_COMPONENTS: Final = frozenset({"bluetooth", "bluetooth_adapters"})

UNDECLARED: Final[dict[str, list[dict[str, Any]]]] = {
    "adax": [],
    "zerproc": [{"local_name": "LEDBlue-*"}],
}
"""Built-in integrations whose libraries use it, with the matchers that they lack."""

DISCOVERY_KEY: Final = "sandbox.advertisement"
"""A discovery's advertisement crosses as bytes under this key, which no form gives."""


def declares_bluetooth(manifest: Mapping[str, Any]) -> bool:
    """Return whether a manifest shows that its integration uses Bluetooth."""
    named = (*manifest.get("dependencies", ()), *manifest.get("after_dependencies", ()))
    return (
        "bluetooth" in manifest
        or not _COMPONENTS.isdisjoint(named)
        or manifest["domain"] in UNDECLARED
    )
