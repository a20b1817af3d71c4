"""A client follows main's release: the exchange, and real builds of a tiny release."""

import asyncio
from io import BytesIO
import os
from pathlib import Path
import shutil
import sys
import tomllib
from types import SimpleNamespace
from zipfile import ZipFile

from homeassistant.const import __version__
from homeassistant.core import HomeAssistant
from packaging.requirements import Requirement
import psutil
import pytest
from tests.support.installs import CHECKOUT, run

from sandbox_client.launch.remote.updating import equipping, updater as updating
from sandbox_client.launch.remote.updating.installation import describe, folder_of
from sandbox_client.launch.remote.updating.updater import Updater
from sandbox_host.supervision.remote import updates
from sandbox_protocol import ChannelClosedError, limits
from sandbox_protocol.messages.remote.releases_pb2 import Failure, Release
from sandbox_protocol.releases import PACKAGES, digest, read_package
from sandbox_testing import eventually

FOLLOW = """
import sys, pathlib
from sandbox_client.launch.remote.updating.environments import Environments
Environments(pathlib.Path(sys.argv[1])).enter_current()
print("the first installation")
"""
TINY_CLIENT = """
import sys, helper, homeassistant.const
print(homeassistant.const.VERSION, helper.VERSION, *sys.argv[2:])
"""


class Wire:
    """One end of a connection. It is closed when it has nothing more to give."""

    def __init__(self, *frames):
        self.frames, self.sent = [*frames], []

    async def async_send(self, payload):
        self.sent.append(payload)

    async def async_receive(self):
        if not self.frames:
            raise ChannelClosedError("The connection was lost")
        return self.frames.pop(0)


def zipped(files, onto=b""):
    with ZipFile(content := BytesIO(onto), "a") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def release(version, **changes):
    fields = {
        "home_assistant": version,
        "python": sys.version_info[:3],
        "requirements": ["helper"],
        "archive": zipped({"sandbox_client/__main__.py": TINY_CLIENT}),
        "finish": ["-m", "sandbox_client"],
    }
    return Wire(Release(**fields | changes).SerializeToString())


def started(keep):
    """Return what the client's command prints now."""
    return run(sys.executable, "-c", FOLLOW, keep, "--name=shed").strip()


def environments(keep):
    return {each for each in keep.glob("environments/*/bin") if each.resolve() == each}


@pytest.fixture
async def hass(tmp_path):
    hass = HomeAssistant(str(tmp_path))
    yield hass
    await hass.async_stop(force=True)


@pytest.fixture
def keep(tmp_path, index, monkeypatch):
    """A client's folder, on a machine whose index has two tiny releases."""
    for version, pin in (("2030.1", "1"), ("2030.2", "2")):
        index.add_wheel("helper", pin, f"VERSION = {pin}")
        wheel = index.add_wheel("homeassistant", version, "")
        with ZipFile(BytesIO(index.files[wheel])) as archive:
            files = {n: archive.read(n) for n in archive.namelist() if "/" in n}
        files["homeassistant/const.py"] = f"VERSION = {version!r}"
        files["homeassistant/package_constraints.txt"] = f"helper=={pin}"
        index.files[wheel] = zipped(files)
    for name, value in index.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("UV_CACHE_DIR", raising=False)
    monkeypatch.setattr(limits, "UPDATE_ROOM_BYTES", 1)
    monkeypatch.setattr(os, "sync", lambda: None)
    return tmp_path / "keep"


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(updating, "time", clock)
    return clock


async def test_a_client_fits_only_with_mains_release_and_code(hass):
    def like_this(**changes):
        installation = describe()
        installation.MergeFrom(type(installation)(**changes))
        return updates.async_fits(hass, installation)

    assert not describe().is_bare
    assert await like_this(will_update=True)
    assert not await like_this(home_assistant="2026.1.0")
    for name in PACKAGES:
        assert not await like_this(code={name: "other"})
    assert not await like_this(is_bare=True, will_update=True)
    assert await like_this(is_bare=True)
    hass.config.skip_pip = True
    assert await like_this(is_bare=True, will_update=True)


async def test_main_sends_its_code_and_hears_only_so_many_beats(
    hass, tmp_path, monkeypatch
):
    monkeypatch.setattr(limits, "UPDATE_SECONDS", 3 * limits.BEAT_SECONDS)
    await updates.async_send_release(hass, wire := Wire(*[b""] * 10))
    [sent] = map(Release.FromString, wire.sent)
    ZipFile(BytesIO(sent.archive)).extractall(tmp_path)

    assert (sent.home_assistant, len(wire.frames)) == (__version__, 6)
    code = {name: digest(read_package(tmp_path / name)) for name in PACKAGES}
    assert code == dict(describe().code)


def test_main_names_all_that_the_clients_packages_depend_on():
    declared = {
        Requirement(each).name
        for name in ("client", "protocol")
        for each in tomllib.loads(
            (CHECKOUT / f"packages/sandbox-{name}/pyproject.toml").read_text()
        )["project"]["dependencies"]
    }

    assert declared - {"homeassistant", "sandbox-protocol"} == {*updates.REQUIREMENTS}


def test_a_release_of_the_first_form_stays_readable():
    first = b"\n\x062030.1\x12\x03\x03\x0e\x02\x1a\x01a\x22\x02PK\x2a\x02-m"

    assert Release.FromString(first) == Release(
        home_assistant="2030.1",
        python=[3, 14, 2],
        requirements=["a"],
        archive=b"PK",
        finish=["-m"],
    )


