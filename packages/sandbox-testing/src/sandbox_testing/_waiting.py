"""Wait for something that another process will bring about."""

import asyncio
from collections.abc import Awaitable, Callable
import inspect
import time
from typing import overload

# On a busy machine a home can take many seconds over what is otherwise instant.
DEFAULT_TIMEOUT = 30.0
_POLL_INTERVAL = 0.05


@overload
async def eventually[T](
    predicate: Callable[[], Awaitable[T | None]], timeout: float = ...
) -> T: ...
@overload
async def eventually[T](
    predicate: Callable[[], T | None], timeout: float = ...
) -> T: ...
async def eventually(
    predicate: Callable[[], object], timeout: float = DEFAULT_TIMEOUT
) -> object:
    """Call `predicate`, sync or async, until its result is true, and return that.

    Raises AssertionError after `timeout` seconds. The predicate's own errors
    pass through.
    """
    deadline = time.monotonic() + timeout
    while True:
        result = predicate()
        if inspect.isawaitable(result):
            result = await result
        if result:
            return result
        if time.monotonic() >= deadline:
            name = getattr(predicate, "__qualname__", predicate)
            raise AssertionError(f"{name} still gave {result!r} after {timeout:g} s")
        await asyncio.sleep(_POLL_INTERVAL)


async def first_match[T](
    fetch: Callable[[], Awaitable[list[T]]],
    matches: Callable[[T], bool],
    wanted: str,
    timeout: float,
) -> T:
    """Wait until `fetch` lists an item that matches, or fail with what it did list."""
    items: list[T] = []

    async def matching() -> list[T]:
        items[:] = await fetch()
        return [item for item in items if matches(item)]

    try:
        found: list[T] = await eventually(matching, timeout)
    except AssertionError:
        raise AssertionError(
            f"Waited {timeout:g} s for {wanted}, and last saw {items}"
        ) from None
    return found[0]
