"""What a child may put in the context of a flow on main.

The frontend gets the contexts of all flows as one list, and parts of a context end up
in the stored entry.
"""

import logging
from operator import attrgetter
from typing import Any

from homeassistant.helpers.discovery_flow import DiscoveryKey

from sandbox_protocol import ProtocolError
from sandbox_protocol.limits import MAX_RECORD_BYTES
from sandbox_protocol.values import ValueCodec

from ...ha.releases import vol
from ...util.links import require_link
from ..base import require_size, require_storable
from ..lifecycle.entry_fields import ENTRY_FIELDS

_LOGGER = logging.getLogger(__name__)

_DISCOVERY_KEY = vol.All(
    DiscoveryKey,
    attrgetter("domain", "key", "version"),
    vol.ExactSequence([str, vol.Any(str, (str,)), int]),
)
# These say what a flow is for, and are settled when it starts.
_FIXED = {
    "discovery_key": vol.Any(None, _DISCOVERY_KEY, msg="expected a discovery key"),
    "entry_id": str,
    "issue_id": str,
    "source": str,
    "subentry_id": str,
}
_CHECK_FIXED = vol.Schema(_FIXED)


def starting_context(context: dict[str, Any]) -> dict[str, Any]:
    """Return the context of a flow that the child starts. Its flow gets this back."""
    require_storable({"the flow's context": context})
    fixed = {name: value for name, value in context.items() if name in _FIXED}
    try:
        _CHECK_FIXED(fixed)
    except vol.Invalid as err:
        raise ProtocolError(f"A flow's context is wrong: {err}") from err
    return fixed | changes_in(context)


def writable_context(values: ValueCodec, data: bytes) -> dict[str, Any]:
    """Return the part of an encoded context that the child may set."""
    require_size("A flow's context", len(data), MAX_RECORD_BYTES)
    return changes_in(values.decode_dict(data))


def changes_in(context: dict[str, Any]) -> dict[str, Any]:
    """Return what main takes of a running flow's context. The child keeps it whole."""
    unique_id = {"unique_id": context.get("unique_id")}
    require_storable(ENTRY_FIELDS(unique_id))
    changes = {
        name: value
        for name, value in context.items()
        if name not in _FIXED and _can_be_shown(name, value)
    }
    if url := changes.get("configuration_url"):
        try:
            require_link(url)
        except ProtocolError as err:
            _LOGGER.warning("Leaving out the configuration URL of a flow: %s", err)
            del changes["configuration_url"]
    return changes


def _can_be_shown(name: Any, value: Any) -> bool:
    try:
        require_storable({"context": {name: value}})
    except ProtocolError:
        return False
    return name != "title_placeholders" or isinstance(value, dict | None)
