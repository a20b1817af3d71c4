"""Keeps granted config files current, and grants or offers those that a child needs."""

import asyncio
from collections.abc import Collection, Iterable
from contextlib import suppress
import glob
import os
from pathlib import Path, PurePath
from time import monotonic

from sandbox_protocol.messages.storage.files_pb2 import HasCopies, LacksPath
from sandbox_protocol.tables.grants import USERS_FOLDERS, Kind

from ...access.grants.kinds import Grant
from ...access.grants.paths import file_named, files_named, selects
from ...access.grants.picks import Pick
from ...access.grants.store import DATA_GRANTS
from ...model.errors import GrantError
from ...model.limits import (
    COPY_CHECK_SECONDS,
    COPY_CHECK_SHARE,
    MAX_ASKS,
    MAX_NAME_CHARS,
)
from ...placement.equipment import Extra
from ..base import Feature
from .lacking import why_withheld, worth_asking

_READING = "reading"
_ALLOWED_PATHS = Extra.READING_ALLOWED_PATHS | Extra.WRITING_ALLOWED_PATHS


class ConfigFileWatcher(Feature):
    """Looks for changes for as long as the process runs."""

    def register(self) -> None:
        """Start idle."""
        self._copies = self.group.copies
        self._sought: set[tuple[str, str]] = set()
        self._missed: set[tuple[str, str]] = set()
        self._named_gaps: dict[tuple[str, str], str] = {}
        self.peer.on_push(LacksPath, self._on_lacks)
        self._task: asyncio.Task[None] | None = None
        self._knows_of_copies = False

    def grants_changed(self) -> None:
        """Begin to watch, if there is anything to."""
        if self._copies.granted and not self._knows_of_copies:
            self._knows_of_copies = True
            self.peer.push(HasCopies())
        for (domain, name), gap in list(self._named_gaps.items()):
            if self._is_granted(name):
                del self._named_gaps[domain, name]
                self.integrations[domain].gaps.async_remove(_READING, gap)
        self._sought = {each for each in self._sought if not self._is_granted(each[1])}
        self._watch()

    def _is_granted(self, name: str) -> bool:
        return selects(self._copies.granted, name)

    @property
    def _has_work(self) -> bool:
        return bool(self._sought or self._missed or self._copies.granted)

    def _watch(self) -> None:
        if self._has_work and not (
            self.peer.is_closed or (self._task and not self._task.done())
        ):
            self._task = self.hass.async_create_background_task(
                self._async_watch(), "sandbox config files"
            )

    async def async_refresh(self) -> None:
        """Return once the copies are current, and at once if there are none."""
        if self.authority.granted(Kind.FILES):
            await self._copies.async_refresh()

    def on_sought(self, integration: str, value: str) -> None:
        """Note a file that an integration has looked for. It may not exist."""
        has_room = len(self._sought) < MAX_ASKS and len(value) <= MAX_NAME_CHARS
        if has_room and not self._is_granted(value):
            self._sought.add((integration, value))
            self._watch()

    def _on_lacks(self, message: LacksPath) -> None:
        path = message.path
        is_sane = len(path) <= MAX_NAME_CHARS and path.isprintable()
        if is_sane and len(self._missed) + len(self._named_gaps) < MAX_ASKS:
            self._missed.add((message.integration, path))
            self._watch()

    async def async_take_texts(self, integration: str, texts: Iterable[Pick]) -> None:
        """Grant the files that a user has typed, and offer those filled in."""
        typed = []
        for text, is_users in texts:
            if is_users:
                typed.append(text)
            elif name := file_named(self.group.folders.config, text):
                self.on_sought(integration, str(name))
        await self._async_grant(integration, typed, but=())

    async def async_take_yaml(self, integration: str, texts: Iterable[str]) -> None:
        """Grant the files that an integration's YAML names, unless the user said no."""
        declined = self.hass.data[DATA_GRANTS].book.declined_of(integration)
        await self._async_grant(integration, texts, but=declined)

    async def _async_grant(
        self, integration: str, texts: Iterable[str], but: Collection[Grant]
    ) -> None:
        if not (unique := set(texts)):
            return
        found = await self.hass.async_add_executor_job(
            self._named, unique, self._reachable(integration)
        )
        grants = self.hass.data[DATA_GRANTS]
        for name in found:
            with suppress(GrantError):
                if (grant := Grant.checked(Kind.FILES, glob.escape(name))) not in but:
                    grants.async_change(integration, add=[grant])
        if found:
            await self._copies.async_refresh()

    def _reachable(self, integration: str) -> list[Path]:
        """Return where an integration needs no copy, and may want to write."""
        own = self.group.settings
        names = [*own.read_paths, *own.write_paths, f"www/{integration}"]
        if self.integrations[integration].equipment.extras & _ALLOWED_PATHS:
            names += self.hass.config.allowlist_external_dirs
        return [self.group.folders.config / each for each in names]

    def _named(self, texts: Iterable[str], reachable: list[Path]) -> list[str]:
        """Return the files that these name, and that the child lacks. This blocks."""
        folders = self.group.folders
        return sorted(
            str(name)
            for name in files_named(folders.config, texts)
            if (path := folders.config / name).is_file()
            and not any(map(path.is_relative_to, reachable))
            and not os.path.lexists(folders.private / name)
        )

    async def async_close(self) -> None:
        """Stop watching. The copies stay for the next process."""
        if self._task:
            self._task.cancel()

    async def _async_watch(self) -> None:
        pause: float = COPY_CHECK_SECONDS
        while self._has_work:
            await asyncio.sleep(pause)
            began = monotonic()
            await self._copies.async_refresh()
            if sought := self._sought:
                self._sought = set()
                await self._async_offer(sought)
            if missed := self._missed:
                self._missed = set()
                await self._async_name(missed)
            pause = max(COPY_CHECK_SECONDS, (monotonic() - began) / COPY_CHECK_SHARE)

    async def _async_offer(self, sought: set[tuple[str, str]]) -> None:
        folders = self.group.folders
        lacking = await self.hass.async_add_executor_job(
            worth_asking, folders.config, folders.private, {name for _, name in sought}
        )
        for domain, value in sorted(sought):
            # The integration's pictures from before it was moved are still served.
            is_own = PurePath(value).is_relative_to(f"www/{domain}")
            if value in lacking and not is_own:
                self.authority.ask(domain, Kind.FILES, value)

    async def _async_name(self, missed: set[tuple[str, str]]) -> None:
        folders, config = self.group.folders, self.hass.config
        users = (*USERS_FOLDERS, *config.allowlist_external_dirs)
        for domain, name in sorted(missed):
            why = await self.hass.async_add_executor_job(
                why_withheld, folders.config, folders.private, name, users
            )
            if why and not self._is_granted(name):
                gap = self._named_gaps[domain, name] = f"{name} ({why})"
                self.integrations[domain].gaps.async_add(_READING, gap)
