"""Keeps a group's copies as its grants have them, whether or not it runs."""

import asyncio
from collections.abc import Callable, Collection
from pathlib import Path, PurePath

from homeassistant.core import HomeAssistant
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import issue_registry as ir

from sandbox_protocol.tables.grants import Kind
from sandbox_protocol.text import shown

from ...access.grants.store import DATA_GRANTS
from ...model.const import DOMAIN
from ...model.copy_folder import CopyFolder
from ...util.disk import locked
from ...util.markdown import code
from .mirrors import mirror_of
from .originals import find_originals

# Enough to show a user what is wrong.
_MAX_SHOWN = 20


class CopyKeeper:
    """Updates one group's copies, and tells the user of files that it cannot copy."""

    def __init__(
        self,
        hass: HomeAssistant,
        group: str,
        config_dir: Path,
        members: Callable[[], Collection[str]],
    ) -> None:
        """Start without having looked."""
        self._hass = hass
        self._group = group
        self._members = members
        self._config_dir = config_dir
        self.folder = CopyFolder(self._config_dir, group)
        self._lock = asyncio.Lock()
        self._updates = 0
        self._is_empty = True

    @property
    def granted(self) -> frozenset[str]:
        """Return the values of all in the group, which has one private folder."""
        return self._hass.data[DATA_GRANTS].values(self._members(), Kind.FILES)

    async def async_refresh(self) -> None:
        """Like `async_update`, but at no cost to a group that has no such grant."""
        if not self._is_empty or self.granted:
            await self.async_update()

    async def async_update(self) -> None:
        """Return once the copies are as the originals and the grants are now."""
        # A thread cannot be cancelled, and must not outlast its turn.
        await asyncio.shield(self._hass.async_create_task(self._async_take_turn()))

    async def _async_take_turn(self) -> None:
        before = self._updates
        async with self._lock:
            # Callers that have waited together share one update.
            if self._updates > before + 1:
                return
            values, self._is_empty = self.granted, False
            changes = self.folder.changes
            left = await self._hass.async_add_executor_job(self._update, values)
            mirror = mirror_of(self._hass, self._group)
            if mirror and self.folder.changes != changes:
                await mirror.async_deliver()
            self._updates += 1
            self._is_empty = not (values or left)
            self._show(left)

    def _update(self, values: Collection[str]) -> dict[PurePath, str]:
        try:
            originals = find_originals(self._config_dir, values)
            with locked(self._config_dir):
                return originals.left | self.folder.update(originals.files)
        except (HomeAssistantError, OSError) as err:
            return {PurePath(): str(err)}

    def _show(self, left: dict[PurePath, str]) -> None:
        group = self._group
        if not left:
            ir.async_delete_issue(self._hass, DOMAIN, f"not_copied_{group}")
            return
        lines = [
            f"- {code(f'{shown(path)}: {left[path]}')}"
            for path in sorted(left)[:_MAX_SHOWN]
        ]
        ir.async_create_issue(
            self._hass,
            DOMAIN,
            f"not_copied_{group}",
            is_fixable=False,
            severity=ir.IssueSeverity.WARNING,
            translation_key="not_copied",
            translation_placeholders={
                "group": group,
                "files": "\n".join(
                    [*lines, "- …"] if len(left) > _MAX_SHOWN else lines
                ),
            },
        )
