"""Requirements go into the group's own folder."""

from importlib.util import find_spec
import shutil
from zipfile import ZipFile


def build_wheel(folder, name, source, requires=()):
    folder.mkdir(exist_ok=True)
    info = f"{name}-1.0.dist-info"
    metadata = ["Metadata-Version: 2.1", f"Name: {name}", "Version: 1.0"]
    with ZipFile(folder / f"{name}-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}.py", source)
        wheel.writestr(
            f"{info}/METADATA",
            "\n".join([*metadata, *(f"Requires-Dist: {r}" for r in requires)]),
        )
        wheel.writestr(
            f"{info}/WHEEL",
            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any",
        )
        wheel.writestr(f"{info}/RECORD", "")


async def test_installed_for_the_group_alone(kit, tmp_path):
    wheels = tmp_path / "wheels"
    build_wheel(
        wheels,
        "needy_library",
        "from needy_words import GREETING",
        ["needy-words", "aiohttp"],
    )
    build_wheel(wheels, "needy_words", "GREETING = 'hello'")
    (tmp_path / "uv.toml").write_text(
        f"no-index = true\nno-cache = true\nfind-links = ['{wheels}']"
    )
    env = {"UV_CONFIG_FILE": str(tmp_path / "uv.toml")}

    # Main itself would want a library for its default two-factor module.
    plain = "homeassistant:\n  auth_mfa_modules: []\n"

    async with kit.home("needy", skip_pip=False, env=env, configuration=plain) as home:
        await home.flow("needy")
        await home.wait_for_state("needy.library", "hello")
        await home.sandbox_pid("needy")
        [folder] = (home.config_dir / ".cache/sandbox/needy").iterdir()
        assert {each.name for each in folder.glob("*.dist-info")} == {
            "needy_library-1.0.dist-info",
            "needy_words-1.0.dist-info",
        }
        assert find_spec("needy_library") is None

        # Now it can only be had with an aiohttp that Home Assistant forbids.
        await home.stop()
        shutil.rmtree(folder)
        build_wheel(wheels, "needy_library", "GREETING = 'again'", ["aiohttp<3"])
        await home.start()
        reason = (await home.entry("needy", "setup_retry"))["reason"]
        assert "Unable to install needy-library==1.0" in reason
        assert "aiohttp" in reason
        [step] = await home.flow("needy")
        assert "needy-library" in step["description_placeholders"]["cause"]

        build_wheel(wheels, "needy_library", "GREETING = 'again'")
        await home.wait_for_state("needy.library", "again", timeout=60)


async def test_skip_pip_installs_nothing(kit):
    async with kit.home("needy") as home:
        assert (await kit.error(home.flow("needy")))["status"] == 404
        await home.sandbox_pid("needy")
        assert "No module named 'needy_library'" in home.log
        assert not (home.config_dir / ".cache/sandbox/needy").exists()
