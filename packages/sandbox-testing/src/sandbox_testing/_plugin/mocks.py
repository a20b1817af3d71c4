"""Notices what a test does to its own process, which would not reach another."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from inspect import getattr_static
from pathlib import Path
import sys
from types import ModuleType
from typing import Any
from unittest import mock
from weakref import WeakSet

import pytest

from sandbox_protocol.seams import intercept

from . import layout

MOCKS = "mocks"
FROZEN_TIME = "frozen time"

_HARNESS = "pytest_homeassistant_custom_component"
# The harness's patches and pytest's are left alone, but for these.
_MOCKING_FIXTURES = frozenset({"aioclient_mock", "hass_storage", "monkeypatch"})
_BASIC = ("builtins", "homeassistant.", "os", "pathlib", "posixpath", "shutil")

_theirs: WeakSet[object] = WeakSet()
# In the order in which they were started.
_active: list[Any] = []
_harness = [f"{_HARNESS}."]
listeners: list[Callable[[str], None]] = []
"""Each hears of a test beginning to depend on mocks or frozen time."""


def watch(checkout: Path) -> None:
    """Follow every patch."""
    if layout.is_like_core(checkout):
        _harness.extend(("tests.common", "tests.conftest", "tests.patch_"))
    intercept(mock._patch, "__init__", _make_patch)
    intercept(mock._patch, "__enter__", _enter_patch)
    intercept(mock._patch, "__exit__", _exit_patch)


def watch_time() -> None:
    """Follow every change to the clock."""
    if freezegun := sys.modules.get("freezegun.api"):
        intercept(freezegun._freeze_time, "start", _move_time)
    for helpers in layout.harness_helpers():
        intercept(helpers, "_async_fire_time_changed", _move_time)


@contextmanager
def lifted() -> Iterator[None]:
    """Take the test's patches off Home Assistant and Python's own for a while."""
    patches = [each for each in _active if each.is_local and _is_basic(each.target)]
    mocks = []
    for patch in reversed(patches):
        mocks.append(vars(patch.target)[patch.attribute])
        setattr(patch.target, patch.attribute, patch.temp_original)
    try:
        yield
    finally:
        for patch in patches:
            replacement = mocks.pop()
            if patch in _active:
                setattr(patch.target, patch.attribute, replacement)


def of_class(target: object, cls: type, name: str) -> Any:
    """Return the method that an object has from a class now, be it a mock."""
    found = getattr_static(cls, name)
    return found.__get__(target, cls) if hasattr(type(found), "__get__") else found


def _is_basic(target: object) -> bool:
    if isinstance(target, ModuleType):
        return target.__name__.startswith(_BASIC)
    return isinstance(target, type) and target.__module__.startswith(_BASIC)


def in_use(item: pytest.Item) -> str | None:
    """Return what a test depends on at this moment, if anything."""
    freezegun = sys.modules.get("freezegun.api")
    if freezegun and freezegun.freeze_factories:
        return FROZEN_TIME
    info = getattr(item, "_fixtureinfo", None)
    wanted = {*info.argnames} if info else set()
    for definitions in info.name2fixturedefs.values() if info else ():
        if not _is_harness(definitions[-1].func.__module__):
            wanted.update(definitions[-1].argnames)
    return MOCKS if _active or wanted & _MOCKING_FIXTURES else None


def _is_harness(module: str) -> bool:
    return module.startswith((*_harness, "_pytest.", "pytest_"))


def _make_patch(
    original: Callable[..., None], patch: object, *args: Any, **kwargs: Any
) -> None:
    original(patch, *args, **kwargs)
    frame = sys._getframe(2)
    while frame.f_back and frame.f_globals.get("__name__") == mock.__name__:
        frame = frame.f_back
    module = str(frame.f_globals.get("__name__"))
    if module.startswith("pytest_mock") or not _is_harness(module):
        _theirs.add(patch)


def _enter_patch(original: Callable[..., Any], patch: object) -> Any:
    if patch in _theirs:
        _tell(MOCKS)
    result = original(patch)
    if patch in _theirs:
        _active.append(patch)
    return result


def _exit_patch(original: Callable[..., Any], patch: object, *args: Any) -> Any:
    if patch in _active:
        _active.remove(patch)
    return original(patch, *args)


def _move_time(original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    _tell(FROZEN_TIME)
    return original(*args, **kwargs)


def _tell(what: str) -> None:
    for listener in listeners:
        listener(what)
