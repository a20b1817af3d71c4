"""Overlaps the waits of coroutines that must otherwise run one after another.

`Lookahead` does so within a task, and `Turn` between tasks.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Coroutine, Generator, Iterable
from contextlib import suppress
from typing import Any

type _Step = Coroutine[Any, Any, None]


class _Begun:
    """A coroutine that has run up to its first wait. Awaiting this runs the rest."""

    def __init__(self, step: _Step) -> None:
        self._step: _Step | None = step
        self._error: Exception | None = None
        self._awaited: Any = None
        try:
            self._go_on(None)
        except Exception as err:  # noqa: BLE001
            self._error = err

    @property
    def is_over(self) -> bool:
        return self._step is None

    def _go_on(self, error: BaseException | None) -> None:
        step, self._step = self._step, None
        assert step
        with suppress(StopIteration):
            self._awaited = step.throw(error) if error else step.send(None)
            self._step = step
            if self._awaited is not None:
                # Whoever takes a future from a coroutine clears this, as a task does.
                self._awaited._asyncio_future_blocking = False

    def __await__(self) -> Generator[Any]:
        if self._error:
            raise self._error
        while self._step:
            error = None
            try:
                if self._awaited is None:
                    yield
                elif not self._awaited.done():
                    yield from self._awaited.__await__()
            except BaseException as err:  # noqa: BLE001
                error = err
            self._go_on(error)

    def cancel(self) -> None:
        with suppress(Exception, asyncio.CancelledError):
            if self._step:
                self._go_on(asyncio.CancelledError())
        if self._step:
            self._step.close()


class Lookahead[T]:
    """Begins the next items' coroutines early, and finishes each in its turn.

    All of it runs in the caller's task, with no turn of the loop between items.
    """

    def __init__(
        self,
        items: Iterable[T],
        begin: Callable[[T], _Step],
        may_be_passed: Callable[[T], bool],
        reach: int,
        on_batch: Callable[[], None] = lambda: None,
    ) -> None:
        """Begin up to `reach` items, but none after one that may not be passed.

        `on_batch` is called when some have begun, and before any of them is finished.
        """
        self._items = deque(items)
        self._begin = begin
        self._may_be_passed = may_be_passed
        self._reach = reach
        self._on_batch = on_batch
        self._begun: deque[_Begun] = deque()
        self._is_held = False

    async def async_next(self) -> None:
        """Finish the next item, and raise what its coroutine did."""
        begun = self._begun
        self._is_held = self._is_held and bool(begun)
        # By halves, so that what the coroutines send goes in batches.
        if self._items and len(begun) <= self._reach // 2:
            while self._items and len(begun) < self._reach and not self._is_held:
                item = self._items.popleft()
                begun.append(step := _Begun(self._begin(item)))
                self._is_held = not (step.is_over or self._may_be_passed(item))
            self._on_batch()
        await begun.popleft()

    def close(self) -> None:
        """Cancel what has begun and not had its turn."""
        while self._begun:
            self._begun.popleft().cancel()


class Turn:
    """A place in a queue of jobs whose waits must not let a later job pass.

    Only the waits between `hold` and `release` count. At any other, a later job goes
    on, so a job may wait for one that is behind it.
    """

    def __init__(self, ahead: Turn | None) -> None:
        """Get behind the last turn of a queue."""
        while ahead and ahead._is_over:
            ahead = ahead._ahead
        self._ahead: Turn | None = ahead
        self._holders: set[object] = set()
        self._waiters: list[asyncio.Future[None]] = []
        self._is_over: bool = False

    def hold(self) -> None:
        """Keep later jobs back until this task calls `release`."""
        self._holders.add(asyncio.current_task())

    def release(self) -> None:
        """Let later jobs go on, unless this one holds again before it next waits."""
        self._holders.discard(asyncio.current_task())
        self._wake()

    async def async_wait(self) -> None:
        """Wait until no earlier job holds."""
        while earlier := self._nearest_holder():
            earlier._waiters.append(woken := asyncio.Future[None]())
            await woken

    def close(self) -> None:
        """Leave the queue."""
        self._is_over = True
        self._holders.clear()
        self._wake()

    def _nearest_holder(self) -> Turn | None:
        turn = self
        while ahead := turn._ahead:
            if ahead._holders:
                return ahead
            if ahead._is_over:
                turn._ahead = ahead._ahead
            else:
                turn = ahead
        return None

    def _wake(self) -> None:
        for woken in self._waiters:
            if not woken.done():
                woken.set_result(None)
        self._waiters.clear()
