"""The zones of the network, by which a keeper judges a child, and main its URLs.

This works on Linux alone, and asks the kernel each time, so nothing here goes stale.
"""

from .listeners import Claim, claim_on, is_own_port, socket_inodes
from .zones import Address, Zone, canonical, is_for_many, zone_of

__all__ = [
    "Address",
    "Claim",
    "Zone",
    "canonical",
    "claim_on",
    "is_for_many",
    "is_own_port",
    "socket_inodes",
    "zone_of",
]
