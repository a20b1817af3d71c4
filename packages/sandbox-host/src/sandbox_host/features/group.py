"""What features know of the group that their process runs."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from homeassistant.config_entries import (
    DISCOVERY_SOURCES,
    SOURCE_REAUTH,
    ConfigFlowContext,
)
from homeassistant.core import callback
from homeassistant.loader import Integration

from ..access.network.gate import NetworkGate
from ..model.folders import GroupFolders
from ..model.limits import MAX_FLOWS
from ..model.settings import GroupSettings, Settings
from ..placement.placer import Placer
from .storage.copies import CopyKeeper

type _Discovery = tuple[str, ConfigFlowContext, Any]


@dataclass(slots=True)
class Backlog:
    """What one process of a group leaves for the next to take up."""

    is_due: bool = False
    """Whether integrations have yet to be set up again."""
    needing_reauth: set[str] = field(default_factory=set)
    discoveries: dict[object, _Discovery] = field(default_factory=dict)

    @callback
    def async_note_flow(self, domain: str, context: dict[str, Any], data: Any) -> None:
        """Remember a lost config flow, if it is one that no user would start again."""
        source = context.get("source")
        if source == SOURCE_REAUTH:
            self.needing_reauth.add(context["entry_id"])
        elif source in DISCOVERY_SOURCES and data is not None:
            kept: Any = {
                key: context[key]
                for key in context.keys() & {"source", "discovery_key"}
            }
            # A device may be found again and again while no process runs.
            key = repr(kept) if "discovery_key" in kept else object()
            if len(self.discoveries) < MAX_FLOWS:
                self.discoveries[domain, key] = (domain, kept, data)


@dataclass(frozen=True, slots=True)
class Elsewhere:
    """A group's places on another machine. Main must never open one of them."""

    folders: GroupFolders
    """The same places on main."""
    root: Path
    """The client's own folder, which has the layout of a config folder."""
    requirements: Path
    address: str
    """The client's, as main sees it."""

    def there(self, path: Path) -> Path:
        """Return where a path in main's config folder is. Any other is the same."""
        config = self.folders.config
        if path == self.folders.requirements:
            return self.requirements
        is_inside = path.is_relative_to(config)
        return self.root / path.relative_to(config) if is_inside else path


@dataclass(frozen=True, slots=True)
class Group:
    """A group, for as long as one of its processes runs."""

    name: str
    all_settings: Settings
    placer: Placer
    folders: GroupFolders
    copies: CopyKeeper
    network: NetworkGate
    backlog: Backlog
    set_up_again: Callable[[], None]
    """Tries again, in the running process, all that has failed to set up."""
    restart: Callable[[], None]
    """Has the process replaced soon, which sets everything up anew."""
    async_install: Callable[[Integration, list[str]], Awaitable[None]]
    """Installs some of an integration's requirements into the group's folder."""
    elsewhere: Elsewhere | None = None
    """Where the process is, unless it is on this machine."""

    def there(self, path: Path) -> Path:
        """Return what the process calls one of the group's paths on main."""
        return self.elsewhere.there(path) if self.elsewhere else path

    @property
    def settings(self) -> GroupSettings:
        """Return the group's own settings."""
        return self.all_settings.of(self.name)
