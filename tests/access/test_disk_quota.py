"""A home in which an integration reaches its limit of disk space."""

from contextlib import suppress

from sandbox_testing import CommandError, eventually

OPTIONS = "sandbox:\n  groups:\n    gadget: {disk: 16}\n"
TEN_MIB = (10 << 20) // len("kept")


async def test_a_sandbox_at_its_quota_is_named_held_and_freed(kit, mechanism):
    async def told():
        return (await kit.issues(home)).get("disk_gadget", {})

    async def is_held():
        return (await told()).get("translation_key") == "disk_quota_held"

    async with kit.home("gadget", configuration=OPTIONS) as home:
        await kit.add_gadget(home)
        await kit.require_mechanism(home, "gadget")
        pid = await home.sandbox_pid("gadget")
        await kit.run(home, "write_file", name="one", times=TEN_MIB)
        with suppress(CommandError):
            await kit.run(home, "write_file", name="two", times=2 * TEN_MIB)

        pid = await kit.replaced(home, pid)
        await eventually(is_held)
        words = (await told())["translation_placeholders"]
        assert (words["integrations"], words["limit"]) == ("gadget", "16")
        await home.wait_for_log("MiB on the disk, and its limit (disk) is 16")
        await kit.error(kit.run(home, "write_file", name="one"))
        assert (home.config_dir / "sandbox/gadget/one").stat().st_size == 10 << 20
        await kit.run(home, "save", answer=42)

        await kit.run(home, "delete_file", name="two")
        await kit.replaced(home, pid)

        assert await kit.saved(home) == 42
        await kit.run(home, "write_file", name="two")
        assert await told() == {}
