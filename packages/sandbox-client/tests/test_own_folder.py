"""The folder that a custom integration may write to."""

import shutil

import pytest

from sandbox_client.features.lifecycle.own_folder import own_folder


@pytest.fixture
def ship(tmp_path):
    """Return what gives the folder of a version that has these files."""

    def ship(version, **files):
        if not (code := tmp_path / version / "lamp").exists():
            code.mkdir(parents=True)
            for name, text in ({"main_py": "__file__"} | files).items():
                (code / name.replace("_", ".")).write_text(text)
        return own_folder(code, tmp_path / "private")

    return ship


def content(folder):
    return {e.name: e.read_text() for e in folder.iterdir() if e.name != ".shipped"}


def test_code_that_never_looks_beside_itself_has_no_copy(tmp_path, ship):
    assert ship("one", main_py="import custom_components.lamp") == tmp_path / "one/lamp"
    assert not (tmp_path / "private").exists()


def test_an_update_keeps_data_and_replaces_what_it_ships(ship):
    own = ship("one", seed="1", table="1", gone="1", used="1")
    for name in ("seed", "table", "used", "token", "main.py", "extra.py"):
        (own / name).write_text("mine")

    assert ship("two", seed="1", table="2") == own
    assert content(own) == {
        "main.py": "__file__",
        "seed": "mine",
        "table": "2",
        "token": "mine",
        "used": "mine",
    }


def test_a_full_disk_stops_only_a_new_version(tmp_path, ship, monkeypatch):
    own = ship("one", table="1")

    def fail(*_):
        raise OSError("full")

    monkeypatch.setattr(shutil, "copyfile", fail)
    assert ship("one") == own
    assert ship("two", table="2") == tmp_path / "two/lamp"


@pytest.mark.parametrize(
    "record", [None, "", "[]", '{"version": 1, "files": {"a": 1}}']
)
def test_damage_is_mended(ship, record):
    own = ship("one", table="1")
    (own / "table").write_text("")
    (own / "token").write_text("mine")
    if record is not None:
        (own / ".shipped").write_text(record)

    assert content(ship("one")) == {
        "main.py": "__file__",
        "table": "1",
        "token": "mine",
    }


def test_what_links_lead_to_is_copied(tmp_path, ship):
    code = tmp_path / "one/lamp"
    (code / "data").mkdir(parents=True)
    (code / "data/main.py").write_text("__file__")
    (code / "www").symlink_to("data")
    (code / "data/up").symlink_to("..")
    (tmp_path / "secret").touch()
    (code / "out").symlink_to(tmp_path / "secret")
    (code / "broken").symlink_to("nowhere")

    own = ship("one")

    assert (own / "www/main.py").read_text() == "__file__"
    assert {each.name for each in own.iterdir()} == {".shipped", "data", "www"}
