"""A confined integration uses `multiprocessing` as it would on main."""

from tests.support.homebody import do


async def test_workers_and_locks(kit, mechanism):
    async with kit.home("homebody", configuration="homebody:") as home:
        await kit.require_mechanism(home, "homebody")

        assert await do(home, "workers.locks") == [
            *(True, False, False),
            *("ValueError", "AssertionError", "Full"),
            *(False, 1, 1),
        ]
        assert await do(home, "workers.pools") == [[4, 9], 16]
        assert await do(home, "workers.share") == [7, 7, 400, 0]
