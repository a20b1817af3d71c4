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


async def test_a_list_is_not_over_while_its_entities_get_their_first_states(
    monkeypatch,
):
    timers, sent = [], []
    loop = asyncio.get_running_loop()
    with monkeypatch.context() as patch:
        patch.setattr(loop, "call_later", lambda _, action: timers.append(action))
        notes = LateNotes(sent.append)
        for key in range(5):
            notes.expect(key)

        for key in range(5):
            assert notes.hold(key)
            timers.pop()()
        assert not sent

        timers.pop()()
    assert sorted(sent) == [*range(5)]
