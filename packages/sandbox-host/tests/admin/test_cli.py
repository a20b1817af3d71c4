from datetime import UTC, datetime
import json
import re
import shlex
import shutil
import subprocess
import sys

from homeassistant.bootstrap import DEFAULT_INTEGRATIONS
from homeassistant.generated.config_flows import FLOWS
from homeassistant.runner import ensure_single_execution
import pytest

from sandbox_host.admin.cli import folder, main
from sandbox_host.admin.cli.home import placer_of
from sandbox_host.model.pairings import PAIRINGS_FILE, Pairing, save_pairings
from sandbox_host.placement.moving.journal import Journal
from sandbox_host.placement.placer import Placer
from sandbox_host.placement.rules import Placement, Reason
from sandbox_host.placement.store import save_placements
from sandbox_protocol.link.codes import Key
from sandbox_protocol.messages.remote.greeting_pb2 import Hello

COMMANDS = [["install"], ["uninstall"], ["assign", "season", "sky"], ["status"]]
FOLDER = "custom_components/sandbox"


class Cli:
    def __init__(self, config, capsys):
        self.config, self.capsys = config, capsys

    def ok(self, *words):
        code = main([*words, "--config", str(self.config.path)])
        output, errors = self.capsys.readouterr()
        assert (code, errors) == (0, "")
        return output

    def refused(self, *words):
        """Return the complaint of a command that must fail and change nothing."""
        before = self.config.files()
        code = main([*words, "--config", str(self.config.path)])
        output, errors = self.capsys.readouterr()
        assert (code, output) == (1, "")
        assert errors.startswith("hass-sandbox: ")
        assert self.config.files() == before
        return errors

    def follow(self, advice):
        """Run the commands that a message suggests, exactly as they stand."""
        commands = re.findall("`hass-sandbox (.*?)`", advice)
        assert commands
        for command in commands:
            assert str(self.config.path) in command
            assert main(shlex.split(command)) == 0
        self.capsys.readouterr()

    def groups(self):
        return Placer(self.config.path).groups()


