"""A backup's bytes on their way to a child and back, a chunk at a time."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager

from homeassistant.components.backup import BackupAgentError, OnProgressCallback

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.backup import backups_pb2 as pb
from sandbox_protocol.values.backups import Content
from sandbox_protocol.wire.streams import Streams

from ...model import limits
from ...model.const import DOMAIN
from ...model.errors import CapabilityOffError, SandboxUnavailableError
from ..peer import Peer
from .encryption import inspected


def agent_error(key: str, integration: str) -> BackupAgentError:
    """Return an error that fails one location, with the key of its translation."""
    return BackupAgentError(
        translation_domain=DOMAIN,
        translation_key=key,
        translation_placeholders={"integration": integration},
    )


@asynccontextmanager
async def answered_in(seconds: float, domain: str) -> AsyncIterator[asyncio.Timeout]:
    """Fail the location if its sandbox is down, or is silent for this long.

    The manager has no time limit, and makes no other backup while it waits.
    """
    try:
        async with asyncio.timeout(seconds) as limit:
            yield limit
    except TimeoutError as err:
        if not limit.expired():
            raise
        raise agent_error("backup_location_silent", domain) from err
    except (CapabilityOffError, SandboxUnavailableError) as err:
        raise BackupAgentError(
            str(err),
            translation_domain=err.translation_domain,
            translation_key=err.translation_key,
            translation_placeholders=err.translation_placeholders,
        ) from err


class Upload:
    """One backup that the child may read, for as long as it is being sent."""

    def __init__(
        self,
        streams: Streams,
        open_stream: Callable[[], Awaitable[AsyncIterator[bytes]]],
        on_progress: OnProgressCallback,
        size: int,
        require_permission: Callable[[bool], None],
    ) -> None:
        """Take what the manager has given. The manager also closes what is opened.

        `require_permission` is told whether the bytes have turned out unencrypted.
        """
        self._streams = streams
        self._open_stream = open_stream
        self._on_progress = on_progress
        self._size = size
        self._require_permission = require_permission
        self._is_readable = False
        self._sources = ExitStack()
        self._attempts = 0
        self._limit: asyncio.Timeout | None = None
        self._end = asyncio.get_running_loop().time() + limits.BACKUP_TRANSFER_SECONDS
        self._fault: Exception | None = None

    @contextmanager
    def under_way(self, limit: asyncio.Timeout) -> Iterator[None]:
        """Put the limit off at each sign of life."""
        self._limit = limit
        try:
            with self._sources:
                yield
        except Exception as err:
            # What the child has made of a fault of main's is not to be believed.
            if self._fault:
                raise self._fault from err
            raise
        finally:
            self._limit = None

    async def async_open(self) -> int:
        """Return a source that starts at the backup's first byte."""
        self._attempts += 1
        if self._attempts > limits.MAX_BACKUP_ATTEMPTS:
            raise ProtocolError(
                f"A backup may be opened {limits.MAX_BACKUP_ATTEMPTS} times"
            )
        with self._on_main():
            # The manager would wait for ever for a thread that starts after the end.
            opening = asyncio.ensure_future(self._open_stream())
            self._sources.callback(opening.cancel)
            await asyncio.wait((opening,))
            if self._limit is None:
                raise ConnectionResetError("No one waits for this any more")
            content = Content(inspected(opening.result(), self._on_unencrypted))

        async def async_read() -> bytes:
            with self._on_main():
                return await content.async_read()

        return self._sources.enter_context(self._streams.source(async_read))

    def note_progress(self, bytes_uploaded: int) -> None:
        """Tell the manager how far the agent says that it is."""
        self._put_off()
        self._on_progress(bytes_uploaded=min(bytes_uploaded, self._size))

    def _on_unencrypted(self) -> None:
        self._is_readable = True
        self._require_permission(self._is_readable)

    @contextmanager
    def _on_main(self) -> Iterator[None]:
        self._put_off()
        try:
            self._require_permission(self._is_readable)
            yield
        except Exception as err:
            self._fault = err
            raise

    def _put_off(self) -> None:
        if self._limit and not self._limit.expired():
            now = asyncio.get_running_loop().time()
            self._limit.reschedule(min(now + limits.BACKUP_STALL_SECONDS, self._end))


async def async_download(
    peer: Peer, streams: Streams, request: pb.OpenDownload, domain: str
) -> AsyncIterator[bytes]:
    """Have the child open a backup, and return its chunks."""
    now = asyncio.get_running_loop().time
    end = now() + limits.BACKUP_TRANSFER_SECONDS

    async def chunks() -> AsyncGenerator[bytes]:
        try:
            async with answered_in(limits.BACKUP_STALL_SECONDS, domain):
                opened = await peer.call(request, pb.Opened)
            stream, chunk = streams.async_read(opened.source), b""
            while True:
                yield chunk
                seconds = min(limits.BACKUP_STALL_SECONDS, end - now())
                async with answered_in(seconds, domain):
                    if not (chunk := await anext(stream, b"")):
                        return
        finally:
            peer.push(pb.CloseDownload(download=request.download))

    # A missing backup raises here, and a generator that has begun is always closed.
    await anext(begun := chunks())
    return begun
