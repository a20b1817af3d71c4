"""The client's runtime, as a guest in the test's process."""

import asyncio
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
import threading
from typing import Any
from unittest.mock import AsyncMock, Mock

from homeassistant import core
from homeassistant.core import HomeAssistant
from homeassistant.helpers import frame, restore_state
from homeassistant.helpers.storage import Store
from homeassistant.util import async_ as async_util
from homeassistant.util.hass_dict import HassKey

from sandbox_client.features.storage.storage import NEVER_SAVED
from sandbox_client.runtime.runtime import SandboxRuntime
from sandbox_protocol import Channel
from sandbox_protocol.messages.lifecycle.capabilities_pb2 import Off
from sandbox_protocol.messages.lifecycle.core_pb2 import RunState, Start
from sandbox_protocol.seams import intercept

from . import mocks

_GUEST: ContextVar[GuestRuntime | None] = ContextVar("sandbox_guest", default=None)
_IS_CHILD: HassKey[bool] = HassKey("sandbox_testing.is_child")
# The harness replaces this for each test.
_load_store = Store._async_load


class _CurrentHass(threading.local):
    """Gives `async_get_hass` the instance of whichever side is running."""

    @property
    def hass(self) -> HomeAssistant | None:
        guest = _GUEST.get()
        return guest.hass if guest else vars(self).get("main")

    @hass.setter
    def hass(self, hass: HomeAssistant | None) -> None:
        if _GUEST.get() is None:
            vars(self)["main"] = hass


def prepare() -> None:
    """Make room for two instances of Home Assistant in one thread."""
    core._hass = _CurrentHass()  # type: ignore[assignment]
    intercept(Store, "__init__", _init_store)


def _init_store(
    original: Callable[..., None], store: Store[Any], *args: Any, **kwargs: Any
) -> None:
    """Keep a child's core out of `hass_storage`, where main's has the same keys."""
    original(store, *args, **kwargs)
    # A test may give its code a mock for `hass`.
    data = store.hass.data if isinstance(store.hass.data, dict) else {}
    if dict.get(data, _IS_CHILD) is True and (
        store.key in NEVER_SAVED or store.key == restore_state.STORAGE_KEY
    ):

        async def nothing(*args: Any) -> None:
            return None

        vars(store).update(
            _async_load=partial(_load_store, store)
            if store.key in NEVER_SAVED
            else nothing,
            async_delay_save=lambda *args, **kwargs: None,
            async_save=nothing,
        )


class GuestRuntime(SandboxRuntime):
    """Shares the test's config folder, restore state and run state."""

    owns_process = False

    def __init__(self, group: str, channel: Channel, main: HomeAssistant) -> None:
        """Prepare to serve a channel that has not been started."""
        super().__init__(group, channel)
        self.hass: HomeAssistant | None = None
        self._main = main

    def enter(self) -> None:
        """Mark the current context as this child's."""
        _GUEST.set(self)

    def new_hass(self, config_dir: str) -> HomeAssistant:
        """Return an instance that has the test's config folder."""
        self.hass = hass = super().new_hass(self._main.config.config_dir)
        hass.data[_IS_CHILD] = True
        _accept_mocks(hass)
        return hass

    async def _async_start(self, request: Start) -> Off:
        try:
            # Main too was built before the test had patched anything.
            with mocks.lifted():
                off = await super()._async_start(request)
        finally:
            frame.async_setup(self._main)
        # Tests set the state and fire its events by hand, so the lane passes those on.
        self._channel.on_push(RunState, lambda _: None)
        self.follow_main()
        return off

    def follow_main(self) -> None:
        """Take over what the test has set on its own instance."""
        main, hass = self._main, self.hass
        assert hass
        hass.config.config_dir = main.config.config_dir
        vars(hass.config)["path"] = lambda *parts: main.config.path(*parts)  # noqa: PLW0108
        hass.config.media_dirs = main.config.media_dirs
        hass.data[restore_state.DATA_RESTORE_STATE] = restore_state.async_get(main)
        restore_state.async_get.cache_clear()  # type: ignore[attr-defined]
        if not (main.is_stopping or hass.is_stopping):
            hass.set_state(main.state)
            vars(hass)["is_running"] = main.is_running

    async def _async_stop(self) -> None:
        try:
            await super()._async_stop()
        finally:
            # Home Assistant marks its loop as ending, and main still needs it.
            vars(self._main.loop).pop(
                async_util._SHUTDOWN_RUN_CALLBACK_THREADSAFE, None
            )


def _accept_mocks(hass: HomeAssistant) -> None:
    """Let a mock stand for a job or a coroutine, as the harness does on main."""
    add_job, create_task = hass.async_add_executor_job, hass.async_create_task_internal

    def done(result: Any) -> asyncio.Future[Any]:
        future = hass.loop.create_future()
        future.set_result(result)
        return future

    def async_add_executor_job(target: Callable[..., Any], *args: Any) -> Any:
        inner = target
        while isinstance(inner, partial):
            inner = inner.func
        return (
            done(target(*args)) if isinstance(inner, Mock) else add_job(target, *args)
        )

    def async_create_task_internal(target: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(target, Mock) and not isinstance(target, AsyncMock):
            return done(None)
        return create_task(target, *args, **kwargs)

    vars(hass).update(
        async_add_executor_job=async_add_executor_job,
        async_create_task_internal=async_create_task_internal,
    )
