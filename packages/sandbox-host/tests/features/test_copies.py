"""Which config files a grant selects, and what becomes of their copies."""

import os
from pathlib import PurePath
import random
import shutil

import pytest

from sandbox_host.access.grants.kinds import Grant
from sandbox_host.access.grants.paths import file_named, selects
from sandbox_host.admin.cli import assign
from sandbox_host.features.storage import originals
from sandbox_host.features.storage.originals import find_originals
from sandbox_host.model import copy_folder as folder_module, limits
from sandbox_host.model.copy_folder import CopyFolder, groups_with_copies
from sandbox_host.model.errors import GrantError
from sandbox_host.placement.placer import Placer
from sandbox_protocol.tables.grants import Kind

NEVER = [
    *("secrets.yaml", "esphome/Secrets.YAML", "secrets.yaml.bak", ".secrets.yaml.swp"),
    *("old_secrets.yml", ".storage/auth", ".storage/auth_provider.homeassistant"),
    *(".storage/auth_module.totp", ".storage/auth.corrupt.1", ".storage/http.auth"),
    *(".storage/core.config_entries", ".STORAGE/Auth", "old/.storage/auth"),
    *(".storage/application_credentials", ".storage/cloud", ".storage/backup"),
    *(".storage/sandbox.grants", ".storage/sandbox/sea/key", "sandbox/sea/a.yaml"),
    *(".cloud/production_auth.json", ".git/config", "backups/a.tar", ".cache/a.yaml"),
    "home-assistant_v2.db-wal",
]
SPELLED = [
    *(".storage/hue.tokens", ".esphome/a.yaml", "custom_components/a/services.yaml"),
    *("ssl/a.crt", "certs/a.pem", "zigbee.db", "home-assistant.log", "a_token.json"),
]
ORDINARY = ["a.yaml", "notes.txt", "packages/b.yaml", "packages/deep/c.yaml"]
STORES = [".storage/core.area_registry", ".storage/lovelace.attic"]


def update(config, *values, folder=None):
    """Update the copies of `sky`, and return why some were left."""
    originals = find_originals(config.path, values)
    failed = (folder or CopyFolder(config.path, "sky")).update(originals.files)
    return {str(path): why for path, why in (originals.left | failed).items()}


def private(config):
    return {
        name.removeprefix("sandbox/sky/"): content.decode()
        for name, content in config.files().items()
        if name.startswith("sandbox/sky/")
    }


@pytest.mark.parametrize(
    ("value", "selected"),
    [
        ("a.yaml", ["a.yaml"]),
        ("*.yaml", ["a.yaml"]),
        ("packages", ["packages/b.yaml", "packages/deep/c.yaml"]),
        ("packages/*.yaml", ["packages/b.yaml"]),
        ("**/*.yaml", ["a.yaml", "packages/b.yaml", "packages/deep/c.yaml"]),
        ("**/deep", ["packages/deep/c.yaml"]),
        ("**", ORDINARY),
        ("*", ORDINARY),
        (".storage", STORES),
        (".storage/lovelace*", [".storage/lovelace.attic"]),
        (".storage/hue*", []),
        (".storage/hue.tokens", [".storage/hue.tokens"]),
        ("certs", []),
        ("certs/*.pem", ["certs/a.pem"]),
        ("custom_components/**/*.yaml", ["custom_components/a/services.yaml"]),
        ("secrets.*", []),
    ],
)
def test_what_a_value_selects(config, value, selected):
    for name in (*NEVER, *SPELLED, *ORDINARY, *STORES):
        config.write(name, name)

    originals = find_originals(config.path, [value])

    assert sorted(map(str, originals.files)) == selected


@pytest.mark.parametrize("value", [*NEVER, "/etc/passwd", "a/../..", ".", "**/.git"])
def test_a_value_is_refused(value):
    with pytest.raises(GrantError, match=r"never given|within the config folder"):
        Grant.checked(Kind.FILES, value)


def test_a_value_has_one_stored_form():
    assert Grant.checked(Kind.FILES, "./packages//**/**/").value == "packages/**"


def test_no_pattern_made_from_a_forbidden_name_selects_it():
    chance = random.Random(5)

    def blur(name):
        start, end = sorted(chance.choices(range(len(name) + 1), k=2))
        starred = f"{name[:start]}*{name[end:]}"
        return chance.choice([name, starred, f"**/{name}", f"[{name[0]}]{name[1:]}"])

    for path in chance.choices([*NEVER, *ORDINARY], k=3000):
        parts = path.split("/")
        value = "/".join(map(blur, parts[: chance.randint(1, len(parts))]))
        assert selects([value], path) == (path in ORDINARY), (value, path)


def test_secrets_are_not_copied_under_another_name(config, tmp_path):
    config.write("vault/real.yaml", "<<: !include 'more one.yaml'")
    (config.path / "secrets.yaml").symlink_to("vault/real.yaml")
    config.write("more one.yaml", "a: !include_dir_named keys")
    config.write("keys/deep/key.yaml", "key")
    (config.path / "soft.yaml").symlink_to("secrets.yaml")
    config.write("data/auth", "tokens")
    (config.path / ".storage").symlink_to("data")
    (config.path / "hard.yaml").hardlink_to(config.write("inner/secrets.yaml", "key"))
    (config.path / "outside").symlink_to(tmp_path)
    os.mkfifo(config.path / "pipe.yaml")
    config.write("a.yaml", "a")

    left = update(config, "**")

    assert private(config) == {"a.yaml": "a"}
    assert left["vault/real.yaml"] == left["keys"] == "it holds what is in secrets.yaml"
    assert left["outside"] == "it is a link or a special file"


