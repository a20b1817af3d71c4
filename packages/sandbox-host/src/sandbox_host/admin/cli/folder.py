"""Makes the self-contained folder: the host, with the protocol and the client in it."""

from importlib.util import find_spec
from pathlib import Path
import shutil

from ...util import bundle

_HOST = Path(__file__).parents[2]


def assemble(target: Path) -> list[str]:
    """Make the folder, and return the packages that are not here to be bundled."""
    caches = shutil.ignore_patterns("__pycache__", bundle.FOLDER)
    shutil.copytree(_HOST, target, ignore=caches)
    lacking = []
    for name, root in bundle.ROOTS.items():
        if source := _find(name):
            shutil.copytree(source, target / bundle.FOLDER / root / name, ignore=caches)
        else:
            lacking.append(name)
    return lacking


def has_bundled(folder: Path, name: str) -> bool:
    """Return whether a folder that was assembled has a package."""
    return (folder / bundle.FOLDER / bundle.ROOTS[name] / name).is_dir()


def _find(name: str) -> Path | None:
    """Return a package's folder, without importing it."""
    if name in bundle.BUNDLED:
        return bundle.BUNDLED[name] / name
    spec = find_spec(name)
    return Path(spec.origin).parent if spec and spec.origin else None
