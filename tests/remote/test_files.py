"""The private folder of a sandbox on another machine, as its user meets it."""

from contextlib import closing
import sqlite3
import tarfile

from sandbox_testing import eventually


async def do(home, **data):
    await home.entry("archivist", timeout=60)
    return await home.call("archivist.do", return_response=True, **data)


async def backed_up(home, target):
    """Make a backup, and return the folder of `shed` in it."""
    await home.ws("backup/generate", agent_ids=["backup.local"])

    async def outcome():
        info = await home.ws("backup/info")
        return info["state"] == "idle" and info["last_action_event"]

    assert (await eventually(outcome, 90))["state"] == "completed"
    [backup] = (home.config_dir / "backups").glob("*.tar")
    with (
        tarfile.open(backup) as outer,
        tarfile.open(fileobj=outer.extractfile("homeassistant.tar.gz")) as inner,
    ):
        own = [each for each in inner if each.name.startswith("data/sandbox/shed/")]
        inner.extractall(target, own, filter="data")
    backup.unlink()
    return target / "data/sandbox/shed"


def notes_in(folder):
    with closing(sqlite3.connect(folder / "archivist.db")) as database:
        return [text for (text,) in database.execute("SELECT text FROM notes")]


async def move_notes(home, group):
    fields = {"integrations": ["archivist"], "group": group}
    [move] = (await home.ws("sandbox/preview_move", **fields))["moves"]
    return [each["key"].removeprefix("move_note.") for each in move["notes"]]


async def test_files_are_backed_up_and_move_along(far_away, kit):
    async with far_away.home("archivist", sandboxes={"archivist": "shed"}) as home:
        host = far_away.host()
        client = await host.pair(home, "shed")
        here, there = (e / "sandbox/shed" for e in (home.config_dir, client.keep))
        await home.flow("archivist", {"shelf": "shelf"})

        assert not (client.keep / "custom_components").exists()
        await do(home, note="first", file="www/archivist/door.jpg", text="picture")
        assert await home.request("GET", "/local/archivist/door.jpg") == b"picture"
        (home.config_dir / "prices.yaml").write_text("cheap")
        await home.ws("sandbox/grant", integration="archivist", files="prices.yaml")
        assert (await do(home, file="prices.yaml"))["text"] == "cheap"

        answer = await do(home, note="second", text="from there")
        assert answer["entry"] == {"shelf": str(there / "shelf")}
        folder = await backed_up(home, kit.directory / "connected")
        assert notes_in(folder) == ["first", "second", "ready"]

        await do(home, note="last")
        assert await move_notes(home, "attic") == ["back_here"]
        await home.ws("sandbox/assign", integration="archivist", group="attic")
        answer = await do(home, text="from here")
        assert answer["notes"][-1] == "last"
        assert answer["entry"] == {"shelf": str(here / "shelf")}
        await eventually(lambda: not (there / "archivist.db").exists())

        assert await move_notes(home, "shed") == ["elsewhere"]
        await home.ws("sandbox/assign", integration="archivist", group="shed")
        assert (await do(home))["text"] == "from here"

        # The machine dies, with a change that main has not got.
        client.kill()
        await home.ws("sandbox/unpair", group="shed")
        (there / "archivist.txt").write_text("never fetched")
        assert notes_in(await backed_up(home, kit.directory / "away"))[-1] == "last"
        assert await move_notes(home, "attic") == ["back_here", "old_copy"]
        await home.ws("sandbox/assign", integration="archivist", group="attic")
        assert (await do(home))["text"] == "from here"

        await host.pair(home, "shed")
        [aside] = await eventually(lambda: list(here.glob("archivist.txt*")))
        assert aside.read_text() == "never fetched"
        issue = (await kit.issues(home))["set_aside_shed"]
        assert aside.name in issue["translation_placeholders"]["files"]

        (there / "last words").touch()
    assert (here / "last words").exists()
