"""A bad connection between two network interfaces, for kernels that have no netem."""

from collections import deque
from contextlib import suppress
import fcntl
import os
import random
import select
import struct
import threading
import time

_TUNSETIFF = 0x400454CA
_TAP_WITHOUT_HEADER = 0x1002
_IPV4, _TCP = b"\x08\x00", 6
_ETHERNET_BYTES = 14


def _tap(name):
    descriptor = os.open("/dev/net/tun", os.O_RDWR | os.O_NONBLOCK)
    request = struct.pack("16sH22x", name.encode(), _TAP_WITHOUT_HEADER)
    fcntl.ioctl(descriptor, _TUNSETIFF, request)
    return descriptor


def _connection(frame):
    """Return the ports of a TCP segment, alike in both directions, or else None."""
    packet = frame[_ETHERNET_BYTES:]
    if frame[12:_ETHERNET_BYTES] != _IPV4 or packet[9] != _TCP:
        return None
    return frozenset(struct.unpack_from("!HH", packet, (packet[0] & 15) * 4))


class Cable:
    """Makes two interfaces, and passes frames between them in a thread.

    `delay` is in seconds each way. `loss` is the share of TCP segments that vanish,
    which `lost` counts. While `is_cut`, everything vanishes and nobody is told.
    """

    def __init__(self, one, other):
        self.delay = self.loss = self.lost = 0
        self.is_cut = False
        self._chance = random.Random(0)
        self._seen, self._forgotten = set(), set()
        ends = _tap(one), _tap(other)
        self._opposite = dict(zip(ends, reversed(ends), strict=True))
        self._closed = os.eventfd(0)
        self._thread = threading.Thread(target=self._carry)
        self._thread.start()

    def forget(self):
        """Drop the present connections for ever, as a router does that has restarted.

        They stay open at both ends, and new ones pass.
        """
        self._forgotten = self._seen.copy()

    def close(self):
        os.eventfd_write(self._closed, 1)
        self._thread.join()
        for each in (*self._opposite, self._closed):
            os.close(each)

    def _passes(self, frame):
        if self.is_cut:
            return False
        if (connection := _connection(frame)) is None:
            return True
        self._seen.add(connection)
        if self._chance.random() < self.loss:
            self.lost += 1
            return False
        return connection not in self._forgotten

    def _carry(self):
        under_way = deque()
        while True:
            wait = max(0, under_way[0][0] - time.monotonic()) if under_way else None
            ready, *_ = select.select([*self._opposite, self._closed], [], [], wait)
            if self._closed in ready:
                return
            for end in ready:
                # An interface that is down, or whose host has gone, gives errors.
                with suppress(OSError):
                    if self._passes(frame := os.read(end, 1 << 16)):
                        due = time.monotonic() + self.delay
                        under_way.append((due, self._opposite[end], frame))
            while under_way and under_way[0][0] <= time.monotonic():
                _, end, frame = under_way.popleft()
                with suppress(OSError):
                    os.write(end, frame)
