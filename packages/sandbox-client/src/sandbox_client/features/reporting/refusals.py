"""Tells main what could not be sent, which names it in a repair issue."""

import logging

from homeassistant.exceptions import HomeAssistantError

from sandbox_protocol.messages.reporting.refusals_pb2 import Unsent
from sandbox_protocol.ordering import needs
from sandbox_protocol.text import one_line

from ..base import Feature
from .gaps import GapReporter

_LOGGER = logging.getLogger(__name__)


class RefusalReporter(Feature):
    """The one way to give up on a value."""

    gaps = needs(GapReporter)

    def report(
        self, integration: str | None, what: str, reason: object
    ) -> HomeAssistantError:
        """Report what does not fit, and return the error for a caller, if any waits."""
        integration = integration or self.gaps.actor() or ""
        what, why = one_line(what), one_line(str(reason), 300)
        whose = f" of integration {integration}" if integration else ""
        text = f"{what}{whose} cannot leave its sandbox: {why}"
        _LOGGER.error("%s", text)
        self.push_from_any_thread(
            Unsent(integration=integration, what=what, reason=why)
        )
        return HomeAssistantError(text)
