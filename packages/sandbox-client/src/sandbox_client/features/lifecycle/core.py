"""Follows main's core configuration and run state."""

import os
from pathlib import Path
import socket
from zoneinfo import ZoneInfo

from homeassistant.components.http import ApiConfig
from homeassistant.const import (
    EVENT_CORE_CONFIG_UPDATE,
    EVENT_HOMEASSISTANT_START,
    EVENT_HOMEASSISTANT_STARTED,
)
from homeassistant.core import Context, CoreState
from homeassistant.core_config import DATA_CUSTOMIZE, Config
from homeassistant.helpers.entity_values import EntityValues
from homeassistant.util import dt as dt_util
from homeassistant.util.unit_system import get_unit_system

from sandbox_protocol.messages.lifecycle import core_pb2 as pb
from sandbox_protocol.tables.fields import CORE_CONFIG

from ...ha.components.loaded import HAS_SUPERVISOR
from ..base import Feature


def context_from(message: pb.Context) -> Context:
    """Return the context that main handed down."""
    return Context(message.user_id or None, message.parent_id or None, message.id)


def context_to(context: Context) -> pb.Context:
    """Return a context for main, which believes no more of it than it knows."""
    return pb.Context(
        id=str(context.id),
        user_id=str(context.user_id or ""),
        parent_id=str(context.parent_id or ""),
    )


def _has_network() -> bool:
    try:
        socket.socket().close()
    except PermissionError:
        return False
    return True


class CoreFollower(Feature):
    """Keeps `hass.config` and `hass.state` as main's are."""

    def register(self) -> None:
        """Handle main's changes."""
        self.channel.on_push(pb.CoreConfig, self._on_config)
        self.channel.on_push(pb.RunState, self._on_run_state)
        off = self.context.off
        if self.context.owns_process and not (_has_network() or "offline" in off):
            with off.failing_alone("offline"):
                from ...ha.components.offline import go_offline  # noqa: PLC0415

                go_offline()
        # Main applies `customize:`. Without this, each write would raise and catch.
        self.hass.data[DATA_CUSTOMIZE] = EntityValues()
        config = self.hass.config
        if self.context.start.granted_paths:
            vars(config)["path"] = self._path
        vars(config)["is_allowed_path"] = self._is_allowed_path
        config.media_dirs = {"local": config.path("media")}
        if self.context.start.HasField("config"):
            self._on_config(self.context.start.config)

    def _path(self, *parts: str) -> str:
        """Return a path in the private folder, or main's own if it is granted."""
        wanted = os.path.join("", *parts)  # noqa: PTH118
        for name, place in self.context.start.granted_paths.items():
            if f"{wanted}/".startswith(f"{name}/"):
                return place + wanted.removeprefix(name)
        return os.path.join(self.hass.config.config_dir, *parts)  # noqa: PTH118

    def _is_allowed_path(self, path: str) -> bool:
        """Allow a listed folder that namespaces hide, which would pass for a file."""
        config = self.hass.config
        return Config.is_allowed_path(config, path) or any(
            Path(path) == Path(each) for each in config.allowlist_external_dirs
        )

    def _on_config(self, message: pb.CoreConfig) -> None:
        values = self.values.decode(message.values)
        config = self.hass.config
        for name in CORE_CONFIG:
            setattr(config, name, values[name])
        config.allowlist_external_dirs = {
            *values["allowlist_external_dirs"],
            config.path("www"),
            config.path("media"),
        }
        self.hass.data[HAS_SUPERVISOR] = values["has_supervisor"]
        config.units = get_unit_system(values["unit_system"])
        config.api = ApiConfig(*values["api"]) if values["api"] else None
        # Reading the zone here, and not in the executor, keeps pushes in order.
        config.time_zone = values["time_zone"]
        dt_util.set_default_time_zone(ZoneInfo(config.time_zone))
        if message.event_data:
            data = self.values.decode(message.event_data)
            self.hass.bus.async_fire(EVENT_CORE_CONFIG_UPDATE, data)

    def _on_run_state(self, message: pb.RunState) -> None:
        hass = self.hass
        if hass.state is CoreState.not_running:
            hass.set_state(CoreState.starting)
            hass.bus.async_fire(EVENT_HOMEASSISTANT_START)
        if message.started and hass.state is CoreState.starting:
            hass.set_state(CoreState.running)
            hass.bus.async_fire(EVENT_HOMEASSISTANT_STARTED)
