"""Holds a child to the zones of the network.

Neither Landlock nor a filter can see an address, which lies in the child's memory. So
the filter hands each call that names one to the keeper, which copies the address,
judges the copy, and makes the call itself on the child's socket. Reading and writing
a connected socket name no address, and never come here.
"""

from .calls import CALLS, NOT_TWICE, SocketCalls
from .judge import Judge
from .sockets import can_borrow, can_read_memory
from .streams import spare_the_keeper

__all__ = [
    "CALLS",
    "NOT_TWICE",
    "Judge",
    "SocketCalls",
    "can_borrow",
    "can_read_memory",
    "spare_the_keeper",
]
