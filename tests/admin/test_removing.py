"""A home that has had Sandbox ends up as one that never had it."""

import json
import shutil

from sandbox_host.admin import cli
from sandbox_testing import Home, eventually

REGISTRIES = (
    *("core.config_entries", "core.device_registry", "core.entity_registry"),
    *("core.restore_state", "repairs.issue_registry"),
)


def traces(config_dir):
    """Return each path in the folder, and who is in each of the registries."""
    found = {
        str(each.relative_to(config_dir))
        for each in config_dir.rglob("*")
        if "__pycache__" not in each.parts
        and not each.name.startswith(("home-assistant", "marketplace."))
    }
    for name in REGISTRIES:
        found.discard(f".storage/{name}")
        path = config_dir / ".storage" / name
        data = json.loads(path.read_text())["data"] if path.exists() else {}
        for kind, items in data.items() if isinstance(data, dict) else [(name, data)]:
            for item in items if isinstance(items, list) else ():
                key = item.get("id") or item.get("entry_id") or item.get("issue_id")
                found.add(f"{kind}: {key or item['state']['entity_id']}")
    return found


async def test_nothing_is_left_behind_and_nothing_is_lost(kit):
    home = Home(
        kit.directory / "home",
        custom_components=[kit.components / "gadget"],
        forked=True,
    )
    root = home.config_dir
    async with home:
        await kit.add_gadget(home)
        await kit.run(home, "save", answer=41)
        await home.stop()
        before = traces(root)

        cli.install(root)
        cli.assign(root, "gadget", "custom.gadget")
        await home.start()
        await home.flow("sandbox", {})
        entry_id = (await home.entry("sandbox"))["entry_id"]
        await home.entry("gadget")
        await home.ws("sandbox/grant", integration="gadget", files="configuration.yaml")
        await home.call("sandbox.assign", integration="gadget", group="shed")
        await home.wait_for_state("sensor.sandbox_shed_state", "running")
        (root / "custom_components/gadget/news.txt").touch()
        await home.call("sandbox.restart", integration="gadget")
        assert await kit.saved(home) == 41
        await kit.run(home, "save", answer=42)
        await kit.run(home, "write_file", name="named_after_nobody.txt")
        assert not await home.imported_modules("gadget")
        assert (root / "sandbox/shed/configuration.yaml").exists()
        assert [*root.glob(".storage/sandbox.versions/gadget/previous-*")]
        # A record that a later release adds needs no word in the code that leaves.
        (root / ".storage/sandbox.novelty").touch()

        await home.request("DELETE", f"/api/config/config_entries/entry/{entry_id}")
        await eventually(lambda: kit.issues(home))
        await kit.fix(home, "removed")
        await home.wait_for_exit()
        await home.stop()
        shutil.rmtree(root / "custom_components/sandbox")

        new = {"named_after_nobody.txt", "custom_components/gadget/news.txt"}
        # Home Assistant makes its instance's id when anything first asks for it.
        assert (traces(root) ^ before) - {".storage/core.uuid"} == new
        assert (root / "named_after_nobody.txt").read_text() == "kept"
        await home.start()
        assert await kit.saved(home) == 42
        assert await home.imported_modules("gadget")
