"""Requirements go into the group's own folder, from a confined installer."""

from importlib.util import find_spec
import json
import shutil

from sandbox_testing import Home

# Main itself would want a library for its default two-factor module.
PLAIN = "homeassistant:\n  auth_mfa_modules: []\n"


def needy_as(kit, domain, *requirements):
    """Return a copy of `needy` with another domain and other requirements."""
    folder = kit.directory / domain
    folder.mkdir()
    for name in ("__init__.py", "config_flow.py"):
        source = (kit.components / "needy" / name).read_text()
        (folder / name).write_text(source.replace('"needy"', f'"{domain}"'))
    manifest = json.loads((kit.components / "needy/manifest.json").read_text())
    manifest |= {"domain": domain, "requirements": requirements}
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return folder


def installed(home, group):
    folders = home.config_dir.glob(f".cache/sandbox/{group}/*/*.dist-info")
    return {each.stem for each in folders}


async def test_two_groups_have_two_versions(kit, index, mechanism):
    config_dir = kit.directory / "home"
    config_dir.mkdir()
    (secret := config_dir / "secrets.yaml").write_text("password: of the test")
    (outside := kit.directory / "outside").mkdir()
    outside.chmod(0o777)
    index.add_wheel(
        "needy_library",
        "1.0",
        "from needy_words import GREETING\nBUILD = None",
        ["needy-words", "aiohttp"],
    )
    index.add_wheel("needy_words", "1.0", "GREETING = 'one'")
    index.add_sdist(
        "needy_library",
        "2.0",
        "from needy_build import BUILD\nGREETING = 'two'",
        secret=str(secret),
        outside=str(outside / "left"),
    )
    home = Home(
        config_dir,
        sandboxes={"needy": "old", "greedy": "new"},
        custom_components=[
            kit.components / "needy",
            needy_as(kit, "greedy", "needy-library==2.0"),
        ],
        configuration=f"{PLAIN}sandbox:\n  groups:\n    old:\n      network: false",
        skip_pip=False,
        env=index.env | {"TOKEN_OF_THE_TEST": "secret"},
    )
    async with home:
        [step] = await home.flow("needy")
        await kit.require_mechanism(home, "old")
        assert step["type"] == "create_entry", step
        await home.flow("greedy")
        old = (await home.wait_for_state("needy.library", "one"))["attributes"]
        new = (await home.wait_for_state("greedy.library", "two"))["attributes"]
        assert await home.sandbox_pid("needy") != await home.sandbox_pid("greedy")

        assert installed(home, "old") == {"needy_library-1.0", "needy_words-1.0"}
        assert installed(home, "new") == {"needy_library-2.0"}
        assert find_spec("needy_library") is None
        assert (old["could"], new["could"]) == ([], ["open a socket"])
        assert new["build"] == {
            "read": "refused",
            "write": "refused",
            "write_own": "done",
            "variable": None,
        }
        assert not list(outside.iterdir())


async def test_a_failed_install_says_why_and_is_tried_again(kit, index):
    index.add_wheel("needy_library", "1.0", "GREETING = BUILD = 'hello'")
    async with kit.home(
        "needy", skip_pip=False, env=index.env, configuration=PLAIN, forked=True
    ) as home:
        await home.flow("needy")
        await home.wait_for_state("needy.library", "hello")

        # Now it can only be had with an aiohttp that Home Assistant forbids.
        await home.stop()
        shutil.rmtree(home.config_dir / ".cache/sandbox/needy")
        source = "GREETING = BUILD = 'again'"
        index.add_wheel("needy_library", "1.0", source, ["aiohttp<3"])
        await home.start()
        reason = (await home.entry("needy", "setup_retry"))["reason"]
        assert "Unable to install needy-library==1.0" in reason
        assert "aiohttp" in reason
        [step] = await home.flow("needy")
        assert "needy-library" in step["description_placeholders"]["cause"]

        index.add_wheel("needy_library", "1.0", source)
        await home.wait_for_state("needy.library", "again", timeout=60)


async def test_a_url_and_an_extra_index_that_is_down(kit, index):
    index.add_wheel("needy_words", "1.0", "GREETING = BUILD = 'linked'")
    wheel = index.add_wheel(
        "needy_library", "3.0", "from needy_words import *", ["needy-words"]
    )
    linked = needy_as(kit, "linked", f"needy-library@{index.url(f'/files/{wheel}')}")
    async with Home(
        kit.directory / "home",
        sandboxes={"linked": "linked"},
        custom_components=[linked],
        configuration=PLAIN,
        skip_pip=False,
        env=index.env | {"UV_EXTRA_INDEX_URL": index.url("/down")},
        forked=True,
    ) as home:
        [step] = await home.flow("linked")
        assert step["type"] == "create_entry", step
        await home.wait_for_state("linked.library", "linked")
        await home.sandbox_pid("linked")


async def test_skip_pip_installs_nothing(kit):
    async with kit.home("needy") as home:
        assert (await kit.error(home.flow("needy")))["status"] == 404
        await home.sandbox_pid("needy")
        await home.wait_for_log("No module named 'needy_library'")
        assert installed(home, "needy") == set()


async def test_a_conflict_in_a_shared_group_is_refused_by_name(kit, index):
    for version in ("1.0", "2.0"):
        words = f"needy-words=={version}"
        index.add_wheel("needy_words", version, f"GREETING = BUILD = '{version}'")
        index.add_wheel("needy_library", version, "from needy_words import *", [words])
    index.add_wheel("needy_more", "1.0", "", ["needy-words>=2"])
    index.add_wheel("needy_less", "1.0", "", ["needy-words"])
    others = {
        "greedy": "needy-library==2.0",
        "wordy": "needy-more==1.0",
        "modest": "needy-less==1.0",
    }
    needy = needy_as(kit, "needy", "needy-library==1.0")
    async with Home(
        kit.directory / "home",
        sandboxes=dict.fromkeys(("needy", *others), "shared"),
        custom_components=[needy, *(needy_as(kit, *each) for each in others.items())],
        configuration=PLAIN,
        skip_pip=False,
        env=index.env,
        forked=True,
    ) as home:
        await home.flow("needy")
        await home.wait_for_state("needy.library", "1.0")

        for domain, package in (("greedy", "needy-library"), ("wordy", "needy-words")):
            [step] = await home.flow(domain)
            assert (
                f"{domain} needs {package} 2.0, but needy in the same sandbox needs"
                f" {package}==1.0"
            ) in step["description_placeholders"]["cause"]
        await home.flow("modest")
        await home.wait_for_state("modest.library", "1.0")
        assert installed(home, "shared") == {
            f"needy_{each}-1.0" for each in ("library", "words", "less")
        }

        manifest = home.config_dir / "custom_components/needy/manifest.json"
        manifest.write_text(manifest.read_text().replace("==1.0", "==2.0"))
        await home.restart()
        await home.entry("needy", timeout=60)
        assert {"needy_library-2.0", "needy_words-2.0"} < installed(home, "shared")
