from itertools import count
import json
import os
from pathlib import PurePath
import re
import shutil

from homeassistant.components.backup.const import (
    EXCLUDE_DATABASE_FROM_BACKUP,
    EXCLUDE_FROM_BACKUP,
)
import pytest

from sandbox_host.admin import cli
from sandbox_host.admin.cli import install, status
from sandbox_host.model import limits
from sandbox_host.model.const import ARRIVALS_FILE, MOVES_FILE, PLACEMENTS_FILE
from sandbox_host.model.errors import PlacementError
from sandbox_host.model.file_moves import Files
from sandbox_host.model.folders import GroupFolders
from sandbox_host.placement.fallback.handover import Handover
from sandbox_host.placement.moving.arrivals import Arrivals
from sandbox_host.placement.moving.at_start import complete_moves
from sandbox_host.placement.moving.choice import choose
from sandbox_host.placement.moving.journal import Journal
from sandbox_host.placement.moving.plan import make_plan
from sandbox_host.placement.placer import Placer
from sandbox_host.placement.store import load_placements

RESTORE = "core.restore_state"


def assign(config_dir, *arguments):
    """Move, and take back what the command leaves for a start without Sandbox."""
    try:
        return cli.assign(config_dir, *arguments)
    finally:
        Handover(config_dir).take_back()


def store(key, data):
    return json.dumps({"version": 1, "key": key, "data": data})


def stored_state(entity_id, row, state="on"):
    return {
        "state": {"entity_id": entity_id, "state": state, "attributes": {}},
        "extra_data": None,
        "last_seen": "2026-01-01T00:00:00+00:00",
        "entity_registry_id": row,
    }


def restore_states(config, folder=".storage"):
    path = config.path / folder / RESTORE
    data = json.loads(path.read_bytes())["data"] if path.exists() else []
    return {each["state"]["entity_id"]: each["state"]["state"] for each in data}


def data_of(config):
    """Return all files but code, with restore state in a form that has no order."""
    files = {
        name: content
        for name, content in config.files().items()
        # The second is what an atomic write leaves when it is killed.
        if not re.search(r"^custom_components/|/tmp\w{8}$|/\.placements$", name)
        and name != ARRIVALS_FILE
    }
    return files | {
        name: restore_states(config, PurePath(name).parent)
        for name in files
        if name.endswith(RESTORE)
    }


@pytest.fixture
def home(config):
    """A home in which `lamp` has run on main."""
    config.add_custom("lamp")
    config.add_custom("lamp_post")
    config.set_entries("lamp")
    rows = {
        "entities": [
            {"id": "a", "entity_id": "light.lamp", "platform": "lamp"},
            {"id": "b", "entity_id": "lock.door", "platform": "other"},
        ],
        "deleted_entities": [{"id": "c", "entity_id": "light.old", "platform": "lamp"}],
    }
    config.write(".storage/core.entity_registry", store("core.entity_registry", rows))
    states = [("light.lamp", "a"), ("lock.door", "b"), ("light.old", "c")]
    config.write(
        f".storage/{RESTORE}", store(RESTORE, [stored_state(*each) for each in states])
    )
    config.write(".storage/lamp.hub", store("lamp.hub", {"count": 3}))
    config.write(".storage/lamp_key.pem", "secret").chmod(0o600)
    config.write("lamp/maps/floor", "map")
    Placer(config.path).keep({})
    config.write("custom_components/sandbox/boot.py", "")
    return config


