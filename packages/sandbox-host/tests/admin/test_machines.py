"""The commands that a user pastes, and the words about a client's release."""

import subprocess
from types import SimpleNamespace

from homeassistant.const import __version__
import pytest

from sandbox_host.admin.machines import command_lines, releases
from sandbox_protocol.messages.remote.releases_pb2 import Failure, Installation


@pytest.mark.parametrize("group", ["shed", "Garden shed", "Küche 2.b-c"])
def test_a_shell_gives_the_client_each_word_as_it_is(group):
    url = "ws://[fd00::2]:8123"
    programs = (
        'python() { printf "%s\\n" "$@"; };'
        'docker() { printf "%s\\n" "$GROUP" "$URL" "$PAIR"; };'
    )

    def words(command):
        line = programs + command(group, url, "AB-CD")
        shell = subprocess.check_output(["sh", "-c", line], env={"HOME": "/a b"})
        return shell.decode().splitlines()

    assert words(command_lines.with_python) == [
        *("-m", "sandbox_client", "--name", group, "--url", url, "--pair", "AB-CD"),
        *("--keep", f"/a b/.local/share/hass-sandbox/{group}"),
    ]
    assert words(command_lines.with_docker) == [group, url, "AB-CD"]


@pytest.mark.parametrize(
    ("internal", "external", "browser", "urls"),
    [
        (None, None, None, ["ws://192.168.1.2:8123"]),
        (None, None, "http://192.168.1.2:8123", ["ws://192.168.1.2:8123"]),
        (None, None, "http://localhost:8123", ["ws://192.168.1.2:8123"]),
        (None, None, "http://[", ["ws://192.168.1.2:8123"]),
        (
            "http://home.lan:8123",
            "https://example.org",
            "https://me:secret@[fd00::2]:444/sandbox",
            ["ws://home.lan:8123", "wss://[fd00::2]:444", "wss://example.org"],
        ),
        ("http://127.0.0.1:8123", None, "http://home.lan", ["ws://home.lan"]),
        ("http://127.0.0.1:8123", None, "http://[::1]:8123", ["ws://own-name:8123"]),
    ],
)
def test_only_addresses_that_another_machine_can_use_are_offered(
    internal, external, browser, urls, monkeypatch
):
    api = SimpleNamespace(use_ssl=False, local_ip="192.168.1.2", port=8123)
    config = SimpleNamespace(
        api=api, internal_url=internal, external_url=external, components=set()
    )
    monkeypatch.setattr("socket.gethostname", lambda: "own-name")

    assert command_lines.async_urls(SimpleNamespace(config=config), browser) == urls


@pytest.mark.parametrize(
    ("kind", "cause", "step"),
    [
        (Installation.ENVIRONMENT, Failure.NONE, f"homeassistant=={__version__}"),
        (Installation.SYSTEMD, Failure.BROKEN, f"homeassistant=={__version__}"),
        (Installation.SYSTEMD, Failure.PYTHON_TOO_OLD, "Install a newer Python"),
        (Installation.CONTAINER, Failure.PYTHON_TOO_OLD, "newest image"),
        (Installation.KUBERNETES, Failure.NO_CODE, "newest image"),
        (Installation.CONTAINER, Failure.NO_ROOM, "MiB on the disk"),
        (Installation.ENVIRONMENT, Failure.NO_PACKAGES, "index of Python packages"),
        (99, 99, f"homeassistant=={__version__}"),
    ],
)
def test_the_step_suits_the_way_in_which_a_client_is_installed(kind, cause, step):
    theirs = Installation(kind=kind, failure=Failure(cause=cause, detail="the cause"))
    *why, told = (each.in_english() for each in releases.steps(theirs))

    assert releases.needs_help(theirs)
    assert step in told
    assert [each.endswith("the cause") for each in why] == ([True] if cause else [])


def test_both_releases_are_named_and_a_clients_stays_text():
    hass = SimpleNamespace(data={})
    older = Installation(home_assistant="1` [click](http://example.org)\n")

    assert releases.async_both(hass, older) == {
        "theirs": "`Home Assistant 1' [click](http://example.org)\\n`",
        "ours": f"`Home Assistant {__version__}`",
    }