async def test_a_main_without_the_clients_code_is_the_cause(hass, keep, monkeypatch):
    found = {"sandbox_protocol": folder_of("sandbox_protocol")}
    monkeypatch.setattr(updates.bundle, "find", found.get)
    updater = Updater(keep)
    assert await updates.async_fits(hass, updater.installation())
    await updates.async_send_release(hass, wire := Wire())

    assert not await updater.async_update(Wire(*wire.sent))
    assert updater.installation().failure.cause == Failure.NO_CODE


async def test_a_client_follows_up_and_down(keep):
    assert started(keep) == "the first installation"
    assert await Updater(keep).async_update(release("2030.2"))
    assert started(keep) == "2030.2 2 --name=shed"
    [first] = environments(keep)

    assert await Updater(keep).async_update(release("2030.1"))
    assert started(keep) == "2030.1 1 --name=shed"
    Updater(keep)
    [second] = environments(keep)
    assert second != first
    assert len([*keep.glob("environments/*")]) == 2

    maker = (made_by := second.with_name("made-by")).read_text()
    made_by.write_text("an older Python")
    assert started(keep) == "the first installation"
    made_by.write_text(maker)
    shutil.rmtree(second.with_name("lib"))
    assert "is damaged" in started(keep)
    assert started(keep).endswith("the first installation")


async def test_a_failed_update_says_why_and_changes_nothing(
    keep, index, clock, monkeypatch
):
    assert await Updater(keep).async_update(release("2030.1"))
    updater, waits = Updater(keep), []

    async def fails(wire, cause, says):
        assert updater.installation().will_update
        assert not await updater.async_update(wire)
        failure, began = updater.installation().failure, clock.now
        assert (failure.cause, says in failure.detail) == (cause, True), failure
        assert len(environments(keep)) == 1
        assert not await updater.async_update(unread := release("2030.2"))
        assert unread.frames
        while not updater.installation().will_update:
            clock.now += 60
        waits.append((clock.now - began) // 60)

    full = ["-c", "open('/dev/full', 'wb', 0).write(b'.')"]
    await fails(Wire(), Failure.BROKEN, "did not arrive")
    await fails(Wire(b"\xff"), Failure.BROKEN, "did not arrive")
    await fails(release("2030.2", python=[4, 0]), Failure.PYTHON_TOO_OLD, "Python 4.0")
    await fails(release("2030.3"), Failure.NO_PACKAGES, "homeassistant==2030.3")
    await fails(release("2030.2", archive=b"none"), Failure.BROKEN, "not a zip")
    await fails(release("2030.2", finish=["-m", "gone"]), Failure.BROKEN, "named gone")
    await fails(release("2030.2", finish=full), Failure.NO_ROOM, "No space")
    with monkeypatch.context() as patch:
        patch.setattr(limits, "UPDATE_ROOM_BYTES", 1 << 60)
        await fails(release("2030.2"), Failure.NO_ROOM, "MiB are free")
    with monkeypatch.context() as patch:
        patch.setenv("UV_DEFAULT_INDEX", index.url("/down"))
        await fails(release("2030.2"), Failure.NO_PACKAGES, "503")
    with monkeypatch.context() as patch:
        patch.setattr(limits, "RELEASE_SECONDS", 0)
        silent = SimpleNamespace(async_receive=asyncio.Event().wait)
        await fails(silent, Failure.BROKEN, "did not arrive")

    assert waits == [1, 2, 4, 8, 16, 32, 64, 128, 256, 360]
    assert started(keep) == "2030.1 1 --name=shed"
    assert await updater.async_update(release("2030.2"))
    assert started(keep) == "2030.2 2 --name=shed"


async def test_a_client_that_is_stopped_in_an_update_leaves_nothing(keep, tmp_path):
    mark = tmp_path / "pid"
    hang = f"import os, signal; os.symlink(str(os.getpid()), {str(mark)!r})\n"
    hang += "signal.pause()"
    wire = release("2030.1", finish=["-c", hang])
    task = asyncio.create_task(Updater(keep).async_update(wire))
    await eventually(mark.is_symlink, 60)
    step = psutil.Process(int(mark.readlink().name))

    task.cancel()
    await asyncio.wait([task])

    assert (step.is_running(), {*wire.sent}) == (False, {b""})
    assert started(keep) == "the first installation"
    Updater(keep)
    assert [*keep.glob("environments/*")] == []


async def test_only_a_library_that_cannot_be_had_is_left_out(
    keep, index, tmp_path, monkeypatch, capsys
):
    target = tmp_path / "target"
    (config := Path(index.env["UV_CONFIG_FILE"])).write_text(f"pip.target = '{target}'")
    monkeypatch.setenv("UV_CACHE_DIR", str(config.with_name("cache")))
    index.add_wheel("other", "1", "")

    await asyncio.to_thread(equipping.install, ["helper==1", "nowhere==1", "other"])

    assert {each.name for each in target.glob("*.py")} == {"helper.py", "other.py"}
    assert "Going without nowhere==1" in capsys.readouterr().err
    monkeypatch.setenv("UV_DEFAULT_INDEX", index.url("/down"))
    with pytest.raises(SystemExit, match="503"):
        await asyncio.to_thread(equipping.install, ["helper==2"])


def test_an_environment_with_other_code_than_mains_is_refused(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["equipping", "sandbox_client=other"])

    with pytest.raises(SystemExit, match="sandbox_client is not the code"):
        equipping.main()
