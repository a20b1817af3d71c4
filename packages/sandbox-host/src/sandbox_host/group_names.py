"""What can name a group."""

from .const import GROUP_NAME
from .errors import PlacementError


def check_group_name(name: str) -> str:
    """Return a group's name, or raise if it cannot be one."""
    if not GROUP_NAME.fullmatch(name):
        raise PlacementError(
            f"{name!r} cannot name a group. Use up to 50 letters, digits and '_', with"
            " spaces, '.' and '-' between them"
        )
    return name
