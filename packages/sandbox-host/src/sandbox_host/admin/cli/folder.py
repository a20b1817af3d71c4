"""Makes the self-contained folder: the host, with the protocol and the client in it."""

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
        if source := bundle.find(name):
            shutil.copytree(source, target / bundle.FOLDER / root / name, ignore=caches)
        else:
            lacking.append(name)
    return lacking


def has_bundled(folder: Path, name: str) -> bool:
    """Return whether a folder that was assembled has a package."""
    return (folder / bundle.FOLDER / bundle.ROOTS[name] / name).is_dir()
