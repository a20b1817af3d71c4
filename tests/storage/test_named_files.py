"""Naming a file in an integration's form or YAML grants it."""

from tests.support.homebody import do

from sandbox_testing import eventually

CONFIGURATION = """
homebody:
  lists: [data/plants.csv, secrets.yaml, .storage/core.uuid, data, nowhere.txt]
"""
FILES = ("bins.ics", "client.pem", "data/plants.csv", "data/other.csv", "diary.txt")


async def test_named_files(kit, mechanism):
    home = kit.home("homebody", configuration=CONFIGURATION)
    config = home.config_dir
    (config / "data").mkdir(parents=True)
    for name in (*FILES, "secrets.yaml"):
        (config / name).write_text(f"name: {name}")

    async def add(**answers):
        return (await home.flow("homebody", answers))[-1]["type"]

    async def is_asked():
        return "diary.txt" in (await kit.asks(home, "homebody")).get("files", ())

    async with home:
        await kit.require_mechanism(home, "homebody")
        assert await do(home, "files.read", FILES[2]) == "name: data/plants.csv"

        assert await add(file="./bins.ics", other="diary.txt") == "create_entry"
        assert await add(file=str(config / "client.pem")) == "create_entry"
        for name in ("secrets.yaml", str(config / ".storage/auth"), "diary.txt"):
            assert await add(file=name) == "abort"
        await eventually(is_asked)
        listed = await home.ws("sandbox/grants", integration="homebody")
        assert listed["integrations"]["homebody"]["grants"] == {"files": [*FILES[:3]]}

        (config / "bins.ics").write_text("Tuesday")
        assert await do(home, "files.read", "bins.ics") == "Tuesday"
        assert await do(home, "files.read", str(config / "bins.ics")) == "Tuesday"
        assert await do(home, "files.read", str(config / "data/other.csv")) is None


async def test_a_moved_file_is_found_by_its_old_path(kit):
    home = kit.home("homebody", configuration="homebody:")
    home.config_dir.mkdir()
    (path := home.config_dir / "homebody.txt").write_text("mine")

    async with home:
        await home.sandbox_pid("homebody")
        assert await do(home, "files.read_in_the_loop", str(path)) == "mine"
        await home.wait_for_log("event loop by custom integration 'homebody'")
        listed = await home.ws("sandbox/grants", integration="homebody")
        assert listed["integrations"]["homebody"]["grants"] == {}
