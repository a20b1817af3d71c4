"""Whichever of Sandbox's files is lost, no integration starts on empty data."""

import os
import signal

from tests.support.vault import everywhere, is_on_main, keep, kept

from sandbox_host.placement import hook
from sandbox_testing import eventually


async def test_the_placements_the_hook_and_the_folder(kit):
    async with kit.home("vault", sandboxes={"vault": "safe"}) as home:
        config = home.config_dir
        await home.flow("vault")
        await keep(home, 1)

        await home.stop()
        (config / ".storage/sandbox.placements").unlink()
        await home.start()
        assert await kept(home) == everywhere(1)
        assert (await kit.group(home, "safe"))["pid"] == await home.sandbox_pid("vault")
        [issue] = (await kit.issues(home)).values()
        assert issue["issue_id"] == "placements_lost"
        assert issue["translation_placeholders"] == {"integrations": "`vault`"}
        await keep(home, 2)

        await home.stop()
        (config / "custom_components/__init__.py").write_text("")
        await home.start()
        assert await kept(home) == everywhere(2)
        assert await is_on_main(home)
        assert hook.is_present(config)
        assert list(await kit.issues(home)) == ["restart_for_hook"]
        await keep(home, 3)
        await kit.fix(home, "restart_for_hook")
        assert await home.wait_for_exit() == 100

        await home.restart()
        assert await kept(home) == everywhere(3)
        assert not await is_on_main(home)
        assert await kit.issues(home) == {}
        await keep(home, 4)

        await home.stop()
        (config / "custom_components/sandbox").rename(config / "deleted")
        await home.start()
        assert await kept(home) == everywhere(4)
        assert await is_on_main(home)


async def test_after_a_power_cut_what_lacks_data_on_main_is_stopped(kit):
    async with kit.home("vault") as home:
        config = home.config_dir
        await home.flow("vault")
        await keep(home, 1)
        await home.restart()
        await home.entry("vault")

        os.kill(home.pid, signal.SIGKILL)
        await home.wait_for_exit()
        await home.stop()
        assert b'"number": 1' in (config / ".storage/vault.codes").read_bytes()
        (config / "custom_components/__init__.py").write_text("")
        await home.start()
        await eventually(lambda: "vault lacks data on main" in home.log)
        await home.entry("vault", "not_loaded")

        await home.restart()
        assert await kept(home) == everywhere(1)
        assert not await is_on_main(home)
