"""Whether this machine lets a process ping without privileges."""

import socket


def has_ping_sockets() -> bool:
    """Return whether `net.ipv4.ping_group_range` has this user, and so its children."""
    try:
        socket.socket(socket.AF_INET, socket.SOCK_DGRAM, socket.IPPROTO_ICMP).close()
    except OSError:
        return False
    return True
