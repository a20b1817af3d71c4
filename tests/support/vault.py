"""Steps with `vault`, which keeps a number in stores, a file and restore state."""

PLACES = ("vault.codes", "strongbox", "file", "sensor.with_row", "sensor.without_row")


async def keep(home, number, **options):
    await home.entry("vault")
    await home.call("vault.keep", number=number, **options)


async def kept(home):
    await home.entry("vault")
    return await home.call("vault.keep", return_response=True)


def everywhere(number):
    return dict.fromkeys(PLACES, number)


async def is_on_main(home):
    """Return where it runs, having proved that."""
    if await home.imported_modules("vault"):
        return True
    await home.sandbox_pid("vault")
    return False
