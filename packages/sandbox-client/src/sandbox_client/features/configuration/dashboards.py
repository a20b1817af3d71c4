"""The home's dashboards, which an integration can read and cannot change."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, NoReturn

from homeassistant.exceptions import HomeAssistantError

from sandbox_protocol.messages.configuration import dashboards_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.grants import Facility, Kind

from ...ha.components.tables import LOVELACE
from ..base import Feature
from ..lifecycle.grants import GrantAsker
from ..reporting.gaps import GapReporter, serving

_NOT_FOUND = "homeassistant.components.lovelace.const:ConfigNotFound"


class DashboardReader(Feature):
    """Holds main's list."""

    gaps = needs(GapReporter)
    grants = needs(GrantAsker)

    def register(self) -> None:
        """Start with none."""
        self._dashboards: dict[str | None, Dashboard] | None = None
        self.channel.on_push(pb.Dashboards, self._on_dashboards)

    def _on_dashboards(self, message: pb.Dashboards) -> None:
        if not message.is_granted:
            self._dashboards = None
            return
        self._dashboards = {}
        for each in message.dashboards:
            key = each.key if each.HasField("key") else None
            config = self.values.decode(each.config)
            self._dashboards[key] = Dashboard(self, key, each.mode, config)
        # Its platform files, such as that for Cast, now work here.
        self.hass.config.components.add(LOVELACE)

    def listed(self) -> dict[str | None, Dashboard]:
        """Return the dashboards by their path, or else ask for them."""
        if self._dashboards is None:
            who, is_search = self.gaps.beneficiary(), not serving.get()
            self.grants.ask(who, Kind.USE, Facility.DASHBOARDS, is_search=is_search)
        return dict(self._dashboards or {})


@dataclass(frozen=True, slots=True)
class Dashboard:
    """Has the members of a `LovelaceConfig`."""

    _reader: DashboardReader
    _key: str | None
    mode: str
    config: dict[str, Any] | None

    @property
    def url_path(self) -> str | None:
        """Return the path of its panel."""
        return self.config["url_path"] if self.config else None

    async def async_get_info(self) -> Any:
        """Return its mode, and how many views it has."""
        request = pb.ReadDashboard(key=self._key, is_info=True)
        return await self._reader.async_ask(request)

    async def async_load(self, force: bool) -> Any:
        """Return its views and cards."""
        request = pb.ReadDashboard(key=self._key, force=bool(force))
        if (content := await self._reader.async_ask(request)) is None:
            raise resolve_name(_NOT_FOUND)
        return content

    async def async_save(self, config: object) -> NoReturn:
        """Refuse, since a card can do all that the user who opens it can."""
        await self.async_delete()

    async def async_delete(self) -> NoReturn:
        """Refuse."""
        gaps = self._reader.gaps
        gaps.report("changing the settings of", LOVELACE, gaps.beneficiary())
        raise HomeAssistantError("A sandbox cannot change a dashboard")
