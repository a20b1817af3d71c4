"""Each way to install, outside the checkout. An external client has its own file."""

import json
from pathlib import Path
import re
import shutil
import subprocess
import sys
from zipfile import ZipFile

import pytest
from tests.support.installs import CHECKOUT, installed, run, site_packages, stock_python
from tests.support.servers import find

from sandbox_host.admin.cli import install
from sandbox_testing import Home

PACKAGES = ("protocol", "host", "client", "testing")


@pytest.fixture
def python(tmp_path):
    yield stock_python(tmp_path / "venv")
    shutil.rmtree(tmp_path / "venv")


def home_of(kit, python, prepare):
    """Return a home that the checkout has not touched, which `prepare` installs in."""
    home = Home(kit.directory / "home", python=python)
    lay_out, home.sandboxed = home._lay_out, True

    def lay_out_and_install(port):
        lay_out(port=port)
        prepare(home.config_dir)

    home._lay_out = lay_out_and_install
    return home


def add_gadget_code(kit, config_dir):
    shutil.copytree(kit.components / "gadget", config_dir / "custom_components/gadget")


def files(folder):
    found = (each for each in folder.rglob("*") if each.is_file())
    return {
        str(each.relative_to(folder)): each.read_bytes()
        for each in found
        if each.suffix != ".pyc"
    }


def assert_outside_the_checkout(pid):
    assert str(CHECKOUT / "packages") not in Path(f"/proc/{pid}/environ").read_text()


def pip_install(python, tmp_path, *requirements):
    """Install with an index that has a newer impostor for each of the names."""
    (impostors := tmp_path / "impostors").mkdir()
    for name in PACKAGES:
        stem = f"sandbox_{name}-0.99"
        with ZipFile(impostors / f"{stem}-py3-none-any.whl", "w") as wheel:
            metadata = f"Metadata-Version: 2.1\nName: sandbox-{name}\nVersion: 0.99"
            wheel.writestr(f"{stem}.dist-info/METADATA", metadata)
            wheel.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0")
            wheel.writestr(f"{stem}.dist-info/RECORD", "")
    options = ("--no-index", "--find-links", impostors, "--no-build-isolation")
    run(python, "-m", "pip", "install", *options, *requirements)
    assert installed(python) == {f"sandbox_{name}" for name in PACKAGES}


def from_wheels(tmp_path):
    for name in PACKAGES:
        project = (CHECKOUT / f"packages/sandbox-{name}/pyproject.toml").read_text()
        version = re.search(r'(?m)^version = "(.*)"', project)[1]
        run(CHECKOUT / "scripts/build-release", f"sandbox-{name}-v{version}", tmp_path)
    assert (tmp_path / "sandbox.zip").is_file()
    return tmp_path.glob("*.whl")


def from_git(tmp_path):
    repository, git = tmp_path / "repository", find("git")
    caches = shutil.ignore_patterns("__pycache__")
    shutil.copytree(CHECKOUT / "packages", repository / "packages", True, caches)
    shutil.copy(CHECKOUT / "LICENSE", repository)
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
        run(git, *author, *words, cwd=repository)
    url = f"git+file://{repository}#subdirectory=packages"
    return [f"sandbox-{name} @ {url}/sandbox-{name}" for name in PACKAGES]


@pytest.mark.parametrize("source", [from_wheels, from_git])
async def test_pip(kit, python, tmp_path, source):
    pip_install(python, tmp_path, *source(tmp_path))

    def prepare(config_dir):
        run(python.with_name("hass-sandbox"), "install", "--config", config_dir)
        add_gadget_code(kit, config_dir)

    async with home_of(kit, python, prepare) as home:
        assert_outside_the_checkout(await kit.main_job(home))


async def test_the_zip_runs_by_itself_and_an_upgrade_keeps_all(kit, python, tmp_path):
    run(CHECKOUT / "scripts/build-folder", built := tmp_path / "built")
    (other := tmp_path / "other").mkdir()
    install(other)
    assert files(other / "custom_components/sandbox") == files(built / "sandbox")

    def unpack(config_dir):
        shutil.rmtree(folder := config_dir / "custom_components/sandbox", True)
        shutil.unpack_archive(built / "sandbox.zip", folder)
        assert files(folder) == files(built / "sandbox")
        return folder

    async with home_of(kit, python, unpack) as home:
        assert (await home.flow("sandbox", {}))[-1]["description"] == "restart"
        add_gadget_code(kit, home.config_dir)
        await kit.fix(home, "restart_required")
        assert await home.wait_for_exit() == 100
        await home.restart()
        assert_outside_the_checkout(await kit.main_job(home))
        await home.ws("sandbox/assign", integration="gadget", group="attic")
        await kit.grant(home, "gadget", read=["zone.home"])
        packages = {m.split(".")[0] for m in await home.imported_modules("sandbox")}
        assert packages == {"custom_components", "sandbox_protocol"}

        await home.stop()
        manifest = unpack(home.config_dir) / "manifest.json"
        newer = json.loads(manifest.read_text()) | {"version": "9.0.0"}
        manifest.write_text(json.dumps(newer))
        await home.start()
        assert (await home.ws("manifest/get", integration="sandbox"))[
            "version"
        ] == "9.0.0"
        assert await kit.saved(home) == 42
        assert (await kit.group(home, "attic"))["pid"] == await home.sandbox_pid(
            "gadget"
        )
        assert await kit.run(home, "read_state", entity_id="zone.home") == "0"
    assert installed(python) == set()


async def test_vendored(kit, python, tmp_path):
    find("patch")
    core = site_packages(python) / "homeassistant"
    for _ in ("first", "as an upgrade"):
        run(CHECKOUT / "scripts/vendor", core.parent)
    for name in ("sandbox_protocol", "sandbox_client"):
        source = next(CHECKOUT.glob(f"packages/*/src/{name}"))
        shutil.copytree(source, core.parent / name)
    host = core / "components/sandbox"
    rules = ("--isolated", "--no-cache", "--target-version=py314", "--preview")
    run(sys.executable, "-m", "ruff", "check", *rules, "--select=SLF,F,PLC2701", host)
    assert not [
        name
        for name, text in files(host).items()
        if re.search(rb"protocol\.seams", text)
    ]

    def prepare(config_dir):
        run(
            python,
            "-m",
            "homeassistant.components.sandbox",
            "install",
            "-c",
            config_dir,
        )
        add_gadget_code(kit, config_dir)

    async with home_of(kit, python, prepare) as home:
        assert (await home.flow("sandbox", {}))[-1]["description"] is None
        assert (await home.ws("manifest/get", integration="sandbox"))["is_built_in"]
        await kit.main_job(home)
        await home.wait_for_state("sensor.sandbox_custom_gadget_restarts", "1")
        await home.flow("moon", {})
        await home.sandbox_pid("moon")
        [error] = re.findall(
            r"ERROR .*\[homeassistant.(?!components.camera).*", home.log
        )
        assert "Sandbox custom.gadget crashed" in error
    custom = {each.name for each in (home.config_dir / "custom_components").iterdir()}
    assert custom == {"gadget", "home_probe"}


def test_vendoring_into_another_release_changes_nothing(tmp_path):
    find("patch")
    (tmp_path / "loader.py").write_text("# Another release\n")

    done = subprocess.run(
        [CHECKOUT / "scripts/vendor", tmp_path],
        capture_output=True,
        check=False,
        text=True,
    )

    assert (done.returncode, files(tmp_path).keys()) == (1, {"loader.py"})
    assert done.stderr.startswith("core.patch does not fit this release")