def test_all_that_is_its_own_goes_round_and_comes_home(home):
    home.write(".storage/lamp/room", store("lamp/room", {}))
    home.write(".storage/lamp-cache.json", '{"version": 2}')
    home.write("bulbs.db", "named")
    (home.path / "lamp/empty").mkdir()
    before = data_of(home)

    assert assign(home.path, "lamp", "sky", ["bulbs.db"]).splitlines() == [
        "lamp runs in sky.",
        "Carried bulbs.db to sandbox/sky/bulbs.db",
        "Carried .storage/lamp/room to .storage/sandbox/sky/lamp/room",
        "Carried .storage/lamp-cache.json to sandbox/sky/.storage/lamp-cache.json",
        "Carried .storage/lamp.hub to .storage/sandbox/sky/lamp.hub",
        "Carried .storage/lamp_key.pem to sandbox/sky/.storage/lamp_key.pem",
        "Carried lamp/empty to sandbox/sky/lamp/empty",
        "Carried lamp/maps/floor to sandbox/sky/lamp/maps/floor",
        "Carried the restore state of light.lamp",
        "Carried the restore state of light.old",
    ]
    assert restore_states(home) == {"lock.door": "on"}
    assert not (home.path / "lamp").exists()

    assign(home.path, "lamp", "sea")
    assert not [name for name in home.files() if "/sky/" in name]
    assert GroupFolders(home.path, "sea").stores.read("lamp/room")
    assert set(restore_states(home, ".storage/sandbox/sea")) == {
        "light.lamp",
        "light.old",
    }

    assign(home.path, "lamp", "main")
    after = data_of(home)
    del before[PLACEMENTS_FILE], after[PLACEMENTS_FILE], after[MOVES_FILE]
    assert after == before
    assert (home.path / ".storage/lamp_key.pem").stat().st_mode & 0o777 == 0o600
    assert (home.path / "lamp/empty").is_dir()


def test_what_others_claim_stays_on_main(home):
    home.write("configuration.yaml", "a: !include sub/a.yaml\nb: !secret b")
    home.write("sub/a.yaml", "c: !include ../lamp/c.yaml\nfilename: lamp_view.yaml")
    for name in ("lamp/c.yaml", "lamp/secrets.yaml", "lamp_view.yaml", "lampshade"):
        home.write(name, "")
    home.write(".storage/lamp_post.hub", "")
    entry = {"cert": str(home.write("lamp.crt", "")), "folder": str(home.path)}
    entries = {"entries": [{"domain": "lamp", "source": "user", "data": entry}]}
    home.write(".storage/core.config_entries", store("core.config_entries", entries))
    (home.path / "lamp.db").symlink_to("lampshade")
    lines = assign(home.path, "lamp", "sky").splitlines()

    assert [each for each in lines if each.startswith("Left")] == [
        "Left .storage/lamp_post.hub: it belongs to lamp_post",
        "Left lamp/c.yaml: configuration.yaml includes it",
        "Left lamp/secrets.yaml: configuration.yaml includes it",
        "Left lamp.crt: an entry names it by its full path",
        "Left lamp.db: it is a link or a special file",
        "Left lamp_view.yaml: configuration.yaml includes it",
    ]
    assert {name for name in home.files() if name.startswith("sandbox/")} == {
        "sandbox/sky/.storage/lamp_key.pem",
        "sandbox/sky/lamp/maps/floor",
    }


@pytest.mark.parametrize(
    ("domain", "name"),
    [
        ("core", ".storage/core.config"),
        ("auth_provider", ".storage/auth_provider.homeassistant"),
        ("lovelace_resources", ".storage/lovelace_resources"),
        ("secrets", "secrets.yaml"),
        ("custom", "custom_components/planted/__init__.py"),
        ("www", "www/script.js"),
        ("home", "home-assistant_v2.db"),
        ("input", ".storage/input_boolean"),
        ("lamp", ".storage/lamp_post.hub"),
        ("lamp", "lamp_packages/planted.yaml"),
    ],
)
def test_nothing_comes_home_under_anothers_name(home, domain, name):
    home.add_custom(domain)
    home.write("configuration.yaml", "packages: !include_dir_named lamp_packages")
    assign(home.path, domain, "sky")
    planted = home.write(f"sandbox/sky/{name}", "planted")

    assert "\nLeft sandbox/sky/" in assign(home.path, domain, "main")
    assert planted.exists()
    assert not (home.path / name).exists()


def test_no_link_is_followed_out_of_a_private_folder(home):
    assign(home.path, "lamp", "sky")
    private = home.path / "sandbox/sky"
    secret = home.write("vault/lamp.secret", "secret")
    shutil.rmtree(private / ".storage")
    (private / ".storage").symlink_to(secret.parent)
    (private / "lamp.txt").symlink_to(secret)
    (private / "lamp/vault").symlink_to(secret.parent)
    os.mkfifo(private / "lamp.\x1b[2J")

    with pytest.raises(PlacementError, match="There is no lamp/vault/lamp"):
        assign(home.path, "lamp", "sea", ["lamp/vault/lamp.secret"])
    report = assign(home.path, "lamp", "main")
    assert report.count("it is a link or a special file") == 3
    assert "\x1b" not in report
    assert "secret" not in report
    assert secret.exists()

    home.write(".storage/lamp_key.pem", "key")
    with pytest.raises(PlacementError, match=r"sandbox/sky/\.storage is in the way"):
        assign(home.path, "lamp", "sky")


