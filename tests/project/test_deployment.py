"""The files for GitHub, HACS and Docker, as far as they can be checked here."""

import json
from pathlib import Path
import re
import subprocess

from dockerfile_parse import DockerfileParser
from homeassistant.const import __version__
import pytest
from tests.support.installs import CHECKOUT, run
from tests.support.servers import find
import yaml

import sandbox_host


def test_the_workflows_pass_actionlint():
    workflows = sorted(CHECKOUT.glob(".github/workflows/*.yml"))

    run(find("actionlint"), "-shellcheck", find("shellcheck"), *workflows, cwd=CHECKOUT)

    assert [each.stem for each in workflows] == ["beta", "ci", "release"]


def test_the_scripts_for_other_machines_pass_shellcheck():
    scripts = ["scripts/test-arm", "scripts/test-image", "scripts/lib/arm_guest.sh"]

    run(find("shellcheck"), "-x", "--source-path=scripts", *scripts, cwd=CHECKOUT)


def test_the_workflows_name_only_tests_that_exist():
    text = "".join(each.read_text() for each in CHECKOUT.glob(".github/workflows/*"))
    patterns = re.findall(
        r"(?:packages/[\w-]+/)?tests(?:/[\w{},./]+|(?<=/tests))", text
    )

    named = run("bash", "-c", f"echo {' '.join(patterns)}").split()

    assert {"tests/ha/test_updates.py", "tests/flows/test_flows.py"} <= {*named}
    assert [each for each in named if not (CHECKOUT / each).exists()] == []


@pytest.mark.parametrize(
    ("tag", "says"),
    [
        ("sandbox-client-v9.9.9", "unlike sandbox-client-v9.9.9"),
        ("sandbox-nothing-v0.1.0", "is not the name of a package"),
        ("v0.1.0", "is not the name of a package"),
    ],
)
def test_a_tag_that_fits_no_package_builds_nothing(tmp_path, tag, says):
    command = [CHECKOUT / "scripts/build-release", tag, tmp_path]
    done = subprocess.run(command, capture_output=True, check=False, text=True)

    assert (done.returncode, [*tmp_path.iterdir()]) == (1, [])
    assert says in done.stderr


def test_hacs_is_told_the_truth():
    real = Path(sandbox_host.__file__).with_name("manifest.json")
    shown, hacs = (CHECKOUT / "manifest.json", CHECKOUT / "hacs.json")
    real, shown, hacs = (json.loads(each.read_text()) for each in (real, shown, hacs))
    project = (CHECKOUT / "packages/sandbox-host/pyproject.toml").read_text()

    assert shown.items() <= real.items()
    assert f'version = "{real["version"]}"' in project
    assert f'"homeassistant>={hacs["homeassistant"]}"' in project


def test_the_dockerfile_is_sound():
    with (CHECKOUT / "docker/Dockerfile").open("rb") as file:
        parser = DockerfileParser(fileobj=file)
        steps = [(each["instruction"], each["value"]) for each in parser.structure]
        images = parser.parent_images
    last = dict(steps[max(n for n, step in enumerate(steps) if step[0] == "FROM") :])
    script = "\n".join(value for name, value in steps if name == "RUN")

    run(find("shellcheck"), "--shell=sh", "-", input=script)
    # A virtual environment works only with the interpreter that made it.
    assert images == ["python:3.14-slim"] * 2
    assert last.keys() - {"COMMENT"} == {"FROM", "COPY", "USER", "ENTRYPOINT", "CMD"}
    assert int(last["USER"].partition(":")[0]) > 0
    assert ("ARG", f"HOME_ASSISTANT={__version__}") in steps


def test_the_compose_file_mounts_the_private_folder_alone():
    file = CHECKOUT / "docker/compose.yaml"
    text = run(find("docker-compose"), "-f", file, "config", env={"CONFIG": "/config"})
    [service] = yaml.safe_load(text)["services"].values()

    mounts = [(each["source"], each["target"]) for each in service["volumes"]]
    assert mounts == [("/config/sandbox/remote", "/data")]
    assert service["build"]["args"] == {"HOME_ASSISTANT": __version__}
    assert Path(service["build"]["context"], service["build"]["dockerfile"]).is_file()
