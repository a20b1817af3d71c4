"""`scripts/test --linger`: finds the tests that pass only because they look early.

Sandbox shows some issues and notifications a second or two after their cause. A test
that expects none of them passes on a quick machine, and fails now and then on others.
"""

import asyncio
import inspect
from traceback import walk_stack

import pytest

from sandbox_testing import Home, eventually

_LISTS = ("persistent_notification/get", "repairs/list_issues", "sandbox/grants")
_SECONDS = 2


@pytest.fixture(autouse=True)
def linger(monkeypatch):
    """Wait before each look at those lists, unless the test is polling."""
    send = Home.ws

    async def ws(home, command, /, **fields):
        callers = {frame.f_code for frame, _ in walk_stack(inspect.currentframe())}
        if home.sandboxed and command in _LISTS and eventually.__code__ not in callers:
            await asyncio.sleep(_SECONDS)
        return await send(home, command, **fields)

    monkeypatch.setattr(Home, "ws", ws)
