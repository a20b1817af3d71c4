"""Which group each integration runs in."""

from .placer import Placer
from .rules import Placement, Reason, Records, classify

__all__ = ["Placement", "Placer", "Reason", "Records", "classify"]
