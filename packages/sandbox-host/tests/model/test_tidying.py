"""Main follows no link out of a child's folder, even one that is swapped in late."""

import os
from pathlib import PurePath
from types import SimpleNamespace

import pytest

from sandbox_host.model.file_moves import Files
from sandbox_host.model.tidying import prepare_restore
from sandbox_protocol.folders import tidying

OWN = PurePath("sandbox/one/lamp")


@pytest.fixture
def swap(config):
    """Return what turns the child's folder into a link to one of main's."""
    config.write(f"{OWN}/file", "the child's")
    config.write("outside/file", "main's")

    def swap():
        if not (folder := config.path / OWN).is_symlink():
            folder.rename(folder.with_name("was"))
            folder.symlink_to(config.path / "outside")

    return swap


@pytest.mark.parametrize(
    "use",
    [
        lambda files: files.listing(OWN),
        lambda files: files.copy(OWN / "file", PurePath("lamp")),
        lambda files: files.copy(PurePath("outside/file"), OWN / "new"),
        lambda files: files.have_same_content(OWN / "file", PurePath("outside/file")),
        lambda files: files.remove(OWN / "file"),
    ],
    ids=["list", "copy from", "copy to", "compare", "remove"],
)
def test_a_move_meets_a_swap_after_its_check(config, swap, monkeypatch, use):
    files = Files(config.path)
    monkeypatch.setattr(files, "obstacle", lambda path: None)
    monkeypatch.setattr(files, "is_folder", lambda path: path == OWN)
    swap()
    before = config.files()
    with pytest.raises(OSError, match=r"Not a directory|symbolic links"):
        use(files)
    assert config.files() == before


def test_tidying_meets_a_swap(config, swap, monkeypatch):
    (link := config.path / "outside/link").symlink_to("file")
    # It is asked between finding a folder and entering it.
    monkeypatch.setattr(tidying, "is_too_deep", lambda path: swap())
    assert tidying.tidy(config.path / OWN.parent) == []
    assert link.is_symlink()


def test_a_link_is_not_put_back_through_another(config, swap):
    (config.path / OWN / "link").symlink_to("file")
    [parked] = tidying.tidy(config.path / OWN.parent)
    swap()
    parked.put_back()
    assert os.listdir(config.path / "outside") == ["file"]  # noqa: PTH208


def test_a_restore_that_is_due_can_clear_the_folders(config):
    names = ("sandbox/one/locked", ".cache/sandbox.temp/one/locked")
    folders = [config.write(f"{name}/file", "data").parent for name in names]
    for folder in folders:
        folder.chmod(0)
    hass = SimpleNamespace(config=SimpleNamespace(path=config.path.joinpath))
    prepare_restore(hass)
    assert [each.stat().st_mode & 0o777 for each in folders] == [0, 0]
    config.write(".HA_RESTORE", "")
    prepare_restore(hass)
    assert [each.stat().st_mode & 0o777 for each in folders] == [0o700, 0o700]
