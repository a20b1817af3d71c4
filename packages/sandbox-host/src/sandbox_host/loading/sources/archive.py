"""Takes one integration out of a repository's tarball. Everything here blocks."""

import gzip
import os
from pathlib import Path, PurePosixPath
import shutil
import tarfile
from tempfile import TemporaryDirectory
from typing import Any
import zlib

from sandbox_protocol.folders.nofollow import read_file
from sandbox_protocol.limits import MAX_FOLDER_DEPTH

from ...model import limits
from ...model.errors import SourceError
from ..data_files.json_files import load_object
from ..data_files.manifest import MANIFEST

_CHUNK_BYTES = 1024 * 1024
# Git writes a long name or the commit into an extended header, and nothing else.
_MAX_HEADER_BYTES = 8 * 1024
_MAX_HEADER_KEYS = 16
_DAMAGE = (EOFError, RecursionError, ValueError, gzip.BadGzipFile, tarfile.TarError)


class _Member(tarfile.TarInfo):
    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        """Refuse a header that `tarfile` would read into memory whole."""
        is_sparse = self.type == tarfile.GNUTYPE_SPARSE
        if not self.isreg() and not 0 <= self.size <= _MAX_HEADER_BYTES:
            raise SourceError("its archive has an oversized header")
        if not self.isreg():
            file = archive.fileobj
            start = file.tell()
            is_sparse = b"GNU.sparse." in file.read(self.size)
            file.seek(start)
        if is_sparse:
            raise SourceError("its archive has a sparse file")
        return super()._proc_member(archive)  # type: ignore[misc]


def unpack(tarball: Path, commit: str, target: Path) -> None:
    """Make `target` the folder of the domain that it is named after, or raise."""
    with TemporaryDirectory(dir=tarball.parent) as staging:
        plain, folder = Path(staging, "tar"), Path(staging, "code")
        try:
            _decompress(tarball, plain)
            with tarfile.open(plain, "r:", tarinfo=_Member) as archive:
                members = _members(archive)
                if archive.pax_headers.get("comment", commit) != commit:
                    raise SourceError("its archive is of another commit")
                root = _root(members, target.name)
                for path, member in members.items():
                    if path.is_relative_to(root):
                        _extract(archive, member, folder / path.relative_to(root))
        except (*_DAMAGE, zlib.error) as err:
            raise SourceError(f"its archive is no valid tarball ({err})") from err
        _check_manifest(folder, target.name)
        target.parent.mkdir(parents=True, exist_ok=True)
        folder.rename(target)


def _decompress(tarball: Path, plain: Path) -> None:
    with gzip.open(tarball) as packed, plain.open("wb") as file:
        while chunk := packed.read(_CHUNK_BYTES):
            _check_size(file.tell() + len(chunk))
            file.write(chunk)


def _check_size(size: int) -> None:
    if size > limits.MAX_UNPACKED_BYTES:
        raise SourceError(
            f"its archive unpacks to over {limits.MAX_UNPACKED_BYTES} bytes"
        )


def _members(archive: tarfile.TarFile) -> dict[PurePosixPath, tarfile.TarInfo]:
    """Return each member by its path in the repository."""
    members = {}
    for count, member in enumerate(archive, 1):
        if count > limits.MAX_ARCHIVE_MEMBERS:
            raise SourceError(
                f"its archive has over {limits.MAX_ARCHIVE_MEMBERS} files"
            )
        if len(member.pax_headers) > _MAX_HEADER_KEYS:
            raise SourceError("its archive has an oversized header")
        path = PurePosixPath(member.name)
        if path.is_absolute() or ".." in path.parts:
            raise SourceError(f"{member.name!a} leads out of its archive")
        if len(path.parts) > MAX_FOLDER_DEPTH:
            raise SourceError(f"its archive is nested over {MAX_FOLDER_DEPTH} deep")
        # All lies in one folder, which is named after the repository.
        members[PurePosixPath(*path.parts[1:])] = member
    return members


def _root(members: dict[PurePosixPath, tarfile.TarInfo], domain: str) -> PurePosixPath:
    for root in (PurePosixPath("custom_components", domain), PurePosixPath()):
        if root / MANIFEST in members:
            return root
    raise SourceError(f"its archive has no custom_components/{domain}/{MANIFEST}")


def _extract(archive: tarfile.TarFile, member: tarfile.TarInfo, path: Path) -> None:
    if member.isdir():
        return
    content = archive.extractfile(member) if member.isreg() else None
    if content is None:
        raise SourceError(f"{member.name!a} is a link or a special file")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o755 if member.mode & 0o100 else 0o644, exist_ok=False)
    with path.open("wb") as file:
        shutil.copyfileobj(content, file)
        # The cache is never checked again, so a power cut must not leave it torn.
        file.flush()
        os.fsync(file.fileno())


def _check_manifest(folder: Path, domain: str) -> None:
    try:
        manifest = load_object(read_file(folder, MANIFEST, limits.MAX_MANIFEST_BYTES))
    except (OSError, ValueError) as err:
        why = err.strerror if isinstance(err, OSError) else err
        raise SourceError(f"its {MANIFEST} is refused, as {why}") from err
    if manifest.get("domain") != domain:
        raise SourceError(f"its {MANIFEST} is not that of {domain}")
    if not isinstance(manifest.get("version"), str):
        raise SourceError(f"its {MANIFEST} has no version")
