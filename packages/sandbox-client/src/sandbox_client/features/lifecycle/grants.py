"""Tells main what an integration looked for and did not find."""

from collections.abc import Callable
from time import monotonic

from sandbox_protocol.messages.lifecycle.grants_pb2 import Ask
from sandbox_protocol.tables.grants import Kind
from sandbox_protocol.text import one_line

from ..base import Feature

# Main remembers no more than this for one integration.
_MAX_ASKED = 1000
# A grant may have come and gone since, which the child is not told.
_REPEAT_SECONDS = 5


class GrantAsker(Feature):
    """Asks for grants. Main decides whether the user hears of it."""

    def register(self) -> None:
        """Start with nothing asked."""
        self.is_futile: Callable[[object], bool] = lambda _: False
        """Says of the id of a missing record that no grant would bring it."""
        self._asked: set[tuple[str, Kind, str, bool]] = set()
        self._since = monotonic()

    def ask(
        self,
        integration: str | None,
        kind: Kind,
        value: object,
        *,
        is_search: bool = False,
    ) -> None:
        """Ask on an integration's behalf, if there is one. Any thread may."""
        if integration is None:
            return
        if (now := monotonic()) - self._since > _REPEAT_SECONDS:
            self._asked, self._since = set(), now
        key = (integration, kind, one_line(str(value), 300), is_search)
        if key not in self._asked and len(self._asked) < _MAX_ASKED:
            self._asked.add(key)
            message = Ask(
                integration=integration, kind=kind, value=key[2], is_search=is_search
            )
            self.push_from_any_thread(message)
