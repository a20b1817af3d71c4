"""Main and a client's file service over a real link, without a process."""

import asyncio
from contextlib import asynccontextmanager, suppress
import shutil

from homeassistant.core import HomeAssistant
from homeassistant.helpers import issue_registry as ir
import pytest

from sandbox_client.launch.remote.files import FileService
from sandbox_host.features.storage.entry_paths import _moved
from sandbox_host.features.storage.mirrors import async_fetch_all_for_backup
from sandbox_host.model import limits
from sandbox_host.model.settings import Settings
from sandbox_host.model.tidying import DATA_PARKED
from sandbox_host.placement.moving.mirror_marker import read_marker
from sandbox_host.supervision.remote import files, follower
from sandbox_host.supervision.remote.files import RemoteFiles
from sandbox_protocol import ChannelClosedError, limits as shared_limits
from sandbox_protocol.link.link import Link
from sandbox_testing import eventually


class Connection:
    """One end. It sends nothing while `flows` is clear."""

    def __init__(self, inbox, outbox, flows):
        self.heard, self._inbox, self._outbox, self._flows = 0, inbox, outbox, flows

    async def async_send(self, record):
        await self._flows.wait()
        self._outbox.put_nowait(record)

    async def async_receive(self):
        record = await self._inbox.get()
        self.heard += 1
        return record


class Shed:
    def __init__(self, hass, directory):
        self.hass, self.keep = hass, directory / "keep"
        self.here = directory / "config/sandbox/shed"
        self.there = self.keep / "sandbox/shed"
        self.files = RemoteFiles(hass, "shed", directory / "config", Settings())
        self.link, far = Link("client"), Link("main")
        self.flows, up, down = asyncio.Event(), asyncio.Queue(), asyncio.Queue()
        self.flows.set()
        self.tasks = [
            asyncio.create_task(each)
            for each in (
                FileService("shed", self.keep).async_serve(far),
                self.link.async_carry(Connection(up, down, self.flows)),
                far.async_carry(Connection(down, up, self.flows)),
            )
        ]
        self.links = (self.link, far)

    @asynccontextmanager
    async def running(self):
        await self.files.async_prepare(self.link, [])
        task = asyncio.create_task(self.files.async_follow(self.link))
        await asyncio.sleep(0)
        try:
            yield
        finally:
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task


@pytest.fixture
async def shed(tmp_path, monkeypatch):
    monkeypatch.setattr(shared_limits, "FOLDER_CHECK_SECONDS", 0.01)
    monkeypatch.setattr(shared_limits, "FOLDER_CHECK_SHARE", 1)
    monkeypatch.setattr(follower, "FOLDER_CHECK_SECONDS", 0.01)
    monkeypatch.setattr(follower, "FOLDER_CHECK_SHARE", 1)
    monkeypatch.setattr(files, "FOLDER_CHECK_SHARE", 1)
    monkeypatch.setattr(limits, "MIRROR_CHECK_SECONDS", 0.05)
    monkeypatch.setattr(limits, "MIRROR_ASK_SECONDS", 0)
    # A round fails if a test takes the folder away in the middle of it.
    monkeypatch.setattr(limits, "MIRROR_RETRY_SECONDS", 0.05)
    (tmp_path / "config").mkdir()
    hass = HomeAssistant(str(tmp_path / "config"))
    await ir.async_load(hass)
    shed = Shed(hass, tmp_path)
    await asyncio.sleep(0)
    for link in shed.links:
        link.channel.start()
    yield shed
    shed.flows.set()
    for link in shed.links:
        link.end("The test is over")
    await asyncio.gather(*shed.tasks)
    await hass.async_stop(force=True)


async def test_changes_cross_by_themselves_while_a_process_runs(shed):
    async with shed.running():
        (shed.there / "from the child").touch()
        await eventually((shed.here / "from the child").exists)
        (shed.here / "from the user").touch()
        await eventually((shed.there / "from the user").exists)

        shutil.rmtree(shed.here.rename(shed.here.with_name("lost")))
        await eventually((shed.here / "from the child").exists)
        assert not read_marker(shed.here).is_complete
    await shed.files.async_collect(shed.link)
    assert read_marker(shed.here).is_complete


async def test_the_copy_holds_still_during_a_backup(shed, monkeypatch):
    turns, take_turn = [], follower.Follower._async_take_turn

    async def note_turn(self, is_due):
        await take_turn(self, is_due)
        turns.append(is_due)

    monkeypatch.setattr(follower.Follower, "_async_take_turn", note_turn)
    async with shed.running():
        shed.hass.data[DATA_PARKED] = []
        (shed.there / "before").touch()
        await async_fetch_all_for_backup(shed.hass)
        assert (shed.here / "before").exists()
        (shed.there / "during").touch()
        turns.clear()
        await eventually(lambda: sum(turns) > 1)
        assert not (shed.here / "during").exists()
        del shed.hass.data[DATA_PARKED]
        await eventually((shed.here / "during").exists)


async def test_a_silent_client_holds_up_neither_backup_nor_stop(
    shed, monkeypatch, caplog
):
    monkeypatch.setattr(limits, "MIRROR_BACKUP_SECONDS", 0.05)
    monkeypatch.setattr(limits, "MIRROR_COLLECT_SECONDS", 0.05)
    async with shed.running():
        shed.flows.clear()
        (shed.there / "late").touch()
        await async_fetch_all_for_backup(shed.hass)
        assert "The backup lacks the latest files of sandbox shed" in caplog.text
    await shed.files.async_collect(shed.link)
    assert not read_marker(shed.here).is_complete

    shed.flows.set()
    await shed.files.async_prepare(shed.link, [])
    assert (shed.here / "late").exists()


async def test_no_process_starts_without_its_files(shed):
    shed.here.mkdir(parents=True)
    (shed.here / "token").touch()
    shed.keep.mkdir()
    (shed.keep / ".HA_VERSION").touch()
    with pytest.raises(OSError, match=r"other machine: .* a folder of its own"):
        await shed.files.async_prepare(shed.link, [])
    (shed.keep / ".HA_VERSION").rename(shed.keep / "sandbox")
    with pytest.raises(OSError, match=r"other machine: .*Not a directory"):
        await shed.files.async_prepare(shed.link, [])
    shed.link.end("It was unpaired")
    with pytest.raises(ChannelClosedError, match="unpaired"):
        await shed.files.async_prepare(shed.link, [])


async def test_what_is_left_out_is_named_until_it_is_gone(shed):
    async with shed.running():
        (shed.there / "[link](x)").symlink_to("/")
    await shed.files.async_collect(shed.link)
    registry = ir.async_get(shed.hass)
    issue = registry.async_get_issue("sandbox", "not_backed_up_shed")
    assert issue.translation_placeholders["files"] == "- `[link](x)`"
    (shed.there / "[link](x)").unlink()
    await shed.files.async_collect(shed.link)
    assert not registry.async_get_issue("sandbox", "not_backed_up_shed")


def test_only_paths_into_the_private_folder_are_translated():
    others = ["/config/sandbox/shed2", "/srv/config/sandbox/shed", "/config/x", 1]
    own = ["/config/sandbox/shed", "sqlite:////config/sandbox/shed/a.db"]
    assert _moved({"all": [*others, *own]}, "/config/sandbox/shed", r"/k\1") == {
        "all": [*others, r"/k\1", r"sqlite:////k\1/a.db"]
    }
