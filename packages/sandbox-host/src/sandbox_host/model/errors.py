"""The integration's own errors."""

from typing import Self

from homeassistant.exceptions import HomeAssistantError, ServiceValidationError

from sandbox_protocol.outages import explain

from .const import DOMAIN


class PlacementError(HomeAssistantError):
    """A placement cannot be read or made. The message says what to do."""

    wording: tuple[str, dict[str, str]] | None = None
    """The key and the placeholders of a phrase, if the panel has one for it."""

    def worded(self, key: str, **words: str) -> Self:
        """Give it words for the panel. The message is in the command line's terms."""
        self.wording = (f"move_error.{key}", words)
        return self


class NewerFormatError(PlacementError):
    """A file is whole, and comes from a newer Sandbox."""


class GrantError(ServiceValidationError):
    """A grant cannot be given or withdrawn."""

    def __init__(self, message: str, key: str, **words: str) -> None:
        """Take the message for the log and the command line, and the UI's key."""
        super().__init__(
            message,
            translation_domain=DOMAIN,
            translation_key=key,
            translation_placeholders=words,
        )


class SourceError(HomeAssistantError):
    """A git source cannot be used. The message says why."""


class DownloadError(SourceError):
    """A git source is out of reach, which may pass."""


class _VersionError(HomeAssistantError):
    """An integration stays at the version that runs."""

    _key: str
    _outcome: str

    def __init__(self, integration: str, cause: str, words: str) -> None:
        """Name the integration, and why: in English, and in the home's language."""
        super().__init__(
            f"{integration} {self._outcome}: {cause}",
            translation_domain=DOMAIN,
            translation_key=self._key,
            translation_placeholders={"integration": integration, "cause": words},
        )
        self.cause = words


class UpdateError(_VersionError):
    """The code that is installed cannot take the place of that which runs."""

    _key = "cannot_update"
    _outcome = "keeps the code that it has"


class GoBackError(_VersionError):
    """An integration cannot go back to its previous version."""

    _key = "cannot_go_back"
    _outcome = "cannot go back"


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

    def __init__(self, integration: str, action: str, cause: str | None = None) -> None:
        """Name the caller, the action, and why, unless it only lacks a grant."""
        key = "call_refused" if cause else "call_not_permitted"
        cause = cause or (
            "its sandbox has no permission for this action or for an entity in the"
            " call. An administrator can give one under Repairs"
        )
        super().__init__(
            f"{integration} is not allowed to call {action}: {cause}",
            translation_domain=DOMAIN,
            translation_key=key,
            translation_placeholders={
                "integration": integration,
                "action": action,
                "cause": cause,
            },
        )
