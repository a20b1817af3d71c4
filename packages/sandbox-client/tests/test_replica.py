from enum import Enum

from sandbox_client.features.replica import Ledger, changed


def test_mains_copy_of_an_unwritten_record_is_current():
    ledger = Ledger()
    ledger.write("other")

    assert ledger.is_current("lamp", seen=0)


def test_a_copy_from_before_the_last_write_is_skipped():
    ledger = Ledger()
    first, second = ledger.write("lamp"), ledger.write("lamp")

    assert not ledger.is_current("lamp", seen=0)
    assert not ledger.is_current("lamp", seen=first)
    assert ledger.is_current("lamp", seen=second)
    assert ledger.is_current("lamp", seen=second + 1)


def test_one_write_may_cover_several_records():
    ledger = Ledger()
    both = ledger.write("old", "new")
    ledger.write("new")

    assert not ledger.is_current("old", seen=both - 1)
    assert ledger.is_current("old", seen=both)
    assert not ledger.is_current("new", seen=both)


def test_an_answered_write_is_forgotten():
    ledger = Ledger()
    ledger.is_current("lamp", seen=ledger.write("lamp"))

    assert ledger.is_current("lamp", seen=0)


def test_only_what_would_be_stored_differently_has_changed():
    mode = Enum("Mode", {"ECO": "eco"})
    old = {"data": {"mode": mode.ECO}, "title": "Old", "version": 1, "other": 1}
    new = {"data": {"mode": "eco"}, "title": "New", "options": {}, "other": 2}

    assert changed(("data", "title", "options", "version"), old, new) == {
        "title": "New",
        "options": {},
    }
