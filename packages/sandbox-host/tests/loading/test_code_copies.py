"""The copy of a custom integration's folder."""

import os
import shutil
from types import SimpleNamespace

import pytest

from sandbox_host.loading import code_copies
from sandbox_host.loading.code_copies import ChangingError, Survey, code_to_run, prune
from sandbox_host.model import limits


@pytest.fixture
def lamp(tmp_path):
    folder = tmp_path / "custom_components/lamp"
    (folder / "data").mkdir(parents=True)
    (folder / "__init__.py").write_text("first")
    (folder / "data/table").write_text("table")
    return folder


def copies(tmp_path):
    return list(tmp_path.glob(".cache/sandbox.code/lamp/*"))


def test_an_unchanged_folder_is_not_copied_again(tmp_path, lamp, monkeypatch):
    copy = code_to_run(tmp_path, lamp)
    assert copy != lamp
    assert copy.parts[-2:] == ("custom_components", "lamp")
    (lamp / "__pycache__").mkdir()
    (lamp / "__pycache__/a.pyc").touch()
    monkeypatch.delattr(code_copies, "_make")

    assert code_to_run(tmp_path, lamp) == copy


def test_a_copy_outlasts_its_folder(tmp_path, lamp):
    first = code_to_run(tmp_path, lamp)
    (lamp / "__init__.py").write_text("second")
    assert not Survey.of(lamp).has_files_of(first)
    second = code_to_run(tmp_path, lamp)
    assert Survey.of(lamp).has_files_of(second)
    shutil.rmtree(lamp)

    assert (first / "__init__.py").read_text() == "first"
    prune(tmp_path, "lamp", [second])
    assert copies(tmp_path) == [second.parents[1]]
    assert (second / "__init__.py").read_text() == "second"


def test_a_torn_copy_is_made_again(tmp_path, lamp):
    (code_to_run(tmp_path, lamp) / "data/table").write_text("")

    assert (code_to_run(tmp_path, lamp) / "data/table").read_text() == "table"


def test_no_link_is_followed_and_no_pipe_opened(tmp_path, lamp):
    (secret := tmp_path / "secrets.yaml").write_text("secret")
    (lamp / "out").symlink_to("../../secrets.yaml")
    (lamp / "data/in").symlink_to(lamp / "__init__.py")
    (lamp / "loop").symlink_to("loop")
    os.mkfifo(lamp / "pipe")

    copy = code_to_run(tmp_path, lamp)

    assert (copy / "out").readlink() == secret
    assert (copy / "data/in").resolve() == copy / "__init__.py"
    assert not (copy / "pipe").exists()


@pytest.mark.parametrize("limit", ["MAX_CODE_BYTES", "MAX_CODE_FILES", "disk"])
def test_without_room_it_runs_where_it_is(tmp_path, lamp, monkeypatch, caplog, limit):
    if limit == "disk":
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=100))
    else:
        monkeypatch.setattr(limits, limit, 2)

    assert code_to_run(tmp_path, lamp) == lamp
    assert copies(tmp_path) == []
    assert "lamp runs from its installed folder" in caplog.text


@pytest.mark.parametrize("change", ["added", "removed"])
def test_half_of_an_update_is_not_kept(tmp_path, lamp, monkeypatch, change):
    def meddle(source, target):
        if change == "added":
            (lamp / "late.py").touch()
        else:
            (lamp / "data/table").unlink(missing_ok=True)

    monkeypatch.setattr(shutil, "copyfileobj", meddle)

    with pytest.raises(ChangingError):
        code_to_run(tmp_path, lamp)
    assert copies(tmp_path) == []
