"""Lets what uses a private folder on main wait until a remote group's is current."""

import asyncio
from typing import Final, Protocol

from homeassistant.core import HomeAssistant
from homeassistant.util.hass_dict import HassKey


class Mirror(Protocol):
    """Main's copy of the folder of a process that runs on another machine."""

    @property
    def is_connected(self) -> bool:
        """Return whether the client can be reached."""

    async def async_fetch(self, folder: str) -> None:
        """Bring a folder within the copy up to date, or give up soon."""

    async def async_deliver(self) -> None:
        """Give the client what main has just changed, or give up soon."""

    async def async_fetch_for_backup(self) -> None:
        """Bring the whole copy up to date, or give up in time."""


DATA_MIRRORS: Final[HassKey[dict[str, Mirror]]] = HassKey("sandbox.mirrors")
"""By group, for as long as its process runs."""


def mirror_of(hass: HomeAssistant, group: str) -> Mirror | None:
    """Return a group's copy, if a process on another machine is changing the folder."""
    return hass.data.get(DATA_MIRRORS, {}).get(group)


def connected_groups(hass: HomeAssistant) -> set[str]:
    """Return the groups whose copies can be brought up to date. Any thread may ask."""
    mirrors = hass.data.get(DATA_MIRRORS, {}).copy()
    return {group for group, each in mirrors.items() if each.is_connected}


async def async_fetch_all_for_backup(hass: HomeAssistant) -> None:
    """Bring every copy up to date. A client that is away leaves its last one."""
    mirrors = hass.data.get(DATA_MIRRORS, {}).values()
    await asyncio.gather(*(each.async_fetch_for_backup() for each in mirrors))
