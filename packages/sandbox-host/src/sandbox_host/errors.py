"""The integration's own errors."""

from homeassistant.exceptions import HomeAssistantError, ServiceValidationError

from sandbox_protocol.outages import explain

from .const import DOMAIN


class PlacementError(HomeAssistantError):
    """A placement cannot be read or made. The message says what to do."""


class NewerFormatError(PlacementError):
    """A file is whole, and comes from a newer Sandbox."""


class GrantError(ServiceValidationError):
    """A grant cannot be given or withdrawn. The message says why."""


class SourceError(HomeAssistantError):
    """A git source cannot be used. The message says why."""


class DownloadError(SourceError):
    """A git source is out of reach, which may pass."""


class SandboxUnavailableError(HomeAssistantError):
    """A group's process is not there to answer."""

    def __init__(self, group: str, cause: str) -> None:
        """Name the group, and why."""
        super().__init__(
            f"Sandbox {group} is not running: {cause}",
            translation_domain=DOMAIN,
            translation_key="unavailable",
            translation_placeholders={"group": group, "cause": cause},
        )


class CapabilityOffError(HomeAssistantError):
    """A release of Home Assistant has changed what a capability needs."""

    def __init__(self, capability: str) -> None:
        """Say so, and what mends it."""
        super().__init__(explain(capability))


class CallRefusedError(HomeAssistantError):
    """An integration may not make a call. This says nothing of what exists."""

    def __init__(self, integration: str, action: str, cause: str) -> None:
        """Name the caller, the action, and why."""
        super().__init__(
            f"{integration} is not allowed to call {action}: {cause}",
            translation_domain=DOMAIN,
            translation_key="call_refused",
            translation_placeholders={
                "integration": integration,
                "action": action,
                "cause": cause,
            },
        )
