"""With no option changed, each custom integration has a sandbox of its own."""

import json
import os
from pathlib import Path
import signal

from tests.admin.test_ui import devices
from tests.lifecycle.test_requirements import PLAIN
from tests.support.panel import Feed

from sandbox_host.model.folders import GroupFolders
from sandbox_testing import Home

# The files of a home in which the first release has run `gadget` and `needy`. Homes
# have this on disk, so never change it.
EARLIER = Path(__file__).parents[1].joinpath("earlier_homes") / "shared_custom.json"
EARLIER_REQUIREMENTS = ".cache/sandbox/custom/2026.12.4-cpython-314"

FLOW = """
from homeassistant.config_entries import ConfigFlow

class Flow(ConfigFlow, domain="{}"):
    async def async_step_user(self, user_input=None):
        return self.async_create_entry(title="One", data={{}})
"""
SETS_UP = """
async def async_setup_entry(hass, entry):
    hass.data[entry.domain] = entry.domain
    return True
"""
USES_BASE = """
import custom_components.base

async def async_setup_entry(hass, entry):
    hass.states.async_set("addition.sees", hass.data["base"])
    return True
"""
OFFERS_ACTION = """
async def async_setup_entry(hass, entry):
    async def tell(call):
        hass.states.async_set(f"{entry.domain}.told", "yes")

    hass.services.async_register(entry.domain, "tell", tell)
    return True
"""


def earlier_home(kit, **options):
    config_dir = kit.directory / "home"
    requirements = str(GroupFolders(config_dir, "custom").requirements)
    for name, text in json.loads(EARLIER.read_text()).items():
        path = config_dir / name.replace(EARLIER_REQUIREMENTS, requirements)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return kit.home("gadget", "needy", sandboxes={}, **options)


def write_custom(kit, domain, source, **manifest):
    (folder := kit.directory / domain).mkdir()
    (folder / "__init__.py").write_text(source)
    (folder / "config_flow.py").write_text(FLOW.format(domain))
    manifest |= {"domain": domain, "name": domain, "version": "1.0"}
    (folder / "manifest.json").write_text(json.dumps(manifest | {"config_flow": True}))
    return folder


async def members(home):
    groups = (await home.ws("sandbox/info"))["groups"]
    return {k: v["integrations"] for k, v in groups.items() if v["integrations"]}


async def test_an_upgrade_splits_the_shared_group_without_the_internet(kit, index):
    yaml = f"{PLAIN}sandbox:\n  groups:\n    custom:\n      network: false"
    home = earlier_home(
        kit, configuration=yaml, skip_pip=False, env=index.env, forked=True
    )

    async def require_as_before():
        assert await kit.saved(home) == 42
        await home.wait_for_state("number.node_level", "37.0")
        library = await home.wait_for_state("needy.library", "hello")
        assert library["attributes"]["could"] == []
        for domain in ("gadget", "needy"):
            limits = Path(f"/proc/{await home.sandbox_pid(domain)}/limits").read_text()
            assert "Max open files 600 600" in " ".join(limits.split())

    def files(*folders):
        found = (e for folder in folders for e in home.config_dir.glob(f"{folder}/*"))
        return {each.name for each in found if each.is_file()}

    async with home:
        await require_as_before()
        assert await members(home) == {
            "custom.gadget": ["gadget"],
            "custom.needy": ["needy"],
        }
        assert await devices(home) == {
            "Sandbox custom.gadget": "gadget",
            "Sandbox custom.needy": "needy",
        }
        assert await home.state("sensor.sandbox_custom_state") is None
        # Needy tries to write to its library, and that is all that there is to tell.
        assert (await kit.issues(home)).keys() <= {"gaps_needy"}
        assert files("sandbox/custom.gadget") == {"gadget.txt", "token.txt"}
        theirs = files("sandbox/custom.needy", ".storage/sandbox/custom.needy")
        assert theirs - {"core.restore_state"} == {"token.txt", "login"}
        assert not files("sandbox/custom", ".storage/sandbox/custom")
        assert "custom" in (await Feed.open(home, "subscribe_options")).state["groups"]

        # Nothing that happens to another restarts it.
        pid = await home.sandbox_pid("needy")
        await home.flow("moon", {})
        built_in = await home.sandbox_pid("moon")
        await kit.grant(home, "gadget", read=["zone.home"], files=["notes.txt"])
        os.kill(crashed := await home.sandbox_pid("gadget"), signal.SIGKILL)
        await kit.replaced(home, crashed)
        assert await home.sandbox_pid("needy") == pid
        assert await home.sandbox_pid("moon") == built_in

        refused = home.ws("sandbox/assign", integration="needy", group="built-in")
        assert "needy has network off" in (await kit.error(refused))["message"]
        await home.ws("sandbox/assign", integration="gadget", group="attic")
        await require_as_before()
        stored = json.loads((home.config_dir / ".storage/sandbox.settings").read_text())
        assert stored["data"]["groups"]["attic"] == {"files": 300, "network": False}

        await home.restart()
        await require_as_before()


async def test_one_that_depends_on_another_joins_it_and_waits_to_be_added(kit):
    found_by = {"dhcp": [{"hostname": "any*"}]}
    custom = [
        write_custom(kit, "base", SETS_UP),
        write_custom(kit, "addition", USES_BASE, dependencies=["base"], **found_by),
        write_custom(kit, "hopeful", SETS_UP, after_dependencies=["base"], **found_by),
    ]
    async with Home(
        kit.directory / "home", sandboxes={}, custom_components=custom, forked=True
    ) as home:
        assert [*await kit.issues(home)] == ["shares_sandbox_addition.base"]
        assert "dhcp" not in await home.ws("manifest/get", integration="addition")
        assert "dhcp" in await home.ws("manifest/get", integration="hopeful")

        await home.flow("base")
        pid = await home.sandbox_pid("base")
        for domain in ("addition", "hopeful"):
            await home.flow(domain)
            await home.entry(domain)
        assert await home.sandbox_pid("base") == pid

        await home.wait_for_state("addition.sees", "base")
        assert await members(home) == {
            "custom.base": ["addition", "base"],
            "custom.hopeful": ["hopeful"],
        }


async def test_one_that_is_named_like_cores_triggers_has_its_actions_and_moves(kit):
    folder = write_custom(kit, "illuminance", OFFERS_ACTION)
    async with Home(
        kit.directory / "home", sandboxes={}, custom_components=[folder], forked=True
    ) as home:
        await home.flow("illuminance")
        assert await members(home) == {"custom.illuminance": ["illuminance"]}
        await home.call("illuminance.tell")
        await home.wait_for_state("illuminance.told", "yes")
        assert await home.sandbox_pid("illuminance") != home.pid

        await home.ws("sandbox/assign", integration="illuminance", group="porch")

        assert await members(home) == {"porch": ["illuminance"]}
