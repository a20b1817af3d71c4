"""Main is no deputy for an integration's data files, or for its private folder."""

import json
import os
import shutil
import stat

from homeassistant.backup_restore import RESTORE_BACKUP_FILE, restore_backup

from sandbox_testing import Home, eventually

SECRET = "the secret of the test"

SERVICES = """
.field: &field {required: true, example: 1}
run:
  fields:
    deed: {<<: *field, example: look}
"""


async def test_data_files(kit):
    (secret := kit.directory / "secret.json").write_text(f'{{"title": "{SECRET}"}}')
    source = shutil.copytree(kit.components / "gadget", kit.directory / "gadget")
    (source / "services.yaml").write_text(SERVICES)
    (source / "triggers.yaml").write_text(f"a: !include {secret}")
    (source / "icons.json").write_text("broken")
    (source / "brand").mkdir(exist_ok=True)
    (source / "brand/icon.png").write_text("icon")
    (other := kit.directory / "other").mkdir()
    (other / "manifest.json").write_text('{"domain": "gadget"}')
    gadget = kit.directory / "home/custom_components/gadget"
    for name in ("translations/de.json", "brand/logo.png"):
        (source / name).unlink(missing_ok=True)
        (gadget / name).parent.mkdir(parents=True)
        (gadget / name).symlink_to(secret)

    async with Home(
        kit.directory / "home",
        sandboxes={},
        custom_components=[source, other],
        forked=True,
    ) as home:
        await kit.add_gadget(home)
        await home.sandbox_pid("gadget")
        # Main reads this one only when asked, so long after any check at its start.
        (gadget / "services.yaml").write_text(f"run:\n  fields: !include {secret}")

        fields = (await home.ws("get_services"))["gadget"]["run"]["fields"]
        assert fields == {"deed": {"required": True, "example": "look"}}
        icons = await home.ws("frontend/get_icons", category="entity_component")
        assert "light" in icons["resources"]
        titles = await home.ws(
            "frontend/get_translations", language="de", category="title"
        )
        assert titles["resources"]["component.gadget.title"] == "Gadget"
        logo = await home.request("GET", "/api/brands/integration/gadget/logo.png")
        assert logo == b"icon"

        issues = await kit.issues(home)
        assert issues["gaps_gadget"]["translation_placeholders"][
            "gaps"
        ].splitlines() == [
            "- `file icons.json (it is not a JSON object)`",
            "- `file triggers.yaml (it has a YAML tag in line 1)`",
            "- `file translations/de.json (it is a link or a special file)`",
            "- `file brand/logo.png (it is a link or a special file)`",
        ]
        refusal = issues["manifest_refused_other"]["translation_placeholders"]
        assert "its domain is not other" in refusal["cause"]


def make_deep(folder, depth):
    """Make folders deeper than a path can name, with a file at the bottom."""
    descriptor = os.open(folder, os.O_RDONLY)
    for _ in range(depth):
        os.mkdir("deep", dir_fd=descriptor)
        descriptor, outer = os.open("deep", os.O_RDONLY, dir_fd=descriptor), descriptor
        os.close(outer)
    with os.fdopen(
        os.open("bottom", os.O_WRONLY | os.O_CREAT, dir_fd=descriptor), "w"
    ) as file:
        file.write("bottom")
    os.close(descriptor)


async def test_backup_and_restore(kit):
    (secret := kit.directory / "secret").write_text(SECRET)
    async with kit.home("gadget") as home:
        await kit.add_gadget(home)
        await home.sandbox_pid("gadget")
        # A confined child can make the last two, and an unconfined one all.
        private = home.config_dir / "sandbox/gadget"
        (private / "link").symlink_to(secret)
        (private / "loop").symlink_to(private)
        os.mkfifo(private / "pipe")
        (private / "locked").mkdir()
        (private / "locked/data").write_text("data")
        for name in ("locked/data", "locked"):
            (private / name).chmod(0)
        make_deep(private, 1100)

        await home.ws("backup/generate", agent_ids=["backup.local"])

        async def outcome():
            info = await home.ws("backup/info")
            return info["state"] == "idle" and info["last_action_event"]

        assert (await eventually(outcome))["state"] == "completed"
        assert (private / "link").readlink() == secret
        assert not list(private.glob("*.symlink"))
        [backup] = (home.config_dir / "backups").glob("*.tar")

    (restored := kit.directory / "restored").mkdir()
    order = {
        "path": str(backup),
        "password": None,
        "remove_after_restore": False,
        "restore_database": True,
        "restore_homeassistant": True,
    }
    (restored / RESTORE_BACKUP_FILE).write_text(json.dumps(order))
    assert restore_backup(str(restored))
    private = restored / "sandbox/gadget"
    contents = {each.read_text() for each in private.rglob("*") if each.is_file()}
    assert SECRET not in contents
    assert contents >= {"data", "bottom", str(secret)}
    assert stat.S_IMODE((private / "locked").stat().st_mode) == 0o700
    assert stat.S_IMODE((private / "locked/data").stat().st_mode) == 0o400
