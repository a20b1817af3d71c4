"""A call of the child's that the filter has handed to the keeper."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
import errno
from fcntl import ioctl
import os
import socket
from struct import Struct
from time import monotonic
from typing import Self

_KEY = Struct("Q")
_REQUEST = Struct("QIIiIQ6Q")
_RESPONSE = Struct("QqiI")
_NEW_DESCRIPTOR = Struct("Q4I")
_RECEIVE, _SEND, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40182103
_STILL_WAITS = 0x40082102
_GO_ON = 1


class MustWait(Exception):
    """The call cannot be answered yet, and is to be made again."""

    def __init__(self, blocked: socket.socket | None = None, events: int = 0) -> None:
        """Wait for events of a socket, which this takes over, or else for main."""
        self.blocked, self.events = blocked, events


@dataclass(slots=True)
class Call:
    """A system call whose thread waits for the result."""

    listener: int
    key: int
    thread: int
    number: int
    arguments: list[int]
    began: float = field(default_factory=monotonic)

    @classmethod
    def receive(cls, listener: int) -> Self | None:
        """Return the next call. A caller may be interrupted or killed at any point."""
        try:
            request = ioctl(listener, _RECEIVE, bytes(_REQUEST.size))
        except FileNotFoundError, InterruptedError:
            return None
        key, thread, _, number, _, _, *arguments = _REQUEST.unpack(request)
        return cls(listener, key, thread, number, arguments)

    def confirm(self) -> None:
        """Raise if the thread waits no more. Its id may then be another's."""
        ioctl(self.listener, _STILL_WAITS, _KEY.pack(self.key))

    def finish(self, result: int | None) -> bool:
        """Give the call its result, and return whether it was still waiting.

        With None the thread makes the call itself. That is safe only if the decision
        rests on its registers alone, since other threads can change all else.
        """
        fields = (
            (0, 0, _GO_ON) if result is None else (max(result, 0), min(result, 0), 0)
        )
        with suppress(FileNotFoundError, InterruptedError):
            ioctl(self.listener, _SEND, _RESPONSE.pack(self.key, *fields))
            return True
        return False

    def give(self, descriptor: int, flags: int) -> int:
        """Give the caller a copy of a descriptor, and return its number there."""
        new = _NEW_DESCRIPTOR.pack(self.key, 0, descriptor, 0, flags & os.O_CLOEXEC)
        return int(ioctl(self.listener, _ADD_DESCRIPTOR, bytearray(new)))

    def read_some(self, address: int, size: int) -> bytes:
        """Return the caller's memory at an address, or as much of it as is mapped."""
        with self._memory(os.O_RDONLY) as memory:
            content = os.pread(memory, size, address)
        # A thread that has gone on may have put something else there.
        self.confirm()
        return content

    def read(self, address: int, size: int) -> bytes:
        """Return exactly this much of the caller's memory."""
        if len(content := self.read_some(address, size) if size else b"") < size:
            raise error(errno.EFAULT)
        return content

    def write(self, address: int, content: bytes) -> None:
        """Put a result in the caller's memory."""
        with self._memory(os.O_WRONLY) as memory:
            self.confirm()
            os.pwrite(memory, content, address)

    @contextmanager
    def _memory(self, flags: int) -> Iterator[int]:
        memory = os.open(f"/proc/{self.thread}/mem", flags)
        try:
            yield memory
        except OSError, OverflowError:
            raise error(errno.EFAULT) from None
        finally:
            os.close(memory)


def error(code: int) -> OSError:
    """Return what to raise for a call to fail with an error number."""
    return OSError(code, os.strerror(code))
