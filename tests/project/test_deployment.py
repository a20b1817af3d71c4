"""The files for GitHub, HACS, Docker, systemd and Kubernetes, by their validators."""

import json
from pathlib import Path
import re
import subprocess
import sys

from dockerfile_parse import DockerfileParser
from homeassistant.const import __version__
import kubernetes_validate
import pytest
from tests.support.installs import CHECKOUT, remote_service, run
from tests.support.servers import find
import yaml

from sandbox_client.confinement import users
import sandbox_host

UNIT = CHECKOUT / "deploy/sandbox-client@.service"
# As the kernel numbers them.
CAPABILITIES = {"CHOWN": 0, "DAC_OVERRIDE": 1, "FOWNER": 3, "KILL": 5}
CAPABILITIES |= {"SETGID": 6, "SETUID": 7}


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


@pytest.fixture(scope="module")
def service():
    return remote_service(GROUP="shed", URL="ws://HOST:8123", PAIR="CODE")


def test_a_remote_container_has_only_what_gives_a_child_its_own_user(service):
    held = sum(1 << CAPABILITIES[each] for each in service["cap_add"])

    assert (service["cap_drop"], held) == (["ALL"], users._TO_KEEP_A_USER)
    assert service["read_only"]
    assert [(each["type"], each["target"]) for each in service["volumes"]] == [
        ("volume", "/keep")
    ]
    assert Path(service["build"]["context"], service["build"]["dockerfile"]).is_file()


def test_a_remote_container_needs_no_code_once_it_is_paired():
    service = remote_service(GROUP="shed", URL="ws://HOST:8123")

    assert service["environment"] == {"HASS_SANDBOX_PAIR": ""}


def test_the_unit_passes_systemd(tmp_path):
    # It looks for the program, and only warns of a setting that it does not know.
    text = UNIT.read_text().replace("/opt/sandbox/bin/python", sys.executable)
    (unit := tmp_path / "sandbox-client@shed.service").write_text(text)

    said = run(find("systemd-analyze"), "verify", "--man=no", unit)

    assert "sandbox-client" not in said


def test_the_kustomization_is_valid_and_runs_what_compose_does(service):
    text = run(find("kustomize"), "build", CHECKOUT / "deploy/kubernetes")
    made = {each["kind"]: each for each in yaml.safe_load_all(text)}
    for each in made.values():
        kubernetes_validate.validate(each, kubernetes_validate.latest_version(), True)
    assert made.keys() == {"ConfigMap", "Secret", "StatefulSet"}
    stateful = made["StatefulSet"]["spec"]
    pod = stateful["template"]["spec"]
    [container] = pod["containers"]
    values = made["ConfigMap"]["data"]
    words = [
        re.sub(r"\$\((\w+)\)", lambda m: values[m[1]], w) for w in container["args"]
    ]

    assert (stateful["replicas"], words) == (1, service["command"])
    assert container["envFrom"] == [
        {"configMapRef": {"name": made["ConfigMap"]["metadata"]["name"]}},
        {"secretRef": {"name": made["Secret"]["metadata"]["name"]}},
    ]
    assert made["Secret"]["data"].keys() == service["environment"].keys()
    assert container["securityContext"]["capabilities"]["add"] == service["cap_add"]
    assert "fsGroup" not in pod["securityContext"]
    ready = container["readinessProbe"]["exec"]["command"]
    assert ["CMD", *ready] == service["healthcheck"]["test"]
    assert container["livenessProbe"]["exec"]["command"][-1] == "--check=alive"
