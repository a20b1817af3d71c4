"""The lines in `custom_components/__init__.py` that start the sandbox early.

Home Assistant imports that file before it resolves any integration. Anything later
would race with the integrations that must never be imported on main. A core that
has Sandbox built in needs no such lines.
"""

from codecs import BOM_UTF8
from contextlib import suppress
from pathlib import Path
import re
import stat

from ..model.const import IS_VENDORED
from ..util.disk import write_file

_BLOCK = b"""\
# >>> sandbox: keeps sandboxed integrations out of this process (2) >>>
try:
    from .sandbox.boot import install as _install_sandbox
    _install_sandbox()
except ModuleNotFoundError:
    pass
except Exception:
    __import__("logging").getLogger(__name__).exception("Sandbox is damaged")
# <<< sandbox <<<%s
"""
# Ends the last line if the user's file did not end in a line break, or was empty.
_NOTE = b" and the line break before"
_MARKED = re.compile(
    rb"(?ms)(?:^|(?<=\A%s))# >>> sandbox\b(?:(?!^# >>> sandbox\b).)*?"
    rb"^# <<< sandbox <<<(?P<note>(?:%s)?)[^\n]*\n?" % (BOM_UTF8, _NOTE)
)


def _path(config_dir: Path) -> Path:
    return (config_dir / "custom_components" / "__init__.py").resolve()


def _read(config_dir: Path) -> bytes:
    path = _path(config_dir)
    return path.read_bytes() if path.exists() else b""


def _write(path: Path, content: bytes) -> None:
    mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else 0o644
    write_file(path, content, mode)


def is_present(config_dir: Path) -> bool:
    """Return whether the lines are there, or not needed."""
    return IS_VENDORED or bool(_MARKED.search(_read(config_dir)))


def add(config_dir: Path) -> None:
    """Put the lines at the end of the file, or renew them where they are."""
    if IS_VENDORED:
        return
    path = _path(config_dir)
    before = content = _read(config_dir)
    if _MARKED.search(content):
        content = _MARKED.sub(lambda old: _BLOCK % old["note"], content)
    elif path.exists() and not content.endswith(b"\n"):
        content += b"\n" + _BLOCK % _NOTE
    else:
        content += _BLOCK % b""
    if content != before:
        _write(path, content)


def remove(config_dir: Path) -> None:
    """Leave the file as it was without the lines, or delete it if they made it."""
    path, content = _path(config_dir), _read(config_dir)
    if not (block := _MARKED.search(content)):
        return
    own = _MARKED.sub(b"", content)
    if block["note"] and block.end() == len(content):
        _write(path, own.removesuffix(b"\n"))
    elif own.removeprefix(BOM_UTF8):
        _write(path, own)
    else:
        path.unlink()
        for compiled in path.parent.glob("__pycache__/__init__.*.pyc"):
            compiled.unlink()
        with suppress(OSError):
            (path.parent / "__pycache__").rmdir()
