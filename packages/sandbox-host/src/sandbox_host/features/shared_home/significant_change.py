"""The `significant_change` platform of a sandboxed integration.

Home Assistant asks without awaiting, so the child judges each state before it sends
it. A change that the child has not called insignificant is left undecided, which
counts as significant.
"""

from collections.abc import Mapping
from typing import Any

from homeassistant.core import HomeAssistant
from lru import LRU

from sandbox_protocol import ProtocolError
from sandbox_protocol.fingerprints import FINGERPRINT_BYTES, fingerprint
from sandbox_protocol.limits import JUDGED_STATES
from sandbox_protocol.messages.shared_home.significant_change_pb2 import Insignificant

from ...model.limits import MAX_JUDGED_CHANGES
from ..base import Feature
from ..hosted import HostedIntegration


def significant_change_members(hosted: HostedIntegration) -> dict[str, Any]:
    """Return the functions of the platform."""

    def async_check_significant_change(
        hass: HomeAssistant,
        old_state: str,
        old_attrs: Mapping[str, Any],
        new_state: str,
        new_attrs: Mapping[str, Any],
    ) -> bool | None:
        if (peer := hosted.running_peer) is None:
            return None
        verdicts = peer.feature(ChangeVerdicts)
        alike = verdicts.alike(hosted.domain, fingerprint(new_state, new_attrs))
        return False if fingerprint(old_state, old_attrs) in alike else None

    return {"async_check_significant_change": async_check_significant_change}


class ChangeVerdicts(Feature):
    """Keeps the child's latest verdicts."""

    def register(self) -> None:
        """Take them."""
        self._alike: LRU[tuple[str, bytes | None], frozenset[bytes]]
        self._alike = LRU(MAX_JUDGED_CHANGES)
        self.peer.on_push(Insignificant, self._on_verdict)

    def alike(self, domain: str, new: bytes | None) -> frozenset[bytes]:
        """Return the states from which a new one is no significant change."""
        return self._alike.get((domain, new), frozenset())

    def _on_verdict(self, message: Insignificant) -> None:
        if len(message.old) > JUDGED_STATES or any(
            len(each) != FINGERPRINT_BYTES for each in (message.new, *message.old)
        ):
            raise ProtocolError("Garbled verdict on a change of state")
        self._alike[message.domain, message.new] = frozenset(message.old)
