import asyncio

import pytest

from sandbox_client.ha.lookahead import Lookahead


class Steps:
    """Each item waits for its own answer."""

    def __init__(self, items, may_be_passed=lambda item: True, reach=4):
        self.log = []
        loop = asyncio.get_running_loop()
        self.answers = {each: loop.create_future() for each in items}
        self.ahead = Lookahead(items, self.step, may_be_passed, reach)

    async def step(self, item):
        self.log.append(f"{item} begins")
        try:
            await self.answers[item]
        except asyncio.CancelledError:
            self.log.append(f"{item} is cancelled")
            raise
        self.log.append(f"{item} ends")

    def answer(self, items):
        for each in items:
            asyncio.get_running_loop().call_soon(self.answers[each].set_result, None)


async def test_waits_overlap_and_items_end_in_order():
    steps = Steps("abc")
    steps.answer("cba")

    for _ in "abc":
        await steps.ahead.async_next()

    assert steps.log == [
        f"{item} {does}" for does in ("begins", "ends") for item in "abc"
    ]


async def test_nothing_begins_after_an_item_that_may_not_be_passed():
    steps = Steps("abc", lambda item: item != "b")
    steps.answer("abc")

    for _ in "abc":
        await steps.ahead.async_next()

    assert steps.log.index("b ends") < steps.log.index("c begins")


async def test_an_error_is_raised_in_its_own_turn():
    steps = Steps("abc")
    steps.answers["b"].set_exception(ValueError("b"))
    steps.answer("ac")

    await steps.ahead.async_next()
    with pytest.raises(ValueError, match="b"):
        await steps.ahead.async_next()
    await steps.ahead.async_next()

    assert steps.log[-2:] == ["a ends", "c ends"]


async def test_a_cancellation_reaches_all_that_has_begun():
    steps = Steps("abc", reach=2)

    with pytest.raises(TimeoutError):
        async with asyncio.timeout(0):
            await steps.ahead.async_next()
    steps.ahead.close()

    assert steps.log == ["a begins", "b begins", "a is cancelled", "b is cancelled"]


async def test_a_batch_is_told_of_before_any_of_it_ends():
    steps = Steps("abcdef")
    ahead = Lookahead(
        "abcdef", steps.step, lambda _: True, 4, lambda: steps.log.append("| batch")
    )

    for item in "abcdef":
        steps.answer(item)
        await ahead.async_next()

    assert "".join(line[0] for line in steps.log) == "abcd|abef|cdef"
