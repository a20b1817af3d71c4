"""Backups go to sandboxed locations, and come back from them."""

from contextlib import suppress
from io import BytesIO
import json
import os
import random
import signal
import tarfile

from homeassistant.backup_restore import restore_backup
from tests.support.backups import DiskStation, agents, back_up, finished, webdav_server
from tests.support.servers import HOST

from sandbox_testing import eventually

LOCAL, BOX, NAS = "backup.local", "strongbox.a", "synology_dsm.NAS1"
BALLAST = random.Random(0).randbytes(3 * 2**20)


async def download(home, backup, agent, query=""):
    path = f"/api/backup/download/{backup['backup_id']}?agent_id={agent}{query}"
    return await home.request("GET", path)


def ballast_in(content):
    with (
        tarfile.open(fileobj=BytesIO(content)) as outer,
        tarfile.open(fileobj=outer.extractfile("homeassistant.tar.gz")) as inner,
    ):
        return inner.extractfile("data/ballast").read()


async def test_webdav_and_a_nas_keep_the_nightly_backups(kit):
    async def scenario(home, see):
        folder = home.config_dir.name
        (home.config_dir / "ballast").write_bytes(BALLAST)
        added = await home.flow("webdav", form | {"backup_path": f"/{folder}"})
        dav = f"webdav.{added[-1]['result']['entry_id']}"
        login = {"host": HOST, "port": str(nas.port), "username": "u", "password": "p"}
        place = {"backup_share": "/s", "backup_path": folder}
        await home.flow("synology_dsm", login | {"ssl": False}, place)
        await home.entry("synology_dsm")
        see("nas", await home.snapshot("synology_dsm"))
        await home.call("button.press", entity_id="button.nas_restart")
        see("names", sorted((await agents(home)).values()))

        await home.ws(
            "backup/config/update",
            create_backup={"agent_ids": [dav, NAS], "password": "key"},
            agents={NAS: {"protected": False}},
            retention={"copies": 1},
        )
        events = await home.subscribe("backup/subscribe_events")
        await back_up(home)
        backup = await back_up(home)
        info = await finished(home)
        assert info["backups"] == [backup]
        see("errors", [info["agent_errors"], backup["failed_agent_ids"]])
        see("protected", [backup["agents"][e]["protected"] for e in (dav, NAS)])
        see("kind", [backup["name"], backup["with_automatic_settings"]])
        details = await home.ws("backup/details", backup_id=backup["backup_id"])
        assert (details["agent_errors"], details["backup"]) == ({}, backup)
        sent = {e["agent_id"]: e["uploaded_bytes"] for e in events if "agent_id" in e}
        assert sent == {k: v["size"] for k, v in backup["agents"].items()}

        [stored] = (kit.directory / "dav" / folder).glob("*.tar")
        assert await download(home, backup, dav) == stored.read_bytes()
        assert ballast_in(await download(home, backup, dav, "&password=key")) == BALLAST
        assert ballast_in(await download(home, backup, NAS)) == BALLAST
        check = {"backup_id": backup["backup_id"], "agent_id": dav, "password": "no"}
        see("key", await kit.error(home.ws("backup/can_decrypt_on_download", **check)))
        see("unknown", await home.ws("backup/details", backup_id="unknown"))
        see("deleted", await home.ws("backup/delete", backup_id=backup["backup_id"]))
        assert not stored.exists()

        entry_id = dav.partition(".")[2]
        await home.request("DELETE", f"/api/config/config_entries/entry/{entry_id}")
        see("left", sorted(await agents(home)))
        assert not await kit.issues(home)

    async with webdav_server(kit.directory / "dav") as form, DiskStation() as nas:
        seen = await kit.twin(scenario, "webdav", "synology_dsm")

    assert seen["errors"] == [{}, []]
    assert seen["protected"] == [True, False]
    assert seen["left"] == [LOCAL, NAS]
    assert seen["nas"]["states"]["sensor.nas_memory_usage_real"]["state"] == "40"
    assert (nas.files, nas.orders) == ({}, ["reboot"] * 2)


async def test_a_home_is_restored_from_a_sandboxed_location(kit):
    async with webdav_server(kit.directory / "dav") as form, kit.home() as home:
        ballast = home.config_dir / "ballast"
        ballast.write_bytes(BALLAST)
        entry_id = (await home.flow("webdav", form))[-1]["result"]["entry_id"]
        dav = f"webdav.{entry_id}"
        await kit.entries_saved(home, entry_id)
        await home.ws(
            "backup/config/update",
            create_backup={"agent_ids": [dav, LOCAL], "password": "key"},
        )
        made = [(await back_up(home))["backup_id"] for _ in range(2)]
        ballast.unlink()

        with suppress(ConnectionError):
            await home.ws(
                "backup/restore", backup_id=made[0], agent_id=dav, password="key"
            )
        await home.wait_for_exit()
        await home.stop()
        assert restore_backup(str(home.config_dir))
        await home.start()

        assert ballast.read_bytes() == BALLAST
        await home.entry("webdav")
        assert await home.sandbox_pid("webdav")
        # The restored home has no record of either, as after a move.
        listed = (await finished(home))["backups"]
        assert {e["backup_id"] for e in listed if e["with_automatic_settings"]} == {
            *made
        }
        assert all(each["agents"].keys() == {dav, LOCAL} for each in listed)
        ledger = home.config_dir / ".storage/sandbox.backups"
        await eventually(lambda: ledger.exists() and made[1] in ledger.read_text())


