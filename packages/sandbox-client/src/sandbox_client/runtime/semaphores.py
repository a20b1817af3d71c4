"""Semaphores for `multiprocessing` where there is no `/dev/shm`, as under Landlock.

The C library keeps its own there, whatever `TMPDIR` says. These have no name at all.
"""

from multiprocessing import reduction
import os
import re
import select
from threading import get_ident
from time import monotonic
from typing import Any, Self

_RECURSIVE_MUTEX = 0
_COUNT = re.compile(rb"eventfd-count:\s*([0-9a-f]+)")


class _Counter:
    """An event descriptor, which a new process inherits with the object."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor

    def __del__(self, close: Any = os.close) -> None:
        close(self.descriptor)

    def __reduce__(self) -> tuple[Any, ...]:
        return _inherit, (reduction.DupFd(self.descriptor),)


def _inherit(passed: Any) -> _Counter:
    os.set_inheritable(descriptor := passed.detach(), False)
    return _Counter(descriptor)


class SemLock:
    """Takes the place of `_multiprocessing.SemLock`, and has its members."""

    SEM_VALUE_MAX = 2**31 - 1
    name = None

    def __init__(self, kind: int, value: int, maxvalue: int, *_: object) -> None:
        """Make a semaphore that can be acquired `value` times."""
        if value < 0:
            raise ValueError("A semaphore's value must not be negative")
        flags = os.EFD_CLOEXEC | os.EFD_NONBLOCK | os.EFD_SEMAPHORE
        self._adopt(_Counter(os.eventfd(value, flags)), kind, maxvalue)

    @classmethod
    def _rebuild(cls, handle: _Counter, kind: int, maxvalue: int, _: None) -> Self:
        self = cls.__new__(cls)
        self._adopt(handle, kind, maxvalue)
        return self

    def _adopt(self, handle: _Counter, kind: int, maxvalue: int) -> None:
        self.handle, self.kind, self.maxvalue = handle, kind, maxvalue
        self._held = self._holder = 0

    def acquire(self, block: bool = True, timeout: float | None = None) -> bool:
        """Take one, and return whether that could be done in time."""
        if self.kind == _RECURSIVE_MUTEX and self._is_mine():
            self._held += 1
            return True
        deadline = None if timeout is None else monotonic() + timeout
        while True:
            try:
                os.eventfd_read(self.handle.descriptor)
            except BlockingIOError:
                left = None if deadline is None else deadline - monotonic()
                if not block or (left is not None and left <= 0):
                    return False
                waiting = select.poll()
                waiting.register(self.handle.descriptor, select.POLLIN)
                waiting.poll(None if left is None else left * 1000)
            else:
                self._held += 1
                self._holder = get_ident()
                return True

    def release(self) -> None:
        """Give one back."""
        if self.kind != _RECURSIVE_MUTEX:
            if self._get_value() >= self.maxvalue:
                raise ValueError("semaphore or lock released too many times")
        elif not self._is_mine():
            raise AssertionError("the lock is not held by this thread")
        elif self._held > 1:
            self._held -= 1
            return
        self._held -= 1
        os.eventfd_write(self.handle.descriptor, 1)

    __enter__ = acquire

    def __exit__(self, *_: object) -> None:
        self.release()

    def _count(self) -> int:
        return self._held

    def _is_mine(self) -> bool:
        return self._held > 0 and self._holder == get_ident()

    def _get_value(self) -> int:
        info = os.open(f"/proc/self/fdinfo/{self.handle.descriptor}", os.O_RDONLY)
        try:
            return int(_COUNT.findall(os.read(info, 1024))[0], 16)
        finally:
            os.close(info)

    def _is_zero(self) -> bool:
        return not self._get_value()

    def _after_fork(self) -> None:
        self._held = 0
