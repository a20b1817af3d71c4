"""The system users that an integration signs in as, each granted by its name.

Such a user is in no dialog from which it could be signed out. So each token that a
child gets is marked with its integration, and ends with the grant.
"""

from collections.abc import Collection
from typing import Final

from homeassistant.auth.models import RefreshToken, User

from ..util.phrases import Phrase
from .grants.rule import Rule

TOKEN_MARK: Final = "Sandbox: "
"""The integration's domain follows this in a token's `client_name`."""

# Home Assistant cannot do without these users.
_RESERVED = (
    *("home assistant cloud", "home assistant content", "home assistant link"),
    "supervisor",
)


def holder_of(token: RefreshToken) -> str | None:
    """Return the integration that a token was made for in a sandbox, if any."""
    name = token.client_name or ""
    is_marked = token.user.system_generated and name.startswith(TOKEN_MARK)
    return name.removeprefix(TOKEN_MARK) if is_marked else None


def is_among(user: User, names: Collection[str]) -> bool:
    """Return whether a user is a system user with one of these names."""
    return user.system_generated and user.name in names


def _check(value: str) -> str:
    if value.strip().lower() in _RESERVED:
        raise ValueError("that user is Home Assistant's own")
    return value


RULE = Rule(
    check=_check,
    covers=lambda hass, granted, wanted: wanted in granted,
    warning=lambda hass, value: Phrase("warning.controls_everything"),
)
