import errno

import pytest

from sandbox_host.util import unwritten
from sandbox_host.util.unwritten import Backlog


@pytest.fixture
def disk(monkeypatch):
    """Writes fail with the error number that is put into this list."""
    errors, write_file = [], unwritten.write_file

    def write(*arguments):
        if errors:
            raise OSError(errors[0], "refused")
        write_file(*arguments)

    monkeypatch.setattr(unwritten, "write_file", write)
    return errors


def test_the_newest_content_waits_and_is_written_when_there_is_room(tmp_path, disk):
    backlog, told = Backlog(), []
    backlog.listeners.append(lambda: told.append(backlog.cause))
    kept, removed, replaced = (tmp_path / each for each in "abc")
    backlog.write(kept, b"old")
    disk.append(errno.ENOSPC)
    for path in (kept, removed, replaced):
        backlog.write(path, b"new")
    backlog.write(kept, b"newest")
    backlog.remove(removed)

    assert not backlog.retry()
    assert told == ["refused"]
    assert (kept.read_bytes(), backlog.read(kept)) == (b"old", b"newest")
    assert backlog.sizes(tmp_path) == {kept: 6, replaced: 3}

    disk.clear()
    backlog.write(replaced, b"later")
    assert backlog.retry()
    assert {each.name: each.read_bytes() for each in tmp_path.iterdir()} == {
        "a": b"newest",
        "c": b"later",
    }


def test_an_error_that_will_not_pass_is_the_writers(tmp_path, disk):
    disk.append(errno.ENOTDIR)

    with pytest.raises(NotADirectoryError):
        (backlog := Backlog()).write(tmp_path / "a", b"")
    assert backlog.read(tmp_path / "a") is None