def test_restore_state_comes_home_only_for_its_own_rows(home):
    assign(home.path, "lamp", "sky")
    states = [
        stored_state("lock.door", "b", "unlocked"),
        stored_state("lock.door", None, "unlocked"),
        stored_state("lock.door", "a", "off"),
        stored_state("light.old", "c") | {"last_seen": 5},
        {"entity_registry_id": []},
        "nonsense",
    ]
    home.write(f".storage/sandbox/sky/{RESTORE}", store(RESTORE, states))
    assign(home.path, "lamp", "main")

    assert restore_states(home) == {"lock.door": "on", "light.lamp": "off"}


def test_a_store_wins_over_a_file_of_its_name(home):
    assign(home.path, "lamp", "sky")
    home.write("sandbox/sky/.storage/lamp.hub", "file")

    assert "sky/lamp.hub takes its place" in assign(home.path, "lamp", "main")
    assert "count" in (home.path / ".storage/lamp.hub").read_text()


def test_nothing_is_overwritten(home):
    home.write("sandbox/sky/lamp/maps/floor", "another map")
    before = home.files()

    with pytest.raises(PlacementError, match="floor is in the way of lamp/maps/floor"):
        assign(home.path, "lamp", "sky")
    assert home.files() == before
    home.write("sandbox/sky/lamp/maps/floor", "map")
    assert "Carried lamp/maps/floor" in assign(home.path, "lamp", "sky")


@pytest.mark.parametrize(
    ("name", "says"),
    [
        ("../config/lamp", "not a path within"),
        ("/lamp", "not a path within"),
        (".", "not a path within"),
        ("absent", "There is no absent in main"),
        (".storage", "Home Assistant's own"),
        (".storage/auth", "Home Assistant's own"),
        (".storage/http", "belongs to http"),
        ("lamp_post.db", "belongs to lamp_post"),
    ],
)
def test_a_named_file_is_checked(home, name, says):
    with pytest.raises(PlacementError, match=says):
        assign(home.path, "lamp", "sky", [name])


def test_a_forgotten_file_can_follow(home):
    home.write("bulbs.db", "")
    assign(home.path, "lamp", "sky")

    assert "Carried bulbs.db to" in assign(home.path, "lamp", "sky", ["bulbs.db"])
    with pytest.raises(PlacementError, match="belongs to lamp"):
        assign(home.path, "lamp_post", "sky", ["bulbs.db"])


def test_stores_must_fit_the_quota(home, monkeypatch):
    monkeypatch.setattr(limits, "MAX_STORE_BYTES_PER_GROUP", 10)

    with pytest.raises(PlacementError, match="quota of sky"):
        assign(home.path, "lamp", "sky")


def test_a_full_disk_undoes_the_move(home, monkeypatch):
    copy = Files.copy

    def fill_up(self, source, target):
        copy(self, source, target)
        if source.name == "floor":
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(Files, "copy", fill_up)
    before = home.files()

    with pytest.raises(OSError, match="No space"):
        assign(home.path, "lamp", "sky")
    assert home.files() == before


def start(config):
    return complete_moves(config.path, lambda: Placer(config.path))


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
@pytest.mark.parametrize(
    ("old", "new"), [("main", "sky"), ("sky", "sea"), ("sky", "main")]
)
def test_killed_at_any_step_it_is_whole_on_one_side(
    home, tmp_path, was_killed, old, new
):
    assign(home.path, "lamp", old)
    pristine = shutil.copytree(home.path, tmp_path / "pristine")
    whole = {old: data_of(home)}
    placer = Placer(home.path)
    plan = make_plan(placer, choose(placer, "lamp", new), {})
    assign(home.path, "lamp", new)
    whole[new] = data_of(home)

    sides = []
    for step in count():
        shutil.rmtree(home.path)
        shutil.copytree(pristine, home.path)
        if not was_killed(step, Journal(home.path).carry_out, plan, placer):
            break
        # The start that follows is killed too, each time at another step.
        was_killed(step % 11, start, home)
        start(home)
        sides.append(load_placements(home.path)["lamp"].group)
        assert data_of(home) == whole[sides[-1]], step

    assert sides == sorted(sides, key=[old, new].index)
    assert min(sides.count(old), sides.count(new)) > 5


