"""Gets a git source's code onto the disk, once for each commit."""

from collections.abc import Collection
from pathlib import Path
import shutil
from tempfile import TemporaryDirectory

from aiohttp import ClientError, ClientTimeout
from homeassistant.core import HomeAssistant
from homeassistant.helpers.aiohttp_client import async_get_clientsession
from yarl import URL

from ...model import limits
from ...model.const import SOURCES_FOLDER
from ...model.errors import DownloadError, SourceError
from ...model.git_sources import GitSource
from ...placement.pins import FULL_SHA, code_folder
from .archive import unpack

_CHUNK_BYTES = 1024 * 1024
_LOOPBACK = ("127.0.0.1", "::1", "localhost")


async def async_fetch(hass: HomeAssistant, domain: str, source: GitSource) -> None:
    """Return once the code is in the cache, or raise SourceError."""
    url = _archive_url(source)
    run, config_dir = hass.async_add_executor_job, Path(hass.config.config_dir)
    target = code_folder(config_dir, domain, source)
    if await run(target.is_dir):
        return
    try:
        staging = await run(_new_staging, config_dir / SOURCES_FOLDER)
        try:
            tarball = Path(staging.name, "tarball")
            await _async_download(hass, url, tarball)
            await run(unpack, tarball, source.commit, target)
        finally:
            await run(staging.cleanup)
    except OSError as err:
        raise SourceError(f"its code cannot be saved ({err.strerror})") from err


def prune(config_dir: Path, needed: Collection[Path]) -> None:
    """Remove all from the cache but these folders of code. This blocks."""
    kept = {folder for each in needed for folder in each.parents}
    for pattern in ("*", "*/*"):
        for folder in set((config_dir / SOURCES_FOLDER).glob(pattern)) - kept:
            shutil.rmtree(folder, ignore_errors=True)


def _archive_url(source: GitSource) -> URL:
    if not isinstance(source.commit, str) or not FULL_SHA.fullmatch(source.commit):
        raise SourceError(
            f"{source.commit!r} is not a full commit sha in lower case. A tag, a branch"
            " or a short sha can come to mean other code"
        )
    try:
        repository = URL(source.url.rstrip("/").removesuffix(".git"))
    except (AttributeError, ValueError) as err:
        raise SourceError("its URL is not valid") from err
    # The URL is stored, and shown in repair issues.
    if repository.user or repository.password or repository.query_string:
        raise SourceError("its URL has a user, a password or a query")
    _require_secure(repository)
    return repository / "archive" / f"{source.commit}.tar.gz"


def _require_secure(url: URL) -> None:
    """A tarball cannot be held against its sha, so only its server vouches for it."""
    if url.scheme != "https" and not (url.scheme == "http" and url.host in _LOOPBACK):
        raise SourceError(f"{url} does not use https")


def _new_staging(cache: Path) -> TemporaryDirectory[str]:
    cache.mkdir(parents=True, exist_ok=True)
    return TemporaryDirectory(dir=cache, prefix=".")


async def _async_download(hass: HomeAssistant, url: URL, path: Path) -> None:
    run, size = hass.async_add_executor_job, 0
    timeout = ClientTimeout(total=limits.DOWNLOAD_SECONDS)
    file = await run(path.open, "wb")
    try:
        async with async_get_clientsession(hass).get(url, timeout=timeout) as response:
            for step in (*response.history, response):
                _require_secure(step.url.with_query(None))
            if not response.ok:
                raise DownloadError(f"{url} answered with status {response.status}")
            async for chunk in response.content.iter_chunked(_CHUNK_BYTES):
                if (size := size + len(chunk)) > limits.MAX_ARCHIVE_BYTES:
                    raise SourceError(
                        f"its archive has over {limits.MAX_ARCHIVE_BYTES} bytes"
                    )
                await run(file.write, chunk)
    except (ClientError, TimeoutError) as err:
        why = str(err) or "it took too long"
        raise DownloadError(f"{url} cannot be downloaded ({why})") from err
    finally:
        await run(file.close)
