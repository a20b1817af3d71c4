"""The lines in `custom_components/__init__.py` that start the sandbox early.

Home Assistant imports that file before it resolves any integration. Anything later
would race with the integrations that must never be imported on main.
"""

from pathlib import Path
import re

from homeassistant.util.file import write_utf8_file_atomic

_BLOCK = b"""\
# >>> sandbox: keeps sandboxed integrations out of this process >>>
try:
    from .sandbox.boot import install as _install_sandbox
except ImportError:
    pass
else:
    _install_sandbox()
# <<< sandbox <<<
"""
_MARKED = re.compile(rb"(?ms)^# >>> sandbox\b.*?^# <<< sandbox <<<[^\n]*\n?")


def _path(config_dir: Path) -> Path:
    return (config_dir / "custom_components" / "__init__.py").resolve()


def _read(config_dir: Path) -> bytes:
    path = _path(config_dir)
    return path.read_bytes() if path.exists() else b""


def is_present(config_dir: Path) -> bool:
    """Return whether the lines are there."""
    return bool(_MARKED.search(_read(config_dir)))


def add(config_dir: Path) -> None:
    """Put the lines at the end of the file, once."""
    own = _MARKED.sub(b"", _read(config_dir))
    if own and not own.endswith(b"\n"):
        own += b"\n"
    write_utf8_file_atomic(str(_path(config_dir)), own + _BLOCK, mode="wb")


def remove(config_dir: Path) -> None:
    """Take the lines out, and the file with them if it holds nothing else."""
    if not is_present(config_dir):
        return
    if own := _MARKED.sub(b"", _read(config_dir)):
        write_utf8_file_atomic(str(_path(config_dir)), own, mode="wb")
    else:
        _path(config_dir).unlink()
