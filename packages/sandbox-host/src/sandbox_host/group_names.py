"""What can name a group."""

import re

from .errors import PlacementError

# A group's name is also the name of its folders.
GROUP_NAME = re.compile(r"\w([\w .-]{0,48}\w)?")


def check_group_name(name: str) -> str:
    """Return a group's name, or raise if it cannot be one."""
    if not GROUP_NAME.fullmatch(name):
        raise PlacementError(
            f"{name!r} cannot name a group. Use up to 50 letters, digits and '_', with"
            " spaces, '.' and '-' between them"
        )
    return name
