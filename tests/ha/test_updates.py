"""An update of Home Assistant that breaks Sandbox never costs the home."""

from pathlib import Path
import re
import shutil
import subprocess

import homeassistant
from homeassistant.const import MINOR_VERSION
import pytest
from tests.support.vault import everywhere, is_on_main, keep, kept
from tests.support.way_out import FOR_THE_WAY_OUT

from sandbox_host.model.const import NEWEST_TESTED
from sandbox_host.placement.fallback.places import save_released
from sandbox_testing import eventually


class Release:
    """A copy of Home Assistant, made of links, that a home runs in place of its own."""

    def __init__(self, folder):
        self.folder = folder
        self._original = Path(homeassistant.__file__).parent
        self._copy = folder / "homeassistant"
        self._changed = []
        folder.mkdir()
        is_near = self._original.stat().st_dev == folder.stat().st_dev
        subprocess.check_call(
            ["cp", "-al" if is_near else "-a", self._original, folder]
        )

    def substitute(self, pattern, replacement, *files):
        for name in files:
            text, count = re.subn(pattern, replacement, (self._copy / name).read_text())
            assert count, f"{name} has no {pattern}"
            (self._copy / name).unlink()
            (self._copy / name).write_text(text)
            self._changed.append(name)

    def undo(self):
        while self._changed:
            name = self._changed.pop()
            shutil.copy(self._original / name, self._copy / name)


@pytest.fixture
def release(tmp_path):
    yield (made := Release(tmp_path / "release"))
    shutil.rmtree(made.folder)


async def assert_held_back(kit, home, cause):
    async def issue():
        return (await kit.issues(home)).get("held_back")

    found = await eventually(issue)
    assert found["is_fixable"]
    assert found["translation_placeholders"]["integrations"] == "`moon`, `vault`"
    assert cause in found["translation_placeholders"]["cause"]
    assert [each for each in await kit.issues(home) if "untested" not in each] == [
        "held_back"
    ]
    assert not (await home.ws("get_config"))["recovery_mode"]
    for domain in ("vault", "moon"):
        [entry] = await home.ws("config_entries/get", domain=domain)
        assert entry["state"] != "loaded"
        assert await home.imported_modules(domain) == []


async def submit_and_restart(kit, home, issue_id, **answer):
    await kit.fix(home, issue_id, answer)
    assert await home.wait_for_exit() == 100
    await home.stop()


def home_on(kit, release):
    sandboxes = {"vault": "safe", "moon": "sky"}
    env = {"PYTHONPATH": str(release.folder)}
    return kit.home("vault", sandboxes=sandboxes, env=env)


async def prepare(home):
    await home.flow("vault")
    await home.flow("moon", {})
    await home.entry("moon")
    await keep(home, 1)
    await home.stop()


async def test_the_way_out_needs_none_of_the_rest_and_leads_back(kit, release):
    async with home_on(kit, release) as home:
        await prepare(home)
        folder = home.config_dir / "custom_components/sandbox"
        shutil.copytree(folder, whole := kit.directory / "whole")
        needed = {folder / f"{each}.py" for each in FOR_THE_WAY_OUT}
        for path in folder.rglob("*.py"):
            if not (path in needed or path.parent.name == "fallback"):
                path.write_text("raise RuntimeError('a name is gone')\n")

        await home.start()
        await assert_held_back(kit, home, "a name is gone")
        step = await kit.fix(home, "held_back", {"integrations": []})
        assert step["errors"] == {"base": "none_chosen"}
        await submit_and_restart(kit, home, "held_back", integrations=["vault"])

        await home.start()
        assert await kept(home) == everywhere(1)
        assert await is_on_main(home)
        issue = (await kit.issues(home))["held_back"]
        assert issue["translation_placeholders"]["integrations"] == "`moon`"
        await keep(home, 2)
        await home.stop()

        # Sandbox is updated. Only the user's word moves the integration.
        shutil.copytree(whole, folder, dirs_exist_ok=True)
        await home.start()
        assert await kept(home) == everywhere(2)
        assert await is_on_main(home)
        await home.entry("moon")
        await home.sandbox_pid("moon")
        await keep(home, 3)

        async def is_offered():
            return "move_back" in await kit.issues(home)

        await eventually(is_offered)
        await submit_and_restart(kit, home, "move_back")

        await home.start()
        assert await kept(home) == everywhere(3)
        assert (await kit.group(home, "safe"))["pid"] == await home.sandbox_pid("vault")
        assert not {"held_back", "move_back"} & set(await kit.issues(home))


async def test_what_never_had_a_sandbox_keeps_all_its_data_on_main(kit):
    """A move that the user has not looked at would leave `strongbox` behind."""
    async with kit.home("vault", "gadget", sandboxes={"gadget": "shed"}) as home:
        await home.stop()
        save_released(home.config_dir, ["gadget", "vault"])
        await home.start()
        await home.flow("vault")
        await keep(home, 1)

        async def offer():
            return (await kit.issues(home)).get("move_back")

        named = (await eventually(offer))["translation_placeholders"]["integrations"]
        assert named == "`gadget`"
        await submit_and_restart(kit, home, "move_back")

        await home.start()
        assert await kept(home) == everywhere(1)
        assert await is_on_main(home)
        await kit.add_gadget(home)
        await home.sandbox_pid("gadget")


async def test_a_name_that_main_or_a_child_cannot_do_without(kit, release):
    async with home_on(kit, release) as home:
        await prepare(home)

        release.substitute(r"\b_get_component\b", "_get_code", "loader.py")
        await home.start()
        await assert_held_back(kit, home, "Integration._get_component")
        await home.stop()

        # Now there is no way into the loader at all.
        release.substitute(r"\bresolve_from_root\b", "resolve_in_root", "loader.py")
        await home.start()
        await assert_held_back(kit, home, "resolve_from_root")
        await home.stop()

        release.undo()
        release.substitute(r"\b_FileStoreIO\b", "_StoreFile", "helpers/storage.py")
        release.substitute(r"(MAJOR_VERSION: Final =) \d+", r"\1 2099", "const.py")
        # What Sandbox wraps for the whole home may gain a parameter.
        migrate = r"(def async_migrate\(self, hass: HomeAssistant)"
        release.substitute(migrate, r"\1, why", "config_entries.py")
        release.substitute(r"(\.async_migrate\(hass)", r"\1, 1", "config_entries.py")
        await home.start()
        await assert_held_back(kit, home, "helpers.storage")
        issue = (await kit.issues(home))[f"untested_2099_{MINOR_VERSION}"]
        assert issue["translation_placeholders"]["running"] == f"2099.{MINOR_VERSION}"
        await submit_and_restart(kit, home, "held_back")

        await home.start()
        assert await kept(home) == everywhere(1)
        assert await is_on_main(home)
        await home.entry("moon")
        await eventually(lambda: "vault stays on main" in home.log)
        assert not {"held_back", "move_back"} & set(await kit.issues(home))


def test_the_newest_tested_release_is_the_one_that_the_tests_pin():
    pins = (Path(__file__).parents[2] / "requirements/dev.txt").read_text()
    pinned = re.search(r"(?m)^homeassistant==(\d+)\.(\d+)", pins).groups()

    assert tuple(map(int, pinned)) == NEWEST_TESTED
