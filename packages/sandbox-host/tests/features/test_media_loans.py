"""How long a child may use the media that a call has named."""

import asyncio
from types import SimpleNamespace

from sandbox_host.features.media import media_loans
from sandbox_host.features.media.media_loans import Loan, Loans, Purpose

SONG = "media-source://media_source/local/song.mp3"


def lend():
    ended = asyncio.Queue()
    hass = SimpleNamespace(loop=asyncio.get_running_loop())
    return Loans(hass, ended.put_nowait), Loan(Purpose.PLAY, frozenset({SONG})), ended


async def test_a_loan_ends_some_time_after_its_call(monkeypatch):
    monkeypatch.setattr(media_loans, "MEDIA_LOAN_SECONDS", 0)
    loans, loan, ended = lend()

    with loans.during(loan):
        assert loans.of(SONG) == [loan]
        assert loans.of(SONG + "4") == []
    assert loans.of(SONG) == [loan]

    assert await ended.get() is loan
    assert loans.of(SONG) == []


async def test_loans_do_not_pile_up(monkeypatch):
    monkeypatch.setattr(media_loans, "MAX_LOANS", 2)
    loans, loan, ended = lend()

    for _ in range(5):
        with loans.during(loan):
            pass
    assert len(loans.of(SONG)) == 2

    loans.close()
    assert loans.of(SONG) == []
    assert ended.qsize() == 5
