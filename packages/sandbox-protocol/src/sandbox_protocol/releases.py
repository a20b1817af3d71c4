"""Sandbox's own code as files, which main and a client on another machine compare."""

from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Final

PACKAGES: Final = ("sandbox_client", "sandbox_protocol")
"""What a client consists of. No package index has them."""


def read_package(folder: Path) -> dict[str, bytes]:
    """Return a package's files, by their paths in the folder above it. This blocks."""
    files = {}
    for parent, folders, names in folder.walk():
        folders[:] = [each for each in folders if _is_code(each)]
        for path in (parent / each for each in names if _is_code(each)):
            files[path.relative_to(folder.parent).as_posix()] = path.read_bytes()
    return files


def digest(files: Mapping[str, bytes]) -> str:
    """Return a name for exactly these files."""
    whole = sha256()
    for name, content in sorted(files.items()):
        whole.update(f"{name}\0{len(content)}\0".encode())
        whole.update(content)
    return whole.hexdigest()


def _is_code(name: str) -> bool:
    return name != "__pycache__" and not name.startswith(".")
