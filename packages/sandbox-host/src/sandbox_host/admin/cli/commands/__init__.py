"""The commands. Each takes the config folder, and returns what to print."""

from .assign import assign
from .classify import classify
from .grants import grant, grants, revoke
from .install import install, uninstall
from .status import status

__all__ = [
    "assign",
    "classify",
    "grant",
    "grants",
    "install",
    "revoke",
    "status",
    "uninstall",
]
