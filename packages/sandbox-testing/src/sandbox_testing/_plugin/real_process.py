"""The lane in which the child is a real, confined process."""

from contextlib import suppress
from pathlib import Path
import shutil
from typing import Any

from homeassistant.config_entries import ConfigEntry
from homeassistant.helpers.restore_state import DATA_RESTORE_STATE
from homeassistant.loader import PACKAGE_CUSTOM_COMPONENTS
import pytest

from sandbox_host.features.entities.proxy import ProxyIndex
from sandbox_host.features.hosted import HostedIntegration
from sandbox_host.model.const import PRIVATE_FOLDER, STORES_FOLDER
from sandbox_host.model.errors import SandboxUnavailableError
from sandbox_host.session.bridge import SandboxBridge
from sandbox_host.supervision.processes.external_process import Process
from sandbox_host.supervision.supervisor import Supervisor
from sandbox_protocol.folders.tidying import remove_tree
from sandbox_protocol.messages.configuration.configuration_pb2 import AwaitPlatforms

from . import mocks
from .lane import Lane, lane_of
from .lending import Lender
from .tally import SKIP_PREFIX

_OBJECTS = "the integration's objects"


class SubprocessLane(Lane):
    """Skips a test as soon as it depends on something in its own process."""

    def __init__(self, *args: Any) -> None:
        """Join the test's Home Assistant."""
        super().__init__(*args)
        self._lender = _Refuser(self)
        self._restore_state = self.hass.data.get(DATA_RESTORE_STATE)
        mocks.listeners.append(self.skip)

    def supervisor_class(self) -> type[Supervisor]:
        """Return the real supervisor, with a check before it."""
        return _CheckingSupervisor

    def require_no_mocks(self, group: str) -> None:
        """Keep the integration from running without the mocks of its test."""
        what = mocks.in_use(self.item)
        if self.hass.data.get(DATA_RESTORE_STATE) is not self._restore_state:
            what = what or mocks.MOCKS
        if what and not self.is_ending:
            self.skip_reason = self.skip_reason or SKIP_PREFIX + what
            raise SandboxUnavailableError(group, f"the test depends on {what}")

    def skip(self, what: str) -> None:
        """End a test whose child is running."""
        if self.bridge and not self.is_ending:
            self.skip_reason = self.skip_reason or SKIP_PREFIX + what
            pytest.skip(self.skip_reason)

    async def async_settle(self, wait_background_tasks: bool) -> None:
        """Wait for both sides in turn, until main has nothing more to send."""
        assert self.bridge
        assert self.catch_up
        with suppress(SandboxUnavailableError):
            while not self.hass.is_stopping:
                self.catch_up.run()
                before = self.catch_up.sent
                await self.bridge.call(AwaitPlatforms())
                await self._async_await_main(wait_background_tasks)
                if self.catch_up.sent == before + 1:
                    return

    def close(self) -> None:
        """Leave nothing that the child stored to the next test."""
        mocks.listeners.remove(self.skip)
        self._lender.close()
        for name in (PRIVATE_FOLDER, STORES_FOLDER):
            remove_tree(self.placer.config_dir / name)


class _Refuser(Lender):
    """Has nothing to lend, and skips the test that asks."""

    _lane: SubprocessLane

    def runtime_data(self, entry: ConfigEntry) -> Any:
        if entry.domain in self._lane.domains:
            self._lane.skip(_OBJECTS)
        return super().runtime_data(entry)

    def data(self, key: Any, caller: Any) -> Any:
        if self.is_for_test(caller) and str(key).startswith(tuple(self._lane.domains)):
            self._lane.skip(_OBJECTS)
        return super().data(key, caller)

    def entity(self, entity: Any) -> Any:
        if self._lane.bridge and self._lane.bridge.feature(ProxyIndex).named(
            entity and entity.entity_id
        ):
            self._lane.skip(_OBJECTS)
        return entity

    def flow(self, flow: Any) -> Any:
        if type(flow).__module__.startswith("sandbox_host."):
            self._lane.skip(_OBJECTS)
        return flow

    def forward(self, name: str, entry: ConfigEntry, *args: Any, **kwargs: Any) -> Any:
        self._lane.skip(_OBJECTS)

    def ticket_for(self, data: Any) -> Any:
        self._lane.skip_reason = SKIP_PREFIX + _OBJECTS
        pytest.skip(self._lane.skip_reason)


class _CheckingSupervisor(Supervisor):
    @property
    def _lane(self) -> SubprocessLane:
        lane = lane_of(self.hass)
        assert isinstance(lane, SubprocessLane)
        return lane

    async def async_bridge(self, integration: HostedIntegration) -> SandboxBridge:
        self._lane.require_no_mocks(self.group)
        return await super().async_bridge(integration)

    async def _async_new_process(self) -> Process:
        await self.hass.async_add_executor_job(self._copy_config)
        return await super()._async_new_process()

    def _copy_config(self) -> None:
        """Start the private folder as a copy of the test's config folder."""
        source = Path(self.hass.config.config_dir)
        if source.is_dir() and not self.folders.private.exists():
            left_out = shutil.ignore_patterns(PACKAGE_CUSTOM_COMPONENTS, "__pycache__")
            shutil.copytree(
                source,
                self.folders.private,
                ignore=left_out,
                ignore_dangling_symlinks=True,
            )

    async def _async_on_ready(self, bridge: SandboxBridge) -> None:
        self._lane.on_ready(bridge)
        await super()._async_on_ready(bridge)
