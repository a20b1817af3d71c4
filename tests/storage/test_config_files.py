"""Granted config files, and the move to main for what no grant can give."""

import json
import shutil

import pytest

from sandbox_host.admin import cli
from sandbox_testing import eventually

CONFIGURATION = """
auditor:
zone: {name: Office, latitude: 1, longitude: 1}
"""
FILES = {
    "rules.yaml": "first",
    "packages/hall.yaml": "hall",
    "packages/secrets.yaml": "key: inner",
    "secrets.yaml": "key: outer",
    "notes.txt": "notes",
    "client.pem": "key",
    ".storage/lovelace.attic": json.dumps(
        {"version": 1, "key": "lovelace.attic", "data": {"views": []}}
    ),
}
WITHHELD = [
    "- `reading .storage/auth (no sandbox is given it)`",
    "- `reading client.pem (it needs a permission for Files with this very name)`",
    "- `reading secrets.yaml (no sandbox is given it)`",
]
FIX = "/api/repairs/issues/fix"


async def do(home, deed, *arguments):
    data = {"deed": deed, "with": arguments}
    return (await home.call("auditor.do", return_response=True, **data))["result"]


async def ask_and_grant(kit, home):
    assert await do(home, "at_set_up") is None
    for name in ("secrets.yaml", ".storage/auth", "client.pem", "nowhere", "notes.txt"):
        assert await do(home, "open", name) == "FileNotFoundError"

    async def is_asked(value):
        return value in (await kit.asks(home, "auditor")).get("files", ())

    await eventually(lambda: is_asked("notes.txt"))
    assert await kit.asks(home, "auditor") == {"files": ["notes.txt", "rules.yaml"]}
    assert await do(home, "read_all") == {}
    await eventually(lambda: is_asked("**/*.yaml"))

    withheld = (await kit.issues(home))["gaps_auditor"]["translation_placeholders"]
    assert withheld["gaps"].splitlines() == WITHHELD

    error = await kit.error(kit.grant(home, "auditor", files="secrets.yaml"))
    assert "a sandbox is never given secrets.yaml" in error["message"]
    assert await do(home, "store", "lovelace.attic") is None
    await kit.grant(home, "auditor", files=["**/*.yaml", ".storage/*"])

    assert await do(home, "read_all") == {
        "configuration.yaml": (home.config_dir / "configuration.yaml").read_text(),
        "packages/hall.yaml": "hall",
        "rules.yaml": "first",
    }
    assert await do(home, "store", "lovelace.attic") == {"views": []}
    assert await do(home, "store", "auth_provider.homeassistant") is None
    assert await do(home, "open", ".storage/auth") == "FileNotFoundError"
    assert await do(home, "open", "rules.yaml", "a") == "PermissionError"
    assert await kit.asks(home, "auditor") == {"files": ["notes.txt"]}


async def follow_changes(kit, home):
    config, private = home.config_dir, home.config_dir / "sandbox/auditor"
    (config / "rules.yaml").write_text("second")
    assert (await do(home, "read_all"))["rules.yaml"] == "second"

    # With no action to hurry it.
    shutil.rmtree(config / "packages")
    (config / "alias.yaml").symlink_to("secrets.yaml")
    await eventually(lambda: not (private / "packages").exists())

    async def not_copied():
        return (await kit.issues(home)).get("not_copied_auditor")

    assert (await eventually(not_copied))["translation_placeholders"]["files"] == (
        "- `alias.yaml: it is a link or a special file`"
    )

    await kit.revoke(home, "auditor", files="**/*.yaml")
    assert not list(private.rglob("*.yaml"))
    assert await do(home, "read_all") == {}
    assert not await not_copied()


async def offer_the_move(kit, home):
    assert "gaps_auditor" not in await kit.issues(home)
    assert await do(home, "reach") is False
    await home.sandbox_pid("auditor")

    async def has_last_gap():
        return "zone.office" in str((await kit.issues(home)).get("gaps_auditor"))

    await eventually(has_last_gap)
    issue = {"handler": "sandbox", "issue_id": "gaps_auditor"}
    step = await home.request("POST", FIX, issue)
    assert step["description_placeholders"]["gaps"].splitlines() == [
        "- `direct access to the traces of automations and scripts`",
        "- `direct access to the integration system_log`",
        "- `looking into all your automations`",
        "- `direct access to the integration person, for its sensor entities`",
        "- `direct access to the entity zone.office`",
    ]
    for folder in ("sandbox/auditor", "."):
        (clash := home.config_dir / folder / "auditor.txt").write_text(folder)
    refused = await home.request("POST", f"{FIX}/{step['flow_id']}", {})
    assert "auditor.txt is in the way" in refused["description_placeholders"]["cause"]
    assert "move_waiting_auditor" not in await kit.issues(home)

    clash.unlink()
    step = await home.request("POST", FIX, issue)
    done = await home.request("POST", f"{FIX}/{step['flow_id']}", {})
    assert done["type"] == "create_entry"
    assert "move_waiting_auditor" in await kit.issues(home)


async def test_files_from_the_first_ask_to_the_move_to_main(kit):
    home = kit.home("auditor", configuration=CONFIGURATION)
    config, private = home.config_dir, home.config_dir / "sandbox/auditor"
    for name, text in FILES.items():
        (config / name).parent.mkdir(parents=True, exist_ok=True)
        (config / name).write_text(text)

    async with home:
        await ask_and_grant(kit, home)
        await follow_changes(kit, home)

        await home.stop()
        assert (private / ".storage/lovelace.attic").exists()
        cli.revoke(config, "auditor", files=[".storage/*"])
        cli.grant(config, "auditor", files=["rules.yaml"])
        await home.start()
        assert await do(home, "at_set_up") == "second"
        assert not list((private / ".storage").iterdir())

        await offer_the_move(kit, home)
        await home.restart()
        with pytest.raises(AssertionError, match="not in one running group"):
            await home.sandbox_pid("auditor")
        assert await do(home, "open", "notes.txt") == "opened"
        assert (config / "rules.yaml").read_text() == "second"
        assert not (private / "rules.yaml").exists()
        assert "gaps_auditor" not in await kit.issues(home)
