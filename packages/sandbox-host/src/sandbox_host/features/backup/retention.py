"""Keeps what a sandboxed agent lists from costing another location a backup.

The manager merges all lists by id, takes each date from whichever agent comes first,
and keeps the newest automatic backups of the whole. So a made-up backup would push a
real one out, and a false date would have one deleted. A backup that a sandbox calls
automatic therefore counts as such only if one of these holds:

- Main has sent it to a sandbox as one. The date is then main's.
- A location on main has it too. The date and the kind are then that location's.
- No other location disagrees about it, or has an automatic backup that is as old.
  It is then the first to go, and pushes out none of theirs.

Any other shows as a manual backup, which is never deleted by itself.
"""

from abc import abstractmethod
import asyncio
from collections.abc import Iterable
from dataclasses import replace

from homeassistant.components.backup import AgentBackup, BackupAgent, async_get_manager
from homeassistant.core import HomeAssistant
from homeassistant.helpers import instance_id
from homeassistant.helpers.singleton import singleton
from homeassistant.helpers.storage import Store
from homeassistant.util import dt as dt_util
from homeassistant.util.hass_dict import HassKey

from ...model import limits

_AUTOMATIC = "with_automatic_settings"
_HOME = "instance_id"
_KEY = "sandbox.backups"
_LEDGER: HassKey[Ledger] = HassKey(_KEY)


class Unproven(BackupAgent):
    """An agent whose word is not enough."""

    @abstractmethod
    async def async_claims(self) -> list[AgentBackup]:
        """Return what it says that it has."""


class Ledger:
    """The dates of the automatic backups that main has sent to any sandbox, by id."""

    def __init__(
        self, store: Store[dict[str, str]], dates: dict[str, str], home: str
    ) -> None:
        """Take what is stored, and the home's instance id."""
        self._store = store
        self.dates = dates
        self.home = home

    def note(self, backup: AgentBackup) -> None:
        """Remember a backup that is about to be sent."""
        if is_automatic(backup, self.home):
            self.dates[backup.backup_id] = backup.date
            if len(self.dates) > limits.MAX_LISTED_BACKUPS:
                del self.dates[next(iter(self.dates))]
            self._store.async_delay_save(self.dates.copy)


@singleton(_LEDGER, async_=True)
async def async_ledger(hass: HomeAssistant) -> Ledger:
    """Return the home's ledger."""
    store = Store[dict[str, str]](hass, 1, _KEY)
    dates = await store.async_load() or {}
    return Ledger(store, dates, await instance_id.async_get(hass))


def is_automatic(backup: AgentBackup, home: str) -> bool:
    """Return whether the manager would count a backup towards its retention."""
    extra = backup.extra_metadata
    return extra.get(_HOME) == home and extra.get(_AUTOMATIC) is True


async def async_vet(
    hass: HomeAssistant, agent: Unproven, claims: list[AgentBackup]
) -> list[AgentBackup]:
    """Return an agent's backups as the manager may see them."""
    ledger = await async_ledger(hass)
    witnesses = Witnesses(ledger.home, ledger.dates)
    # Only for backups from before the sandbox, which retention removes in time.
    if any(
        is_automatic(each, ledger.home) and each.backup_id not in ledger.dates
        for each in claims
    ):
        agents = async_get_manager(hass).backup_agents
        others = [v for k, v in agents.items() if k != agent.agent_id]
        lists = await asyncio.gather(*map(_async_list, others), return_exceptions=True)
        for other, listed in zip(others, lists, strict=True):
            if isinstance(listed, BaseException):
                witnesses.are_complete = False
            else:
                witnesses.hear(listed, is_on_main=not isinstance(other, Unproven))
    return [witnesses.vetted(each) for each in claims]


async def _async_list(agent: BackupAgent) -> list[AgentBackup]:
    if isinstance(agent, Unproven):
        return await agent.async_claims()
    return await agent.async_list_backups()


class Witnesses:
    """What main and the other locations know. This is pure."""

    def __init__(self, home: str, sent: dict[str, str]) -> None:
        """Start with the ledger alone."""
        self._home = home
        self._sent = sent
        self._on_main: dict[str, AgentBackup] = {}
        self._accounts: dict[str, set[tuple[str, bool]]] = {}
        self._oldest: list[tuple[str, str]] = []
        """The dates and ids of the two oldest automatic backups."""
        self.are_complete = True

    def hear(self, backups: Iterable[AgentBackup], *, is_on_main: bool) -> None:
        """Take the list of one other location."""
        automatic = set(self._oldest)
        for each in backups:
            if is_on_main:
                self._on_main[each.backup_id] = each
            counts = is_automatic(each, self._home)
            self._accounts.setdefault(each.backup_id, set()).add((each.date, counts))
            if counts:
                automatic.add((each.date, each.backup_id))
        # The manager sorts dates as text too.
        self._oldest = sorted(automatic)[:2]

    def vetted(self, claim: AgentBackup) -> AgentBackup:
        """Return a backup with the date and the kind that it may have."""
        if date := self._sent.get(claim.backup_id):
            return self._as(claim, date, automatic=True)
        if not is_automatic(claim, self._home):
            return claim
        if known := self._on_main.get(claim.backup_id):
            automatic = is_automatic(known, self._home)
            return self._as(claim, known.date, automatic=automatic)
        return self._as(claim, claim.date, automatic=self._is_harmless(claim))

    def _is_harmless(self, claim: AgentBackup) -> bool:
        accounts = self._accounts.get(claim.backup_id, set())
        others = (date for date, each in self._oldest if each != claim.backup_id)
        return (
            self.are_complete
            and accounts <= {(claim.date, True)}
            and all(claim.date < date for date in others)
            # Without a time zone, it would end the deleting by age for all.
            and dt_util.parse_datetime(claim.date, raise_on_error=True).tzinfo
            is not None
        )

    def _as(self, claim: AgentBackup, date: str, *, automatic: bool) -> AgentBackup:
        kind: dict[str, bool | str] = {_HOME: self._home, _AUTOMATIC: automatic}
        return replace(claim, date=date, extra_metadata=claim.extra_metadata | kind)
