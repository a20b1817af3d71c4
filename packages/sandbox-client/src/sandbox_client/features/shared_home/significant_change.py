"""Judges each state in an integration's own domain, before main needs to know.

A checker on main compares a new state with the last one that it let through, and the
child does not know which that is. So it compares with each that it is likely to be:
the latest ones, and older ones from which nothing since has been significant.
"""

from collections.abc import Callable
import logging
from typing import Any

from homeassistant.const import STATE_UNAVAILABLE, STATE_UNKNOWN
from homeassistant.core import Event, EventStateChangedData, State

from sandbox_protocol.fingerprints import fingerprint
from sandbox_protocol.limits import JUDGED_STATES
from sandbox_protocol.messages.shared_home.significant_change_pb2 import Insignificant

from ..base import Feature
from ..lifecycle.platform_files import on_platform_file

_LOGGER = logging.getLogger(__name__)

_RECENT = JUDGED_STATES // 2
_NEVER_JUDGED = (STATE_UNAVAILABLE, STATE_UNKNOWN)


class ChangeJudge(Feature):
    """Calls the integrations' `significant_change` platforms."""

    def register(self) -> None:
        """Wait for an integration that has such a platform."""
        self._checks: dict[str, Callable[..., bool | None]] = {}
        # For each entity, its earlier states by fingerprint, oldest first.
        self._earlier: dict[str, dict[bytes, State]] = {}
        on_platform_file(self.context, "significant_change", self._async_process)

    async def _async_process(self, domain: str, platform: Any) -> None:
        if not self._checks:
            self.context.before_states.append(self._on_state)
        self._checks[domain] = platform.async_check_significant_change

    def _on_state(self, event: Event[EventStateChangedData]) -> None:
        entity_id, new = event.data["entity_id"], event.data["new_state"]
        if entity_id.partition(".")[0] not in self._checks:
            return
        earlier = self._earlier.pop(entity_id, {})
        if new is None or (key := _key(new)) is None:
            return
        if not earlier and (old := event.data["old_state"]) and (first := _key(old)):
            earlier[first] = old
        alike = [k for k, each in earlier.items() if self._is_alike(each, new)]
        if alike:
            self.channel.push(Insignificant(domain=new.domain, new=key, old=alike))
        earlier.pop(key, None)
        earlier[key] = new
        kept = {*alike[: JUDGED_STATES - _RECENT], *[*earlier][-_RECENT:]}
        self._earlier[entity_id] = {k: v for k, v in earlier.items() if k in kept}

    def _is_alike(self, old: State, new: State) -> bool:
        check = self._checks[new.domain]
        try:
            verdict = check(
                self.hass, old.state, old.attributes, new.state, new.attributes
            )
        except Exception:
            # Locally this pair might never have been judged.
            _LOGGER.debug("Cannot judge a change of %s", new.entity_id, exc_info=True)
            return False
        return verdict is False


def _key(state: State) -> bytes | None:
    if state.state in _NEVER_JUDGED:
        return None
    return fingerprint(state.state, state.attributes)
