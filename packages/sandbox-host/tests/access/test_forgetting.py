"""The user's answers across restarts, updates and removals."""

from contextlib import asynccontextmanager
import json
import shutil
from types import SimpleNamespace

from homeassistant.config_entries import SIGNAL_CONFIG_ENTRY_CHANGED, ConfigEntryChange
from homeassistant.core import HomeAssistant
from homeassistant.helpers.dispatcher import async_dispatcher_send
import pytest

from sandbox_host.access import forgetting
from sandbox_host.access.consent import Consent
from sandbox_host.access.grants.kinds import Grant
from sandbox_host.access.grants.store import Grants
from sandbox_host.model.limits import FOLDER_GONE_SECONDS
from sandbox_host.placement.placer import Placer
from sandbox_protocol.tables.grants import Kind

SUN, ALL = Grant(Kind.READ, "sun.sun"), Grant(Kind.READ, "*")
KEPT, ERASED = ({SUN}, {ALL}, False), (set(), set(), None)


class Home:
    """The two stores of a config folder that has one custom integration."""

    def __init__(self, path, domain="acme"):
        self.path, self.domain = path, domain
        self.folder = path / "custom_components" / domain
        self.has_entry, self.in_yaml = False, ()
        self.install()
        (self.folder.parent / "__init__.py").touch()

    def install(self):
        self.folder.mkdir(parents=True)
        (self.folder / "manifest.json").write_text("{}")

    @asynccontextmanager
    async def running(self):
        self.hass = hass = HomeAssistant(str(self.path))
        hass.config_entries = SimpleNamespace(
            async_has_entries=lambda *_, **__: self.has_entry
        )
        placer = Placer(self.path, in_yaml=self.in_yaml)
        self.grants, self.consent = Grants(hass, placer), Consent(hass, placer)
        await self.consent.async_load()
        await self.grants.async_load()
        try:
            yield
        finally:
            # A stop does not wait for a write that is under way. A process's exit does.
            await hass.async_block_till_done()
            await hass.async_stop(force=True)

    def answer(self):
        self.grants.async_change(self.domain, add=[SUN])
        self.grants.async_decline(self.domain, [ALL])
        self.consent.async_set(self.domain, False)

    def set_entry(self, has_entry):
        self.has_entry = has_entry
        change = ConfigEntryChange.ADDED if has_entry else ConfigEntryChange.REMOVED
        entry = SimpleNamespace(domain=self.domain, source="user")
        async_dispatcher_send(self.hass, SIGNAL_CONFIG_ENTRY_CHANGED, change, entry)

    @property
    def answers(self):
        book, domain = self.grants.book, self.domain
        return book.of(domain), book.declined_of(domain), self.consent.of(domain)

    async def after_a_start(self):
        async with self.running():
            return self.answers


async def answered(path, domain="acme"):
    async with (home := Home(path, domain)).running():
        home.answer()
    assert await home.after_a_start() == KEPT
    return home


async def test_the_first_stored_format_opens_whole(tmp_path):
    home = Home(tmp_path)
    (tmp_path / ".storage").mkdir()
    for key, data in (
        ("sandbox.grants", {"integrations": {"acme": {"read": ["sun.sun"]}}}),
        ("sandbox.consent", {"frontend": ["acme"]}),
    ):
        stored = {"version": 1, "minor_version": 1, "key": key, "data": data}
        (tmp_path / ".storage" / key).write_text(json.dumps(stored))

    for _ in range(2):
        assert await home.after_a_start() == ({SUN}, set(), True)

    stores = (tmp_path / ".storage").glob("sandbox.[cg]*")
    assert [json.loads(each.read_text())["version"] for each in stores] == [2, 2]


async def test_answers_end_with_the_last_entry(tmp_path):
    home = await answered(tmp_path)

    async with home.running():
        home.set_entry(True)
        assert home.answers == KEPT
        home.set_entry(False)
        assert home.answers == ERASED
        # These are given ahead of the next entry.
        home.answer()

    assert await home.after_a_start() == KEPT


@pytest.mark.parametrize(("in_yaml", "left"), [((), ERASED), (["acme"], KEPT)])
async def test_an_entry_that_went_while_stopped(tmp_path, in_yaml, left):
    home = await answered(tmp_path)
    async with home.running():
        home.set_entry(True)

    home.has_entry, home.in_yaml = False, in_yaml

    assert await home.after_a_start() == left


@pytest.mark.parametrize("domain", ["acme", "moon"])
@pytest.mark.parametrize("leaves_cache", [False, True])
async def test_a_folder_that_went_while_stopped(tmp_path, domain, leaves_cache):
    home = await answered(tmp_path, domain)

    shutil.rmtree(home.folder)
    if leaves_cache:
        (home.folder / "__pycache__").mkdir(parents=True)

    assert await home.after_a_start() == ERASED
    shutil.rmtree(home.folder, ignore_errors=True)
    home.install()
    assert await home.after_a_start() == ERASED


@pytest.mark.parametrize("is_root", [False, True])
@pytest.mark.parametrize("how", ["empty", "link", "loop"])
async def test_a_share_that_is_away_erases_nothing(tmp_path, is_root, how):
    home = await answered(tmp_path)
    share = home.folder.parent if is_root else home.folder

    shutil.rmtree(share)
    if how == "empty":
        share.mkdir()
    else:
        share.symlink_to(share if how == "loop" else tmp_path / "away")

    assert await home.after_a_start() == KEPT


async def test_an_update_is_no_removal(tmp_path, monkeypatch):
    home = await answered(tmp_path)

    async def grants_at(seconds):
        monkeypatch.setattr(forgetting, "monotonic", lambda: seconds)
        await home.grants.forgetter.async_look_again()
        return home.grants.book.of("acme")

    async with home.running():
        shutil.rmtree(home.folder)
        assert await grants_at(0) == await grants_at(FOLDER_GONE_SECONDS - 1) == {SUN}
        home.install()
        assert await grants_at(FOLDER_GONE_SECONDS) == {SUN}
        shutil.rmtree(home.folder)
        assert await grants_at(2 * FOLDER_GONE_SECONDS) == {SUN}
        assert await grants_at(3 * FOLDER_GONE_SECONDS) == set()
