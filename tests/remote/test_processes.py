"""A group's processes on another machine, from their start to their end."""


async def test_a_remote_sandbox_does_its_main_job(far_away, kit):
    async with far_away.home("gadget") as home:
        client = await far_away.host().pair(home, "gadget")
        await kit.main_job(home)
        await home.restart()
        await client.running(home)
        assert await kit.saved(home) == 42
        assert await client.stop() == 0
