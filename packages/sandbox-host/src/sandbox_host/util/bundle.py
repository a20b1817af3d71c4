"""The protocol and the client, in a folder that brings them along.

Each lies in a folder of its own, so that main can import the protocol and still not
the client. Importing this module makes the protocol importable, so it comes first.
"""

from importlib.util import find_spec
from pathlib import Path
import sys
from typing import Final

FOLDER: Final = "_bundled"
ROOTS: Final = {"sandbox_protocol": "protocol", "sandbox_client": "client"}
"""Each package, and the folder in the bundle that holds it."""

_HERE = Path(__file__).absolute().parents[1] / FOLDER

# An installed wheel has none, and goes by what is installed beside it.
BUNDLED: Final = {
    name: _HERE / root for name, root in ROOTS.items() if (_HERE / root).is_dir()
}

# Before any that is installed, which may be of another version.
if _protocol := BUNDLED.get("sandbox_protocol"):
    sys.path.insert(0, str(_protocol))


def find(name: str) -> Path | None:
    """Return a package's folder, without importing it. This blocks."""
    if name in BUNDLED:
        return BUNDLED[name] / name
    spec = find_spec(name)
    return Path(spec.origin).parent if spec and spec.origin else None
