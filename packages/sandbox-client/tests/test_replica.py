from enum import Enum

from sandbox_client.features.registries.replica import PendingWrites, changed


def test_mains_copy_of_an_unwritten_record_is_current():
    pending = PendingWrites()
    pending.write("other")

    assert pending.is_current("lamp", seen=0)


def test_a_copy_from_before_the_last_write_is_skipped():
    pending = PendingWrites()
    first, second = pending.write("lamp"), pending.write("lamp")

    assert not pending.is_current("lamp", seen=0)
    assert not pending.is_current("lamp", seen=first)
    assert pending.is_current("lamp", seen=second)
    assert pending.is_current("lamp", seen=second + 1)


def test_one_write_may_cover_several_records():
    pending = PendingWrites()
    both = pending.write("old", "new")
    pending.write("new")

    assert not pending.is_current("old", seen=both - 1)
    assert pending.is_current("old", seen=both)
    assert not pending.is_current("new", seen=both)


def test_an_answered_write_is_forgotten():
    pending = PendingWrites()
    pending.is_current("lamp", seen=pending.write("lamp"))

    assert pending.is_current("lamp", seen=0)


def test_only_what_would_be_stored_differently_has_changed():
    mode = Enum("Mode", {"ECO": "eco"})
    old = {"data": {"mode": mode.ECO}, "title": "Old", "version": 1, "other": 1}
    new = {"data": {"mode": "eco"}, "title": "New", "options": {}, "other": 2}

    assert changed(("data", "title", "options", "version"), old, new) == {
        "title": "New",
        "options": {},
    }
