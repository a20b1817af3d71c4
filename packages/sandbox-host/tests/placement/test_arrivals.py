"""What an integration names counts as the user's choice once only."""

import errno

from sandbox_host.placement.moving import arrivals
from sandbox_host.placement.moving.arrivals import Arrivals


def test_an_arrival_is_struck_even_on_a_full_disk(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    Arrivals(tmp_path).note_tracked({"acme": ["lock.front"]})
    Arrivals(tmp_path).note_arrived(["acme"])
    monkeypatch.setattr(arrivals, "save_store", fail)

    assert Arrivals(tmp_path).take() == ["acme"]
    assert Arrivals(tmp_path).take() == []
