"""The feed of all integrations, with what each sandbox uses."""

from typing import Any

from ...model.limits import PANEL_SECONDS
from ...supervision.remote.machines import DATA_MACHINES
from ..machines.description import for_the_panel
from ..usage_history import DATA_HISTORY
from .feed import Feed
from .listing import async_rows_in_use
from .notices import Notices


class OverviewFeed(Feed):
    """Serves `sandbox/subscribe`."""

    async def async_facts(self) -> dict[str, Any]:
        """Look at the integrations, the machines, and the whole home's issues."""
        notices = Notices(self.hass)
        rows = await async_rows_in_use(self.hass, notices)
        machines = {
            each.group: for_the_panel(each)
            | {"needs_repair": notices.has_any_about(each.group)}
            for each in self.hass.data[DATA_MACHINES]
        }
        return (
            self.changed_rows("integrations", rows)
            | self.changed_rows("machines", machines)
            | self.changed(repairs=notices.repairs_of_home())
        )

    async def async_figures(self) -> dict[str, Any]:
        """Measure, unless that has just been done for another."""
        history = self.hass.data[DATA_HISTORY]
        readings = await history.async_measure(PANEL_SECONDS)
        news = self.changed_rows("usage", {k: v.rounded for k, v in readings.items()})
        points = {
            group: [point for _, point in unread]
            for group, ring in history.points.items()
            if (unread := self.unread(ring))
        }
        return news | {"history": points} if points else news
