"""Each cause has one repair issue, for as long as it lasts."""

from contextlib import nullcontext
from types import SimpleNamespace

from homeassistant.core import CoreState, HomeAssistant
from homeassistant.helpers import issue_registry as ir
from homeassistant.util import dt as dt_util
import pytest

from sandbox_host.admin.machines import issues
from sandbox_host.model.group_state import GroupState
from sandbox_host.model.settings import Settings
from sandbox_host.supervision.remote.machines import Machines
from sandbox_protocol.link.codes import Key, key_in
from sandbox_protocol.messages.keeper_pb2 import Started
from sandbox_protocol.messages.remote.greeting_pb2 import Greeting, Hello
from sandbox_protocol.messages.remote.releases_pb2 import Failure, Installation

LINK = "[click](http://example.org)"


class Scene:
    """A paired group whose client and process are played by the test."""

    def __init__(self, hass, config_dir):
        self.hass, self.timers = hass, []
        self.machines = Machines(
            hass, Settings({}, {}), config_dir, lambda *_: nullcontext()
        )
        self.supervisor = SimpleNamespace(
            state=GroupState.WAITING, integrations={}, paths_left_behind=[]
        )

    async def pair(self):
        code = self.machines.find(key_in(self.machines.async_new_code("shed").text).id)
        await self.machines.async_pair(code, Key.new(), Hello(), "192.0.2.1")
        self.machine = self.machines.get("shed")

    def greet(self, **installed):
        hello = Hello(host_name=LINK, installation=Installation(**installed))
        self.machine.async_meet(
            Greeting(hello=hello), "192.0.2.1", is_outdated=bool(installed)
        )
        if not installed:
            self.machine.link = SimpleNamespace(is_connected=True, end=lambda _: None)
        self.machine.async_announce()

    def group_is(self, state, **facts):
        vars(self.supervisor).update(state=state, **facts)
        self.machine.async_announce()

    def call_later(self, hass, seconds, job):
        self.timers.append(job)
        return lambda: self.timers.remove(job)

    def let_time_pass(self):
        for job in self.timers.copy():
            job.target(dt_util.utcnow())

    @property
    def issues(self):
        found = ir.async_get(self.hass).issues.values()
        return {each.translation_key: each.translation_placeholders for each in found}


@pytest.fixture
async def scene(tmp_path, monkeypatch):
    (tmp_path / ".storage").mkdir()
    hass = HomeAssistant(str(tmp_path))
    await ir.async_load(hass)
    scene = Scene(hass, tmp_path)
    monkeypatch.setattr(issues, "async_call_later", scene.call_later)
    await scene.pair()
    manager = SimpleNamespace(async_supervisor=lambda _: scene.supervisor)
    issues.MachineIssues(hass, manager).async_start()
    assert scene.timers == [], "No client is late while Home Assistant boots"
    hass.set_state(CoreState.running)
    hass.bus.async_fire("homeassistant_started")
    await hass.async_block_till_done()
    yield scene
    await hass.async_stop(force=True)


async def test_only_a_long_absence_is_an_issue(scene):
    assert scene.issues == {}
    scene.let_time_pass()
    assert [*scene.issues] == ["remote_away"]

    scene.greet()
    scene.machine.link.is_connected = False
    scene.machine.async_announce()
    scene.let_time_pass()
    assert scene.issues == {}


async def test_an_update_is_followed_to_its_end(scene):
    older = {"home_assistant": "2020.1.0", "will_update": True}
    scene.greet(**older)
    assert [*scene.issues] == ["remote_updating"]
    assert scene.issues["remote_updating"]["machine"] == f"`{LINK} (192.0.2.1)`"

    scene.let_time_pass()
    assert [*scene.issues] == ["remote_away"]

    scene.greet(**older, failure=Failure(cause=Failure.NO_ROOM, detail=LINK))
    scene.let_time_pass()
    assert [*scene.issues] == ["remote_outdated"]
    assert f"`{LINK}`\n\nFree " in scene.issues["remote_outdated"]["step"]

    scene.greet()
    assert scene.issues == {}


async def test_what_a_machine_cannot_do_outlasts_a_process_but_no_pairing(scene):
    scene.greet()
    crashes = SimpleNamespace(last=SimpleNamespace(cause="no room"))
    scene.group_is(GroupState.FAILED, crashes=crashes)
    scene.group_is(GroupState.STARTING)
    assert scene.issues["remote_cannot_start"]["cause"] == "`no room`"

    scene.group_is(GroupState.RUNNING, started=Started(mechanism="landlock"))
    assert [*scene.issues] == ["remote_network_open"]

    scene.group_is(GroupState.RUNNING, started=Started(mechanism="none", reason=LINK))
    scene.group_is(GroupState.STOPPED, started=None)
    assert [*scene.issues] == ["remote_unconfined"]
    assert scene.issues["remote_unconfined"]["reason"] == f"`{LINK}`"

    await scene.pair()
    assert scene.issues == {}


async def test_a_dialog_that_was_left_open_does_not_undo_a_new_pairing(scene):
    await scene.machines.async_unpair("shed", run_here=False)
    assert [*scene.issues] == ["remote_unpaired"]
    flow = issues.RunHereFlow("shed")
    flow.hass = scene.hass

    await scene.pair()
    await flow.async_step_confirm({})

    assert scene.machines.get("shed").pairing
