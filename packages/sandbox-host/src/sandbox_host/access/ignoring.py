"""Takes Ignore on a repair issue that asks something for the answer No.

Home Assistant would forget it as soon as the issue is deleted, and until then would
hide new questions too.
"""

from collections.abc import Callable
from typing import Any

from homeassistant.core import Event, HomeAssistant, callback
from homeassistant.helpers import issue_registry as ir

from ..model.const import DOMAIN


@callback
def async_on_ignored(
    hass: HomeAssistant, prefix: str, decline: Callable[[str], None]
) -> None:
    """Call `decline` with what follows the prefix in an ignored issue's id."""

    @callback
    def on_issue(event: Event[Any]) -> None:
        issue_id = event.data["issue_id"]
        if event.data["domain"] == DOMAIN and issue_id.startswith(prefix):
            issue = ir.async_get(hass).async_get_issue(DOMAIN, issue_id)
            if issue and issue.active and issue.dismissed_version:
                decline(issue_id.removeprefix(prefix))

    hass.bus.async_listen(ir.EVENT_REPAIRS_ISSUE_REGISTRY_UPDATED, on_issue)