def test_the_next_command_settles_an_interrupted_move(home, monkeypatch):
    install(home.path)
    with monkeypatch.context() as patch:
        patch.setattr(Journal, "settle", lambda self: None)
        assign(home.path, "lamp", "sky")

    assert "A move of lamp has not ended" in status(home.path)
    assign(home.path, "season", "sea")
    assert not (home.path / "lamp").exists()


def test_a_start_makes_the_moves_that_wait(home):
    journal = Journal(home.path)
    journal.requests["gone"] = {"group": "sky", "files": []}
    journal.requests["lamp"] = {"group": "sky", "files": []}
    journal.save()
    outcomes = start(home)

    assert outcomes.made["lamp"].restored == ["light.lamp", "light.old"]
    assert "No integration named 'gone'" in outcomes.failed["gone"][1]
    assert not (home.path / MOVES_FILE).exists()


@pytest.mark.parametrize(
    ("content", "says"),
    [
        ('{"version": 2}', "from a newer Sandbox"),
        (store("", {"requests": {}, "named": {}, "move": {"group": "x"}}), "damaged"),
    ],
)
def test_a_journal_that_cannot_be_read_stops_all_moves(home, content, says):
    home.write(MOVES_FILE, content)

    with pytest.raises(PlacementError, match=says):
        assign(home.path, "lamp", "sky")
    with pytest.raises(PlacementError, match=says):
        start(home)


@pytest.mark.parametrize("group", ["custom", "tts", "backups", "x.log"])
def test_a_backup_has_all_sandboxed_data(home, group):
    home.write("bulbs.db", "")
    assign(home.path, "lamp", group, ["bulbs.db"])

    def is_excluded(path):
        return any(
            PurePath("data", each).full_match(f"data/{pattern}")
            for each in (path, *PurePath(path).parents)
            for pattern in EXCLUDE_FROM_BACKUP + EXCLUDE_DATABASE_FROM_BACKUP
        )

    names = data_of(home)
    assert {MOVES_FILE, PLACEMENTS_FILE, f"sandbox/{group}/bulbs.db"} <= names.keys()
    assert f".storage/sandbox/{group}/{RESTORE}" in names
    assert list(filter(is_excluded, names)) == []
    # These are installed again, and would only swell a backup.
    assert is_excluded(
        GroupFolders(home.path, group).requirements.relative_to(home.path)
    )


def test_what_lies_beside_the_code_never_reaches_main(home):
    assign(home.path, "lamp", "sky")
    home.write("sandbox/sky/custom_components/lamp/token", "secret")

    assign(home.path, "lamp", "sea")
    lines = assign(home.path, "lamp", "main")

    assert "Left sandbox/sea/custom_components/lamp: Home Assistant itself" in lines
    assert [e for e in home.files() if e.endswith("/token")] == [
        "sandbox/sea/custom_components/lamp/token"
    ]


def test_only_pictures_go_to_and_from_mains_www(home):
    for name in ("map.PNG", "old.png", "card.js"):
        home.write(f"www/lamp/{name}", "main's")
    home.write("sandbox/one/www/lamp/old.png", "its own")

    def published():
        return sorted(each for each in home.files() if "www/" in each)

    cli.assign(home.path, "lamp", "one")
    home.write("sandbox/one/www/lamp/page.svg", "<script/>")
    cli.assign(home.path, "lamp", "two")
    assert published() == [
        *(f"sandbox/two/www/lamp/{e}" for e in ("map.PNG", "old.png", "page.svg")),
        *(f"www/lamp/{each}" for each in ("card.js", "old.png")),
    ]

    assert "page.svg: only pictures" in cli.assign(home.path, "lamp", "main")
    assert published() == [
        *(f"sandbox/two/www/lamp/{each}" for each in ("old.png", "page.svg")),
        *(f"www/lamp/{each}" for each in ("card.js", "map.PNG", "old.png")),
    ]


def test_only_a_move_from_main_counts_as_an_arrival_and_only_once(home):
    cli.assign(home.path, "lamp", "one")
    assert Arrivals(home.path).take() == ["lamp"]

    cli.assign(home.path, "lamp", "two")
    assert Arrivals(home.path).take() == []
    assert not (home.path / ARRIVALS_FILE).exists()
