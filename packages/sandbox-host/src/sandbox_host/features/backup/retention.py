"""Keeps what a sandboxed agent lists from costing another location a backup.

The manager merges all lists by id, takes each date from whichever agent comes first,
and keeps the newest automatic backups of the whole. So a made-up backup would push a
real one out, and a false date would have one deleted. A backup that a sandbox calls
automatic therefore counts as such only if one of these holds:

- Main has sent it to a sandbox as one. The date is then main's.
- A location on main has it too, or had. The date and the kind are then that location's.
- Each other location says the same of it, or has neither it nor an automatic backup
  that is as old. It then pushes out none of theirs that their own list would not.

Any other shows as a manual backup, which is never deleted by itself.
"""

from abc import abstractmethod
import asyncio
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
_SURVEY: HassKey[asyncio.Task[_Lists]] = HassKey("sandbox.backups.survey")

type _Lists = list[tuple[BackupAgent, list[AgentBackup] | BaseException]]


class Unproven(BackupAgent):
    """An agent whose word is not enough."""

    @abstractmethod
    async def async_claims(self) -> list[AgentBackup]:
        """Return what it says that it has."""


class Ledger:
    """The dates of the automatic backups in sandboxes that main vouches for, by id."""

    def __init__(
        self, store: Store[dict[str, str]], dates: dict[str, str], home: str
    ) -> None:
        """Take what is stored, and the home's instance id."""
        self._store = store
        self.dates = dates
        self.home = home

    def note(self, backup: AgentBackup) -> None:
        """Remember a backup that is about to be sent, or that main has too."""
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
        for other, listed in await _async_survey(hass):
            if other is agent:
                continue
            if isinstance(listed, BaseException):
                witnesses.are_complete = False
            else:
                witnesses.hear(listed, is_on_main=not isinstance(other, Unproven))
    for each in claims:
        # So that it stays automatic once that location has deleted its copy.
        if known := witnesses.on_main.get(each.backup_id):
            ledger.note(known)
    return [witnesses.vetted(each) for each in claims]


async def _async_survey(hass: HomeAssistant) -> _Lists:
    """Return each location's list. Those who ask at the same time share one round."""

    async def survey() -> _Lists:
        agents = [*async_get_manager(hass).backup_agents.values()]
        lists = await asyncio.gather(*map(_async_list, agents), return_exceptions=True)
        return [*zip(agents, lists, strict=True)]

    if (task := hass.data.get(_SURVEY)) is None:
        task = hass.data[_SURVEY] = hass.async_create_background_task(survey(), _KEY)
        task.add_done_callback(lambda _: hass.data.pop(_SURVEY))
    return await asyncio.shield(task)


async def _async_list(agent: BackupAgent) -> list[AgentBackup]:
    async with asyncio.timeout(limits.BACKUP_ANSWER_SECONDS):
        if isinstance(agent, Unproven):
            return await agent.async_claims()
        return await agent.async_list_backups()


class Witnesses:
    """What main and the other locations know. This is pure."""

    def __init__(self, home: str, sent: dict[str, str]) -> None:
        """Start with the ledger alone."""
        self._home = home
        self._sent = sent
        self._others: list[tuple[dict[str, AgentBackup], str | None]] = []
        """Each location's backups by id, and the date of its oldest automatic one."""
        self.on_main: dict[str, AgentBackup] = {}
        self.are_complete = True

    def hear(self, backups: list[AgentBackup], *, is_on_main: bool) -> None:
        """Take the list of one other location."""
        by_id = {each.backup_id: each for each in backups}
        # The manager sorts dates as text too.
        dates = (each.date for each in backups if is_automatic(each, self._home))
        self._others.append((by_id, min(dates, default=None)))
        if is_on_main:
            self.on_main |= by_id

    def vetted(self, claim: AgentBackup) -> AgentBackup:
        """Return a backup with the date and the kind that it may have."""
        if date := self._sent.get(claim.backup_id):
            return self._as(claim, date, automatic=True)
        if not is_automatic(claim, self._home):
            return claim
        if known := self.on_main.get(claim.backup_id):
            automatic = is_automatic(known, self._home)
            return self._as(claim, known.date, automatic=automatic)
        return self._as(claim, claim.date, automatic=self._is_harmless(claim))

    def _is_harmless(self, claim: AgentBackup) -> bool:
        def is_safe_for(by_id: dict[str, AgentBackup], oldest: str | None) -> bool:
            if same := by_id.get(claim.backup_id):
                return same.date == claim.date and is_automatic(same, self._home)
            return oldest is None or claim.date < oldest

        return (
            self.are_complete
            and all(is_safe_for(*each) for each in self._others)
            # Without a time zone, it would end the deleting by age for all.
            and dt_util.parse_datetime(claim.date, raise_on_error=True).tzinfo
            is not None
        )

    def _as(self, claim: AgentBackup, date: str, *, automatic: bool) -> AgentBackup:
        kind: dict[str, bool | str] = {_HOME: self._home, _AUTOMATIC: automatic}
        return replace(claim, date=date, extra_metadata=claim.extra_metadata | kind)
