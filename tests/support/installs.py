"""Environments outside the checkout, which have none of its packages."""

import asyncio
from contextlib import asynccontextmanager
import os
from pathlib import Path
import subprocess
import sys
import sysconfig

from tests.support.servers import find
import yaml

CHECKOUT = Path(__file__).parents[2]
PINS = str(CHECKOUT / "requirements/dev.txt")
# The tests have no network. scripts/setup has left these versions in uv's cache.
OFFLINE = {"UV_OFFLINE": "1", "UV_CONSTRAINT": PINS, "UV_BUILD_CONSTRAINT": PINS}
_LEFT_OUT = ("matplotlib", "mypy", "playwright")


def run(*command, env=(), **options):
    """Run a command outside the checkout, and return what it printed."""
    done = subprocess.run(
        [*map(str, command)],
        **{"cwd": "/", **options},
        env=os.environ | dict(env),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
        text=True,
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def remote_service(**variables):
    """Return the container in deploy/compose.yaml, as Compose reads it."""
    file = CHECKOUT / "deploy/compose.yaml"
    text = run(find("docker-compose"), "-f", file, "config", env=variables)
    return yaml.safe_load(text)["services"]["client"]


def site_packages(python):
    return next(python.parents[1].glob("lib/python3*/site-packages"))


def stock_python(folder):
    """Return an interpreter that has Home Assistant, as links to the tests' files."""
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    python = folder / "bin/python"
    packages = [
        each
        for each in Path(sysconfig.get_path("purelib")).iterdir()
        if "sandbox" not in each.name and not each.name.startswith(_LEFT_OUT)
    ]
    is_near = packages[0].stat().st_dev == folder.stat().st_dev
    run("cp", "-al" if is_near else "-a", *packages, site_packages(python))
    assert installed(python) == set()
    return python


def installed(python):
    """Return those of the project's packages that an interpreter can import."""
    code = "import sys, importlib.util as u; print(*filter(u.find_spec, sys.argv[1:]))"
    names = [f"sandbox_{each}" for each in ("client", "host", "protocol", "testing")]
    return set(run(python, "-c", code, *names).split())


@asynccontextmanager
async def client(*command, log, **options):
    """Run an external group's client, and stop it as a container engine would."""
    with log.open("ab") as output:
        process = await asyncio.create_subprocess_exec(
            *map(str, command), stdout=output, stderr=output, cwd="/", **options
        )
    try:
        yield process
    finally:
        if process.returncode is None:
            process.terminate()
        await process.wait()
        print(log.read_text())
