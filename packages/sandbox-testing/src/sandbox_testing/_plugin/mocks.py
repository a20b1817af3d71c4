"""Notices what a test does to its own process, which would not reach another."""

from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
import sys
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

_theirs: WeakSet[object] = WeakSet()
_active: WeakSet[object] = WeakSet()
_harness = [f"{_HARNESS}."]
listeners: list[Callable[[str], None]] = []
"""Each hears of a test beginning to depend on mocks or frozen time."""


def watch(checkout: Path) -> None:
    """Follow every patch, and every change to the clock."""
    common = f"{_HARNESS}.common"
    if layout.is_like_core(checkout):
        _harness.extend(("tests.common", "tests.conftest", "tests.patch_"))
        common = "tests.common"
    intercept(mock._patch, "__init__", _make_patch)
    intercept(mock._patch, "__enter__", _enter_patch)
    intercept(mock._patch, "__exit__", _exit_patch)
    with suppress(ImportError):
        intercept(import_module("freezegun.api")._freeze_time, "start", _move_time)
        intercept(import_module(common), "_async_fire_time_changed", _move_time)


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
        _active.add(patch)
    return result


def _exit_patch(original: Callable[..., Any], patch: object, *args: Any) -> Any:
    _active.discard(patch)
    return original(patch, *args)


def _move_time(original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    _tell(FROZEN_TIME)
    return original(*args, **kwargs)


def _tell(what: str) -> None:
    for listener in listeners:
        listener(what)