async def test_a_location_gets_what_is_permitted_and_cannot_spoil_the_rest(kit):
    async def have(**changes):
        return await home.call("strongbox.set", return_response=True, **changes)

    async def failure():
        issue = (await kit.issues(home, "backup")).get("automatic_backup_failed")
        return issue and issue["translation_placeholders"]["failed_agents"]

    async def asks():
        return (await kit.asks(home, "strongbox")).get("use")

    async with kit.home("strongbox", configuration="strongbox:\n") as home:
        # It is no location until the user says so.
        assert await asks() == ["backups"]
        assert [*await agents(home)] == [LOCAL]
        await kit.grant(home, "strongbox", use=["backups"])
        assert (await agents(home))[BOX] == "Box a"

        plain = await back_up(home, agent_ids=[LOCAL, BOX])
        assert plain["failed_agent_ids"] == [BOX]
        assert await have() == {"hooks": ["pre", "post"], "stored": []}
        assert await asks() == ["unencrypted_backups"]
        issue = await eventually(lambda: issue_of(kit, home, "asks_strongbox"))
        assert "every password" in issue["translation_placeholders"]["asks"]
        await kit.grant(home, "strongbox", use=["unencrypted_backups"])
        sent = await back_up(home, agent_ids=[LOCAL, BOX])
        assert await download(home, sent, BOX) == await download(home, sent, LOCAL)

        # Lies about what it has cost the other location nothing.
        await home.ws(
            "backup/config/update",
            create_backup={"agent_ids": [LOCAL, BOX]},
            retention={"copies": 2},
        )
        first = await back_up(home)
        lies = {
            "future": "2999-01-01T00:00:00+00:00",
            "later": "2999-01-02T00:00:00+00:00",
            plain["backup_id"]: "2000-01-01T00:00:00+00:00",
            "../../up": first["date"],
            "undated": "never",
        }
        model = first | {"protected": False, "size": 1}
        await have(
            claims=[model | {"backup_id": k, "date": v} for k, v in lies.items()]
        )
        second = await back_up(home)
        listed = {each["backup_id"]: each for each in (await finished(home))["backups"]}
        assert {k for k, v in listed.items() if LOCAL in v["agents"]} == {
            each["backup_id"] for each in (plain, sent, first, second)
        }
        assert listed.keys() & lies.keys() == {"future", "later", plain["backup_id"]}
        restoring = home.ws("backup/restore", backup_id="../../up", agent_id=BOX)
        assert "not found" in (await kit.error(restoring))["message"]
        await kit.error(home.call("strongbox.create"))
        gaps = json.dumps(await issue_of(kit, home, "gaps_strongbox"))
        assert "listing the backup ../../up" in gaps
        assert "BackupManager.async_create_automatic_backup" in gaps

        # A crash fails its location by name, and the next backup arrives.
        await have(manner="stuck", claims=[])
        await home.ws("backup/generate_with_automatic_settings")
        await home.wait_for_state("strongbox.upload", "stuck")
        os.kill(await home.sandbox_pid("strongbox"), signal.SIGKILL)
        await eventually(failure)
        assert (await failure(), BOX in await agents(home)) == ("Box a", True)
        await finished(home)
        assert (await back_up(home))["agents"].keys() == {LOCAL, BOX}
        assert await kit.issues(home, "backup") == {}

        # So does withdrawing in the middle.
        await have(manner="leaving")
        assert (await back_up(home))["failed_agent_ids"] == [BOX]
        assert (await failure(), [*await agents(home)]) == ("Box a", [LOCAL])

        await home.call("strongbox.rename", old=BOX, new="strongbox.b")
        await home.call("strongbox.rename", old=LOCAL, new="backup.other")
        await have(boxes=["b"], manner="honest")
        config = (await home.ws("backup/config/info"))["config"]
        assert config["create_backup"]["agent_ids"] == [LOCAL, "strongbox.b"]

        # Silence ends too, in a hook and in an upload.
        kit.set_limit(home, "BACKUP_ANSWER_SECONDS", 2)
        kit.set_limit(home, "BACKUP_STALL_SECONDS", 1)
        kit.set_limit(home, "CRASH_BUDGET", 1)
        await home.restart()
        await have(boxes=["b"], manner="stuck")
        assert (await back_up(home))["failed_agent_ids"] == ["strongbox.b"]
        await have(manner="unready")
        assert LOCAL in (await back_up(home))["agents"]
        assert "async_pre_backup" in json.dumps(await kit.issues(home))

        # Nor does an error in a hook cost the home its backup.
        await have(manner="broken")
        assert LOCAL in (await back_up(home))["agents"]
        assert "async_post_backup" in json.dumps(await kit.issues(home))
        await have(manner="honest")
        await back_up(home)
        assert "_backup," not in json.dumps(await kit.issues(home))

        await kit.revoke(home, "strongbox", use=["backups"])
        assert [*await agents(home)] == [LOCAL]

        # A sandbox that stays down keeps its location, which fails at once.
        await kit.grant(home, "strongbox", use=["backups"])
        os.kill(await home.sandbox_pid("strongbox"), signal.SIGKILL)

        async def is_down():
            return (await kit.group(home, "strongbox"))["state"] == "failed"

        await eventually(is_down)
        assert (await back_up(home))["failed_agent_ids"] == ["strongbox.b"]
        assert await failure() == "Box b"
        assert "not running" in (await finished(home))["agent_errors"]["strongbox.b"]


async def issue_of(kit, home, issue_id):
    return (await kit.issues(home)).get(issue_id)