@pytest.fixture
def cli(config, capsys, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    return Cli(config, capsys)


@pytest.fixture
def installed(cli):
    cli.ok("install")
    return cli


def exits(capsys, *words):
    with pytest.raises(SystemExit) as caught:
        main(words)
    return caught.value.code, " ".join("".join(capsys.readouterr()).split())


@pytest.mark.parametrize(("words", "code"), [(["--help"], 0), ([], 2)])
def test_help_lists_the_commands(capsys, words, code):
    result, text = exits(capsys, *words)

    assert result == code
    assert re.search("install Add .* uninstall Remove .* assign .* status Show", text)


@pytest.mark.parametrize(
    ("command", "says"),
    [
        ("install", "stay where they are"),
        ("uninstall", "refuses"),
        ("assign", "main is no sandbox"),
        ("status", "which group, and why"),
    ],
)
def test_each_command_has_help(capsys, command, says):
    code, text = exits(capsys, command, "--help")

    assert code == 0
    assert says in text
    assert "--config DIR" in text


@pytest.mark.parametrize(
    ("words", "says"),
    [(["move"], "invalid choice: 'move'"), (["assign", "season"], "required: GROUP")],
)
def test_a_usage_error_is_named(capsys, words, says):
    code, text = exits(capsys, *words)

    assert code == 2
    assert says in text


@pytest.mark.parametrize("option", [["-c", "~/config"], ["--config", "config"]])
def test_the_folder_may_be_named_first_and_relatively(cli, monkeypatch, option):
    monkeypatch.chdir(cli.config.path.parent)

    assert main([*option, "install"]) == 0
    assert (cli.config.path / FOLDER).is_dir()


def test_the_default_folder_is_home_assistants(cli, tmp_path):
    (tmp_path / ".homeassistant").mkdir()

    assert main(["install"]) == 0
    assert (tmp_path / ".homeassistant" / FOLDER).is_dir()


@pytest.mark.parametrize("words", COMMANDS)
def test_a_missing_folder_is_named(cli, config, words):
    config.path.rmdir()

    assert f"{config.path} is not a folder" in cli.refused(*words)


@pytest.mark.parametrize("words", COMMANDS[1:])
def test_the_other_commands_need_an_install(cli, config, words):
    assert f"Sandbox is not installed in {config.path}" in cli.refused(*words)


def test_the_advice_to_install_works_as_it_stands(cli):
    cli.follow(cli.refused("status"))

    assert "is installed in" in cli.ok("status")


@pytest.mark.parametrize("words", COMMANDS)
def test_damaged_placements_stop_every_command(installed, config, words):
    config.placements.write_text("{")
    config.write(".storage/sandbox/.placements", "{")

    assert f"{config.placements} is damaged" in installed.refused(*words)


def test_install_in_a_folder_that_was_never_started(cli, config):
    output = cli.ok("install")
    files = config.files()

    assert output.startswith(f"Installed Sandbox 0.1.0 in {config.path / FOLDER}.")
    assert "add Sandbox under Settings" in output
    assert {f"{FOLDER}/manifest.json", f"{FOLDER}/translations/en.json"} <= files.keys()
    assert {
        name for name in files if not name.startswith(FOLDER) or ".pyc" in name
    } == {
        ".storage/sandbox.placements",
        ".storage/sandbox/.placements",
        "custom_components/__init__.py",
    }


@pytest.mark.parametrize(
    ("yaml", "has_line"),
    [("default_config:\n# sandbox:\n", False), ("sun:\nsandbox:\n", True)],
)
def test_configuration_is_mentioned_only_when_it_needs_a_change(cli, yaml, has_line):
    path = cli.config.write("configuration.yaml", yaml)

    assert "configuration.yaml" not in cli.ok("install")
    assert ("out of configuration.yaml" in cli.ok("uninstall")) is has_line
    assert path.read_text() == yaml


def test_an_upgrade_replaces_the_code_and_keeps_the_placements(installed, config):
    installed.ok("assign", "season", "sky")
    config.add_custom("later")
    before = config.files()
    config.write(f"{FOLDER}/obsolete.py", "")
    config.write(f"{FOLDER}/boot.py", "old")

    assert installed.ok("install").startswith("Upgraded Sandbox to 0.1.0")
    assert config.files() == before


def test_a_failed_upgrade_leaves_the_old_copy(installed, monkeypatch):
    def copytree(*args, **kwargs):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(shutil, "copytree", copytree)

    assert "No space left on device" in installed.refused("install")


@pytest.mark.parametrize("command", ["install", "uninstall"])
def test_another_integration_of_the_same_name_is_left_alone(cli, config, command):
    config.add_custom("sandbox")

    assert "holds something other than Sandbox" in cli.refused(command)


@pytest.mark.parametrize("command", ["install", "uninstall"])
@pytest.mark.parametrize("dangling", [False, True])
def test_a_link_is_replaced_and_not_followed(installed, config, command, dangling):
    target, checkout = config.path / FOLDER, config.path / "checkout"
    target.rename(checkout)
    target.symlink_to(config.path / "gone" if dangling else checkout)
    installed.ok(command)

    assert not target.is_symlink()
    assert (checkout / "boot.py").is_file()


def test_a_running_home_is_not_changed_under_its_feet(installed, config):
    with ensure_single_execution(str(config.path)):
        for words in (["assign", "season", "sky"], ["uninstall"]):
            assert "is running in" in installed.refused(*words)
        assert "Home Assistant is running." in installed.ok("status")
        assert "Restart Home Assistant" in installed.ok("install")

    assert "Home Assistant is stopped." in installed.ok("status")


def test_uninstall_leaves_the_folder_as_it_was(cli, config):
    config.add_custom("lamp")
    config.set_entries("lamp", "season")
    before = config.files()
    cli.ok("install")
    config.write(".cache/sandbox/custom/release/package.py", "")

    assert cli.ok("uninstall") == "Removed Sandbox.\n"
    assert config.files() == before


def test_uninstall_refuses_until_its_advice_is_followed(installed, config):
    installed.ok("assign", "season", "sky")
    installed.ok("assign", "uptime", "sky")
    config.set_entries("season")
    config.write(".storage/sandbox/sky/season", "{}")
    advice = installed.refused("uninstall")

    assert "season (in sky), uptime (in sky)" in advice
    installed.follow(advice)
    assert set(config.files()) == {".storage/core.config_entries", ".storage/season"}
    assert not (config.path / ".storage/sandbox").exists()


def test_uninstall_brings_all_home_or_none(installed, config):
    installed.ok("assign", "season", "sky")
    installed.ok("assign", "uptime", "sea")
    config.write("sandbox/sky/season.txt", "winter")
    config.write("sandbox/sky/notes.txt", "whose?")
    config.write("notes.txt", "mine")
    config.write("sandbox/sea/uptime.txt", "new")
    old = config.write("uptime.txt", "old")

    assert "uptime.txt is in the way" in installed.refused("uninstall", "--bring-home")
    old.unlink()
    assert installed.ok("uninstall", "--bring-home").splitlines() == [
        "season runs in main.",
        "uptime runs in main.",
        "Carried sandbox/sky/season.txt to season.txt",
        "Carried sandbox/sea/uptime.txt to uptime.txt",
        "Left sandbox/sky/notes.txt: it is named after no integration that moved",
        "Removed Sandbox.",
        "What sandboxes once stored is still in sandbox.",
    ]


@pytest.mark.parametrize("group", ["sky", "x", "Living room", "é-2.0", "x" * 50])
def test_any_name_is_a_group(installed, group):
    assert installed.ok("assign", "season", group) == f"season runs in {group}.\n"
    assert installed.groups() == {group: ["season"]}


def test_names_are_found_however_they_are_typed(installed, config):
    config.add_custom("night_Lamp")
    installed.ok("assign", " Moon\r\n", "Fair  Weather ")
    installed.ok("assign", "Night lamp", "\ufefffair\u00a0weather")
    assert installed.groups() == {"Fair Weather": ["moon", "night_Lamp"]}

    assert "moon" in installed.ok("grant", "MOON ", "--read", "sun.sun")
    assert "sun.sun" in installed.ok("grants", " moon")
    assert "moon has no grants" in installed.ok("revoke", "Moon", "--all")
    for words in (["grant", "--read", "*"], ["revoke", "--all"], ["grants"]):
        assert "Did you mean moon?" in installed.refused(*words, "mooon")

    installed.follow(installed.ok("assign", "moon", "mian"))
    assert installed.ok("assign", "night_lamp", " Main") == "night_Lamp runs in main.\n"
    assert installed.groups() == {}


def test_yaml_and_stored_names_meet_whatever_their_case(installed, config):
    config.add_custom("lamp")
    stored = {"moon": "Sky", "season": "Sea", "uptime": "sea"}
    save_placements(
        config.path, {k: Placement(v, Reason.ASSIGNED) for k, v in stored.items()}
    )
    groups = {
        "sky": {"memory": 100},
        " SKY": {"files": 100},
        "sea": {"memory": 200},
        "Custom.Lamp": {"memory": 300},
        "Shed": {"memory": 400},
    }
    config.write("configuration.yaml", json.dumps({"sandbox": {"groups": groups}}))
    of = placer_of(config.path).settings.of

    assert (of("Sky").memory, of("Sky").files) == (100, 100)
    assert (of("sea").memory, of("Sea").memory) == (200, of(None).memory)
    assert of("custom.lamp").memory == 300
    journal = Journal(config.path)
    journal.requests["lamp"] = {"group": "Loft", "files": []}
    journal.save()
    for typed, group in (
        ("shed", "Shed"),
        ("loft", "Loft"),
        ("sea", "sea"),
        ("Sea ", "Sea"),
    ):
        installed.ok("assign", "moon", typed)
        assert "moon" in installed.groups()[group]


def test_status_as_json(installed, config):
    installed.ok("assign", "season", "sky")
    config.set_entries("season")
    facts = json.loads(installed.ok("status", "--json"))

    assert facts.pop("integrations")["season"] == {
        "group": "sky",
        "entries": 1,
        "reason": "assigned",
        "because": "you assigned it",
    }
    assert facts == {
        "format": 1,
        "version": "0.1.0",
        "config_dir": str(config.path),
        "running": False,
        "boot_hook": True,
        "groups": {"sky": {"integrations": ["season"], "confinement": None}},
        "waiting_moves": {},
        "unfinished_moves": [],
    }


SLOW_STATUS = """
import json, sys
from sandbox_host.admin.cli import main, progress
assert "homeassistant" not in sys.modules
progress._PATIENCE_SECONDS = 0
main()
from sandbox_host.placement.rules import DEFAULT_INTEGRATIONS
is_imported = "homeassistant.bootstrap" in sys.modules
print(json.dumps([is_imported, sorted(DEFAULT_INTEGRATIONS)]))
"""


def test_a_command_shows_progress_and_does_without_bootstrap(installed, config):
    command = [sys.executable, "-c", SLOW_STATUS, "status", "-c", config.path]
    done = subprocess.run(command, capture_output=True, check=True, text=True)

    assert done.stderr == "Working...\n"
    assert json.loads(done.stdout.splitlines()[-1]) == [
        False,
        sorted(DEFAULT_INTEGRATIONS),
    ]


@pytest.mark.parametrize("group", ["", "..", "a/b", " ", "x" * 51])
def test_a_name_that_cannot_be_a_folder_is_no_group(installed, group):
    assert "cannot name a group" in installed.refused("assign", "season", group)


@pytest.mark.parametrize(
    ("domain", "group", "says"),
    [
        ("Seasn", "sky", "named 'Seasn' is installed. Did you mean season?"),
        ("seasn", "weather", "Did you mean season?"),
        ("zzzzzz", "main", "No integration named 'zzzzzz' is installed\n"),
        ("__init__", "sky", "No integration named '__init__' is installed\n"),
        ("sky", "season", "The integration comes first"),
        ("http", "sky", "http is part of Home Assistant's runtime"),
        ("sandbox", "sky", "stays on main"),
        ("sensorblue", "sky", "Assign thermobeacon"),
    ],
)
def test_assign_says_what_is_wrong(installed, domain, group, says):
    assert says in installed.refused("assign", domain, group)


def test_assign_lists_what_it_carries_and_what_is_lost(installed, config):
    # Its `backup.py` is no platform, and it never calls `counter`.
    config.add_custom("lamp", "backup.py", dependencies=["counter", "alexa"])
    config.write(
        "custom_components/lamp/image_processing.py",
        "from homeassistant.components import alexa\n"
        "def setup_platform(hass): alexa.async_setup(hass)",
    )
    config.set_entries("lamp")
    config.write("lamp.conf", "")
    config.write("keys/one", "")

    assert installed.ok("assign", "lamp", "sky", "--file", "keys").splitlines() == [
        "lamp runs in sky.",
        "Carried keys/one to sandbox/sky/keys/one",
        "Carried lamp.conf to sandbox/sky/lamp.conf",
        "There it runs without: platform image_processing, dependency alexa.",
    ]


def test_classify_needs_no_install_and_counts_the_share(cli, config):
    config.add_custom("lamp")
    before = config.files()
    output = cli.ok("classify")
    rows, summary, share = (each.splitlines() for each in output.split("\n\n"))
    groups = dict(row.split()[:2] for row in rows[1:])

    assert config.files() == before
    assert re.search(r"(?m)^season +built-in +it is a built-in integration$", output)
    assert (groups["lamp"], groups["http"]) == ("main", "main")
    assert "sensorblue" not in groups
    assert sum(int(row.split()[1]) for row in summary[1:]) == len(groups)
    with_flow = {*FLOWS["integration"], *FLOWS["helper"]}
    sandboxed = sum(groups[each] != "main" for each in with_flow)
    assert share[0].startswith(f"{sandboxed} of {len(with_flow)} built-in")


def test_a_deleted_integration_can_only_go_back_to_main(installed, config):
    config.add_custom("lamp")
    installed.ok("assign", "lamp", "sky")
    shutil.rmtree(config.path / "custom_components/lamp")

    assert "No integration named" in installed.refused("assign", "lamp", "other")
    installed.ok("assign", "lamp", "main")
    assert installed.groups() == {}


def test_dependencies_come_along_all_the_way_down(installed, config):
    config.add_custom("lamp", dependencies=["hub"])
    config.add_custom("hub", dependencies=["season"])

    for group in ("sky", "sea"):
        assert f"season runs in {group}." in installed.ok("assign", "lamp", group)
        assert installed.groups() == {group: ["hub", "lamp", "season"]}


def test_what_depends_on_an_integration_comes_along(installed, config):
    config.add_custom("lamp", dependencies=["hub"])
    config.add_custom("hub")
    installed.ok("assign", "hub", "sky")

    assert installed.groups() == {"sky": ["hub", "lamp"]}


def test_a_split_is_refused_by_name(installed, config):
    installed.ok("assign", "season", "sky")
    config.add_custom("lamp", dependencies=["season"])

    assert "lamp and season must share a process, and season is in sky" in (
        installed.refused("assign", "lamp", "sea")
    )
    installed.ok("assign", "lamp", "sky")
    assert "lamp is in sky" in installed.refused("assign", "season", "sea")


def test_going_to_main_names_the_dependencies_that_stay_behind(installed, config):
    config.add_custom("lamp", dependencies=["season"])
    installed.ok("assign", "lamp", "sky")
    output = installed.ok("assign", "lamp", "main")

    assert "It depends on season, which is in sky" in output
    installed.follow(output)
    assert installed.groups() == {}


def test_status_shows_each_integration_and_why(cli, config):
    config.add_custom("old")
    config.set_entries("uptime", "uptime", "since_deleted")
    cli.ok("install")
    cli.ok("assign", "season", "sky")
    config.add_custom("new")
    before = config.files()

    assert cli.ok("status").splitlines() == [
        f"Sandbox 0.1.0 is installed in {config.path}. Home Assistant is stopped.",
        "",
        "GROUP       INTEGRATION  ENTRIES  BECAUSE",
        "custom.new  new          0        it is a custom integration",
        "sky         season       0        you assigned it",
        "main        old          0        it was already set up or installed on main",
        "main        sandbox      0        it runs the sandboxes",
        "main        uptime       2        it was already set up or installed on main",
    ]
    assert config.files() == before


def test_status_notices_that_the_hook_is_gone(installed, config):
    config.write("custom_components/__init__.py", "")
    output = installed.ok("status")

    assert "custom_components/__init__.py are missing" in output
    installed.follow(output)
    assert "missing" not in installed.ok("status")


def test_grants_are_given_listed_and_withdrawn(installed):
    cli = installed
    cli.ok("assign", "moon", "sky")
    cli.ok("assign", "season", "sky")
    assert cli.ok("grants") == "No integration has a grant.\n"

    cli.ok("grant", "moon", "--read", "sun.sun", "--read", "area:roof")
    listed = cli.ok("grant", "moon", "--mqtt-publish", "sky/#")

    assert [line.split() for line in listed.splitlines()[1:-1]] == [
        ["moon", "mqtt_publish", "sky/#"],
        ["moon", "read", "area:roof"],
        ["moon", "read", "sun.sun"],
    ]
    assert listed.endswith("moon shares a process, and so its grants, with season.\n")
    assert cli.ok("grants") == cli.ok("grants", "moon") == listed
    assert "'roof' is no value for read" in cli.refused(
        "grant", "moon", "--read", "roof"
    )
    assert "No integration 'mon'" in cli.refused("grant", "mon", "--read", "*")
    assert "it has area:roof, sun.sun" in cli.refused("revoke", "moon", "--read", "*")
    with ensure_single_execution(str(cli.config.path)):
        assert "Stop it first" in cli.refused("revoke", "moon", "--all")
        assert cli.ok("grants") == listed
    assert "sun.sun" not in cli.ok("revoke", "moon", "--read", "sun.sun")
    assert cli.ok("revoke", "moon", "--all") == "moon has no grants.\n"


def test_what_was_declined_is_listed_and_can_be_granted(installed):
    declined = {"integrations": {}, "declined": {"moon": {"read": ["*", "sun.sun"]}}}
    for key, data in (("grants", declined), ("consent", {"declined": ["moon"]})):
        stored = json.dumps({"version": 2, "data": data})
        installed.config.write(f".storage/sandbox.{key}", stored)

    listed = installed.ok("grant", "moon", "--read", "sun.sun")

    assert [" ".join(line.split()) for line in listed.splitlines()] == [
        *("INTEGRATION KIND VALUE", "moon read sun.sun", "", "Declined:"),
        *("INTEGRATION KIND VALUE", "moon frontend *", "moon read *"),
    ]


@pytest.mark.parametrize(
    ("stored", "complaint"),
    [("{", "is damaged"), ('{"version": 3, "data": {}}', "from a newer Sandbox")],
)
def test_grants_that_cannot_be_read_are_not_overwritten(installed, stored, complaint):
    installed.config.write(".storage/sandbox.grants", stored)

    assert complaint in installed.refused("grant", "moon", "--read", "*")


def test_an_upgrade_does_not_drop_the_client(installed, config, monkeypatch):
    real = folder.bundle.find_spec
    monkeypatch.setattr(
        folder.bundle,
        "find_spec",
        lambda name: None if "client" in name else real(name),
    )

    assert "the upgrade would drop it" in installed.refused("install")
    shutil.rmtree(config.path / FOLDER)
    assert "sandbox_client is not installed here" in installed.ok("install")


def test_another_machine_is_shown_and_its_key_goes_with_sandbox(cli):
    cli.ok("install")
    hello = Hello(host_name="pi\x1b[2J").SerializeToString()
    pairing = Pairing(Key.new(), datetime.now(UTC), hello, "192.0.2.1")
    save_pairings(cli.config.path, {"shed": pairing, "barn": None})

    status = cli.ok("status")
    assert "Sandbox shed runs on another machine, pi" in status
    assert "Sandbox barn is unpaired" in status
    assert "\x1b" not in status
    assert re.findall("client of sandbox (.*?) ", cli.ok("uninstall")) == ["shed"]
    assert not (cli.config.path / PAIRINGS_FILE).exists()
