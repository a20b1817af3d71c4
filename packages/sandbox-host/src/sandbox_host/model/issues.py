"""The form of Sandbox's own repair issues."""

from typing import Any

from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers import issue_registry as ir

from .const import DOMAIN


@callback
def async_raise_issue(
    hass: HomeAssistant,
    translation_key: str,
    placeholders: dict[str, str] | None = None,
    *,
    issue_id: str | None = None,
    is_fixable: bool = False,
    severity: ir.IssueSeverity = ir.IssueSeverity.WARNING,
    **options: Any,
) -> None:
    """Raise an issue, or update it. The options are those of `async_create_issue`."""
    ir.async_create_issue(
        hass,
        DOMAIN,
        issue_id or translation_key,
        is_fixable=is_fixable,
        severity=severity,
        translation_key=translation_key,
        translation_placeholders=placeholders,
        **options,
    )