def test_copies_follow_their_originals(config, monkeypatch):
    monkeypatch.setattr(folder_module, "_SETTLED_SECONDS", -1)
    folder, copy = CopyFolder(config.path, "sky"), config.path / "sandbox/sky/a.yaml"
    os.utime(config.write("a.yaml", "a"), (5, 5))
    config.write("packages/deep/c.yaml", "c")
    for _ in range(2):
        assert update(config, "**", folder=folder) == {}
    assert (copy.stat().st_mode & 0o222, copy.stat().st_mtime) == (0, 5)

    config.write("a.yaml", "changed")
    shutil.rmtree(config.path / "packages")
    config.write("packages", "now a file")
    assert update(config, "**", folder=folder) == {}
    assert private(config) == {"a.yaml": "changed", "packages": "now a file"}

    copy.unlink()
    copy.write_text("forged")
    update(config, "**", folder=folder)
    assert copy.read_text() == (config.path / "a.yaml").read_text() == "changed"

    # A new object knows only what is stored.
    assert update(config) == {}
    assert not list(copy.parent.iterdir())
    assert groups_with_copies(config.path) == []


def test_an_integrations_own_files_are_left_alone(config):
    for name in ("a.yaml", "packages/b.yaml"):
        config.write(name, "main's")
    own = {"a.yaml": "own", "packages/own.yaml": "own"}
    for name, text in own.items():
        config.write(f"sandbox/sky/{name}", text)

    assert update(config, "**") == {
        "a.yaml": "a file of the sandbox's own is in the way"
    }
    assert private(config) == own | {"packages/b.yaml": "main's"}
    update(config)
    assert private(config) == own


@pytest.mark.parametrize("is_copied_first", [False, True])
@pytest.mark.parametrize("name", ["packages", "packages/b.yaml", ".sandbox-copy"])
def test_a_childs_link_leads_main_nowhere(config, name, is_copied_first):
    config.write("packages/b.yaml", "granted")
    victim = config.write("victim/b.yaml", "victim")
    if is_copied_first:
        update(config, "packages")
    link = config.path / "sandbox/sky" / name
    link.parent.mkdir(parents=True, exist_ok=True)
    shutil.rmtree(link, ignore_errors=True)
    link.unlink(missing_ok=True)
    link.symlink_to(victim.parent if name == "packages" else victim)

    config.write("packages/b.yaml", "changed")
    for values in (["packages"], []):
        folder = CopyFolder(config.path, "sky")
        update(config, *values, folder=folder)
        assert folder.read(PurePath("packages/b.yaml")) != b"victim"
        assert list(victim.parent.iterdir()) == [victim]
        assert victim.read_text() == "victim"


def test_an_original_that_is_swapped_once_chosen_is_not_copied(config):
    original = config.write("a.yaml", "harmless")
    chosen = find_originals(config.path, ["a.yaml"])
    config.write("secrets.yaml", "key").rename(original)

    CopyFolder(config.path, "sky").update(chosen.files)

    assert private(config) == {}


@pytest.mark.parametrize(
    ("limit", "value", "copied", "cause"),
    [
        ("MAX_COPIED_FILES", 1, ["a"], "a sandbox gets 1 files"),
        ("MAX_COPIED_BYTES", 3, ["a", "b"], "of 3 bytes in all"),
        ("MAX_COPIED_FILE_BYTES", 2, ["a", "b"], "it has over 2 bytes"),
        ("MAX_NAMES_SEARCHED", 2, ["a", "b"], "ends after 2 names"),
        ("MAX_FOLDER_DEPTH", 1, ["a", "b"], "it lies too deep"),
    ],
)
def test_limits(config, monkeypatch, limit, value, copied, cause):
    monkeypatch.setattr(limits if hasattr(limits, limit) else originals, limit, value)
    for name, text in {"a": "1", "b": "22", "0/c": "333"}.items():
        config.write(name, text)

    left = update(config, "**")

    assert sorted(private(config)) == copied
    assert left
    assert all(cause in why for why in left.values())


@pytest.fixture
def lamp(config):
    config.add_custom("lamp")
    config.set_entries("lamp")
    Placer(config.path).keep({})
    config.write("custom_components/sandbox/boot.py", "")


@pytest.mark.usefixtures("lamp")
@pytest.mark.parametrize("group", ["main", "sea"])
def test_a_move_carries_no_copy(config, group):
    assign(config.path, "lamp", "sky")
    config.write("lamp/rules.yaml", "old")
    config.write("other.yaml", "other")
    update(config, "**/*.yaml")
    config.write("lamp/rules.yaml", "new")

    assert assign(config.path, "lamp", group) == f"lamp runs in {group}."
    assert (config.path / "lamp/rules.yaml").read_text() == "new"


@pytest.mark.usefixtures("lamp")
def test_a_file_that_moves_in_takes_the_place_of_its_copy(config):
    config.write("lamp.yaml", "the only one")
    update(config, "*.yaml")

    assign(config.path, "lamp", "sky")
    update(config, "*.yaml")

    assert "lamp.yaml" not in config.files()
    assert private(config) == {"lamp.yaml": "the only one"}


@pytest.mark.parametrize("text", ["a/b.ics", " a/b.ics\n", "./a//b.ics", "/c/a/b.ics"])
def test_ways_to_name_a_file(text):
    assert file_named(PurePath("/c"), text) == PurePath("a/b.ics")


@pytest.mark.parametrize(
    "text", [*NEVER, "", "/c", "/cc/a", "/c/../a", "a/../b", ".storage/lovelace"]
)
def test_what_naming_never_grants(text):
    assert file_named(PurePath("/c"), text) is None
