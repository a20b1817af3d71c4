"""Which integration Home Assistant names when it warns of how it is used.

It goes by the paths on the stack. In the folder that users install, the client's
code lies in the `sandbox` integration, so that would be named for what others do.
"""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from homeassistant.helpers import device_registry, frame
from homeassistant.helpers.frame import IntegrationFrame, MissingIntegrationFrame
from homeassistant.util import loop

from sandbox_protocol.seams import intercept, rebind

ACTING_FOR: ContextVar[str] = ContextVar("sandbox_acting_for")
"""The integration whose work goes on after a wait for main took it off the stack."""

_OWN = "sandbox"


def open_blame() -> None:
    """Name the integration that a plain Home Assistant would."""
    intercept(frame, "get_integration_frame", _get_integration_frame)
    intercept(frame, "_report_usage", _report_usage)
    rebind((device_registry, loop))


def _get_integration_frame(
    original: Callable[..., IntegrationFrame],
    exclude_integrations: set[str] | None = None,
) -> IntegrationFrame:
    try:
        return original({_OWN, *(exclude_integrations or ())})
    except MissingIntegrationFrame:
        # What a release newly deprecates must not raise, as it does for core's code.
        return original(exclude_integrations)


def _report_usage(original: Callable[..., None], *args: Any, **kwargs: Any) -> None:
    found = kwargs["integration_frame"]
    if not kwargs["integration_domain"] and (not found or found.integration == _OWN):
        kwargs["integration_domain"] = ACTING_FOR.get(None)
    original(*args, **kwargs)
