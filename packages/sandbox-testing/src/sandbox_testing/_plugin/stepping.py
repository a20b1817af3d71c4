"""Tells of each line that a test's own code is about to run.

Without a sandbox, a state is in Home Assistant as soon as an entity has written it.
Tests count on that, and look in their next line.
"""

from collections.abc import Callable, Iterable
from functools import partial
import sys
from types import CodeType, FrameType

import pytest

from .layout import is_like_core

# The two ids that Python reserves for no debugger, profiler or coverage tool.
_FREE_TOOL_IDS = (3, 4)
# What these call of a test's is a mock or a listener, in the midst of their work.
_CALLERS = ("custom_components.", "homeassistant.", "sandbox_")
_LOOP = "asyncio.events"

listeners: list[Callable[[], None]] = []


def watch(config: pytest.Config, items: Iterable[pytest.Item]) -> None:
    """Follow the code in the folders of these tests, and in those around them."""
    folders = {
        str(folder)
        for path in {item.path for item in items}
        for folder in path.parents
        if folder.is_relative_to(config.rootpath)
    }
    if is_like_core(config.rootpath):
        # That is the harness, whose clock every reading of the time goes through.
        folders.discard(str(config.rootpath / "tests"))
    monitoring, events = sys.monitoring, sys.monitoring.events
    tool = next(each for each in _FREE_TOOL_IDS if monitoring.get_tool(each) is None)

    def on_start(code: CodeType, _offset: int) -> object:
        # Not through `Path` or `os.path`, which tests mock.
        if code.co_filename.rpartition("/")[0] in folders:
            monitoring.set_local_events(tool, code, events.LINE)
        return monitoring.DISABLE

    monitoring.use_tool_id(tool, __name__)
    monitoring.register_callback(tool, events.PY_START, on_start)
    monitoring.register_callback(tool, events.LINE, _on_line)
    monitoring.set_events(tool, events.PY_START)
    config.add_cleanup(partial(monitoring.free_tool_id, tool))


def _on_line(_code: CodeType, _line: int) -> None:
    if listeners and is_driving(sys._getframe(1)):
        for listener in listeners:
            # So that coverage and debuggers see the integration's code in there.
            sys.call_tracing(listener, ())


def is_driving(frame: FrameType | None) -> bool:
    """Return whether the loop runs this frame, with only the test's code between."""
    while frame:
        module = frame.f_globals.get("__name__") or ""
        if module == _LOOP:
            return True
        if module.startswith(_CALLERS):
            return False
        frame = frame.f_back
    return False
