"""Tells from a backup's first bytes whether it is encrypted.

The Supervisor can hold a backup both ways, and Home Assistant asks it for the bytes
without naming a copy. It writes `backup.json` last, so the first archive inside has to
tell. One copy's archives are all encrypted, or none is.
"""

from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import suppress
from io import BytesIO
from pathlib import PurePath
import tarfile

from securetar import GZIP_MAGIC_BYTES, SECURETAR_MAGIC

# Only `backup.json` can come before the first archive, and it takes some kilobytes.
_HEAD_BYTES = 1024 * 1024


def _is_encrypted(head: bytes) -> bool:
    with suppress(tarfile.TarError), tarfile.open(None, "r:", BytesIO(head)) as outer:
        for member in outer:
            if member.isdir() or PurePath(member.name) == PurePath("backup.json"):
                continue
            start = head[member.offset_data :][: min(member.size, tarfile.BLOCKSIZE)]
            # The oldest format has no mark, and begins with random bytes.
            return start.startswith(SECURETAR_MAGIC) or (
                member.name.endswith(".tar.gz")
                and len(start) == tarfile.BLOCKSIZE
                and not start.startswith(GZIP_MAGIC_BYTES)
                and b"ustar" not in start
            )
    return False


async def inspected(
    pieces: AsyncIterator[bytes], if_unencrypted: Callable[[], None]
) -> AsyncGenerator[bytes]:
    """Yield a backup. Unless it is seen to be encrypted, call back before any of it."""
    head: bytearray | None = bytearray()

    def judged(start: bytes) -> bytes:
        if not _is_encrypted(start):
            if_unencrypted()
        return start

    # One loop, since Home Assistant's cipher streams hang if read past their end.
    async for piece in pieces:
        if head is None:
            yield piece
            continue
        head += piece
        if len(head) >= _HEAD_BYTES:
            yield judged(bytes(head))
            head = None
    if head is not None:
        yield judged(bytes(head))
