import pytest

from sandbox_testing import eventually


async def test_the_first_true_result_is_returned():
    results = iter([None, 0, "sync", [], "async"])

    async def later():
        return next(results)

    assert await eventually(lambda: next(results)) == "sync"
    assert await eventually(later) == "async"


async def test_a_lambda_that_returns_a_coroutine_is_awaited():
    async def give(value):
        return value

    with pytest.raises(AssertionError, match=r"still gave \[\] after 0.1 s"):
        await eventually(lambda: give([]), timeout=0.1)
