"""Which notes wait while a long list is added, and that each arrives after it."""

import asyncio

from sandbox_host.features.registries.late_notes import LateNotes


async def test_each_held_note_is_sent_once_and_later_ones_do_not_wait():
    sent = asyncio.Queue()
    notes = LateNotes(sent.put_nowait)
    for key in range(1001):
        notes.expect(key)

    assert all(notes.hold(key) for key in range(1000))
    assert not notes.hold(0)
    assert not notes.hold("unordered")
    assert sent.empty()

    assert sorted([await sent.get() for _ in range(1000)]) == [*range(1000)]
    assert sent.empty()
    assert not notes.hold(1000)
