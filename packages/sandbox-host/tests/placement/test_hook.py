"""The lines that `install` adds to `custom_components/__init__.py`."""

import shutil
import subprocess
import sys

import pytest

from sandbox_host.admin.cli import main
from sandbox_host.placement import hook

INIT = "custom_components/__init__.py"
BOM = b"\xef\xbb\xbf"
OWN = {
    "plain": b"MINE = 1\n",
    "BOM": BOM + b"MINE = 1\n",
    "CRLF": b"if True:\r\n    MINE = 1\r\n",
    "no final newline": b"if True:\n    MINE = 1  # mine",
    "docstring": b'"""Mine."""\nMINE = len(__doc__) - 4\n',
    "future": b"from __future__ import annotations\n\nMINE: Unknown = 1\n",
    "latin-1": b"# coding: latin-1\nMINE = len('\xe9')\n",
}
EMPTY = {"empty": b"", "only a BOM": BOM}


def run(command, config):
    assert main([command, "--config", str(config.path)]) == 0


def imported(config, expression):
    """Import the package in a new process, and return what an expression prints."""
    code = f"import custom_components as package; {expression}"
    return subprocess.check_output(
        [sys.executable, "-Bc", code], cwd=config.path, text=True
    ).strip()


@pytest.mark.parametrize("own", (OWN | EMPTY).values(), ids=OWN | EMPTY)
def test_a_users_file_is_intact_after_install_and_uninstall(config, own):
    path = config.write(INIT, own)
    path.chmod(0o660)
    run("install", config)
    installed = path.read_bytes()

    assert installed.startswith(own)
    assert hook.is_present(config.path)
    hook.add(config.path)
    assert path.read_bytes() == installed
    run("uninstall", config)
    assert path.read_bytes() == own
    assert path.stat().st_mode & 0o777 == 0o660


@pytest.mark.parametrize("own", OWN.values(), ids=OWN)
def test_both_the_users_code_and_the_hook_run(config, own):
    config.write(INIT, own)
    config.write("custom_components/sandbox/boot.py", "def install(): print('hooked')")
    hook.add(config.path)

    assert imported(config, "print(package.MINE)") == "hooked\n1"


def test_the_installed_copy_gets_between_the_loader_and_integrations(config):
    run("install", config)
    wrapper = (
        "from homeassistant.loader import Integration;"
        "print(Integration.resolve_from_root.__module__)"
    )

    assert imported(config, wrapper) == "custom_components.sandbox.ha.loader"


@pytest.mark.parametrize("leftover", [None, "__pycache__"])
def test_the_hook_is_harmless_once_the_folder_is_deleted(config, leftover):
    config.write(INIT, OWN["plain"])
    run("install", config)
    shutil.rmtree(config.path / "custom_components/sandbox")
    if leftover:
        (config.path / "custom_components/sandbox" / leftover).mkdir(parents=True)

    assert imported(config, "print(package.MINE)") == "1"
    run("uninstall", config)
    assert (config.path / INIT).read_bytes() == OWN["plain"]


@pytest.mark.parametrize(
    ("own", "left"), [(None, b"LATER = 2\n"), (b"MINE = 1", b"MINE = 1\nLATER = 2\n")]
)
def test_what_the_user_adds_later_stays_in_place(config, own, left):
    path = config.path / INIT
    path.parent.mkdir()
    if own:
        path.write_bytes(own)
    hook.add(config.path)
    edited = path.read_bytes() + b"LATER = 2\n"
    path.write_bytes(edited)

    hook.add(config.path)
    assert path.read_bytes() == edited
    hook.remove(config.path)
    assert path.read_bytes() == left


def test_the_lines_are_found_after_a_windows_editor_saved_them(config):
    run("install", config)
    path = config.path / INIT
    path.write_bytes(BOM + path.read_bytes().replace(b"\n", b"\r\n"))

    assert hook.is_present(config.path)
    hook.remove(config.path)
    assert not path.exists()


def test_a_stray_marker_does_not_take_the_users_code_with_it(config):
    own = b"# >>> sandbox: half deleted >>>\nMINE = 1\n"
    path = config.write(INIT, own)
    hook.add(config.path)
    hook.remove(config.path)

    assert path.read_bytes() == own


def test_a_linked_file_stays_linked(config):
    real, link = config.write("dotfiles/init.py", b""), config.path / INIT
    link.parent.mkdir()
    link.symlink_to(real)

    hook.add(config.path)
    assert b"sandbox" in real.read_bytes()
    hook.remove(config.path)
    assert link.is_symlink()
    assert link.read_bytes() == b""


RELEASED = b"""\
# >>> sandbox: keeps sandboxed integrations out of this process >>>
try:
    from .sandbox.boot import install as _install_sandbox
except ImportError:
    pass
else:
    _install_sandbox()
# <<< sandbox <<<
"""


def test_the_first_version_of_the_lines_works_and_is_renewed(config):
    run("install", config)
    current = (config.path / INIT).read_bytes()
    path = config.write(INIT, RELEASED + OWN["plain"])
    wrapper = "print(package.sandbox.ha.loader.Integration.resolve_from_root)"

    assert "on_resolve" in imported(config, wrapper)
    hook.add(config.path)
    assert path.read_bytes() == current + OWN["plain"]


@pytest.mark.parametrize("content", ["def (", "raise KeyError", ""])
def test_the_hook_outlives_a_damaged_folder(config, content):
    config.write(INIT, OWN["plain"])
    config.write("custom_components/sandbox/boot.py", content)
    hook.add(config.path)

    assert imported(config, "print(package.MINE)") == "1"
