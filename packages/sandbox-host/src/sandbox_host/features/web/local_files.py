"""Serves what an integration keeps in its own `www/DOMAIN` at `/local/DOMAIN/`.

The files stay in the private folder. So they count toward the quota, and Home Assistant
never serves one as a page of its own, with or without Sandbox. A script is served only
with consent, and may then lie anywhere in `www`.
"""

from contextlib import suppress
from mimetypes import guess_file_type
import os
from pathlib import Path, PurePath
import re
import stat
from typing import BinaryIO

from aiohttp import hdrs, web
from aiohttp.abc import AbstractStreamWriter
from homeassistant.components.http.static import CACHE_HEADERS
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.http import KEY_ALLOW_CONFIGURED_CORS
from homeassistant.util.hass_dict import HassKey

from sandbox_protocol.folders import nofollow

from ...model.file_names import file_path
from ...model.limits import MAX_GAPS, MAX_RESOURCES, MAX_URL_CHARS
from ..hosted import HostedIntegration
from ..storage.mirrors import mirror_of
from .http_filter import response_headers
from .script_consent import async_want, has_consent
from .web_names import path_on_main

LOCAL = "/local/"

_FOLDERS: HassKey[dict[str, dict[str, _Folder]]] = HassKey("sandbox.local_files")

# A page that loads one of these runs it, whatever policy the file has come with.
_ACTIVE = re.compile(r"script|css|wasm|xsl")


@callback
def async_serve_www(hass: HomeAssistant, hosted: HostedIntegration) -> None:
    """Serve an integration's folder from now on, whether or not its process runs."""
    for folder in hass.data.get(_FOLDERS, {}).get(hosted.domain, {}).values():
        folder.hosted = hosted
    if re.fullmatch(r"[\w-]+", hosted.domain):
        _serve(hass, hosted, f"{LOCAL}{hosted.domain}/")


@callback
def async_serve_script(
    hass: HomeAssistant, hosted: HostedIntegration, url: object
) -> None:
    """Serve a script from elsewhere in `www`, and what is in its folder."""
    path = path_on_main(url) or ""
    if path.startswith(LOCAL) and not path.startswith(f"{LOCAL}{hosted.domain}/"):
        folder = f"{path.rpartition('/')[0]}/"
        _serve(hass, hosted, path if folder == LOCAL else folder)


def _serve(hass: HomeAssistant, hosted: HostedIntegration, start: str) -> None:
    # Under an integration's own tests there may be no server that takes routes.
    if not hass.http or hass.http.app.router.frozen:
        return
    folders = hass.data.setdefault(_FOLDERS, {}).setdefault(hosted.domain, {})
    if start in folders:
        return
    if len(folders) > MAX_RESOURCES or len(start) > MAX_URL_CHARS or {*"{}"} & {*start}:
        hosted.gaps.async_add("serving the script", start)
        return
    folders[start] = folder = _Folder(hosted, start)
    hass.http.app.router.register_resource(folder)
    hass.http.app[KEY_ALLOW_CONFIGURED_CORS](folder)


class _Folder(web.DynamicResource):
    """Matches the files that the sandbox has, and leaves any other to main's `www`."""

    def __init__(self, hosted: HostedIntegration, start: str) -> None:
        super().__init__(f"{start}{{name:.+}}" if start.endswith("/") else start)
        self.hosted = hosted
        self._is_named = start == f"{LOCAL}{hosted.domain}/"
        self._refused: dict[str, None] = {}
        for method in (hdrs.METH_GET, hdrs.METH_HEAD):
            self.add_route(method, self._async_handle)

    async def resolve(
        self, request: web.Request
    ) -> tuple[web.UrlMappingMatchInfo | None, set[str]]:
        match, methods = await super().resolve(request)
        # A notification often names a picture that has only just been saved.
        if match is not None and (
            mirror := mirror_of(self.hosted.hass, self.hosted.group)
        ):
            await mirror.async_fetch("www")
        if match is None or not (found := await self._async_open(request.path)):
            return None, set()
        found[0].close()
        return match, methods

    async def _async_handle(self, request: web.Request) -> web.StreamResponse:
        if not (found := await self._async_open(request.path)):
            raise web.HTTPNotFound
        return _Response(*found, has_consent(self.hosted.hass, self.hosted.domain))

    async def _async_open(self, url: str) -> tuple[BinaryIO, str] | None:
        hosted, hass = self.hosted, self.hosted.hass
        name = url.removeprefix(LOCAL)
        if {"", ".", ".."}.intersection(name.split("/")):
            return None
        found = await hass.async_add_executor_job(
            _open,
            Path(hass.config.config_dir),
            hosted.group,
            PurePath("www", name),
            mirror_of(hass, hosted.group) is not None,
        )
        if not found or has_consent(hass, hosted.domain):
            return found
        is_active = _ACTIVE.search(found[1])
        if self._is_named and not is_active:
            return found
        found[0].close()
        if is_active and len(self._refused) < MAX_GAPS:
            self._refused[url] = None
            async_want(hass, hosted.domain, self.canonical, self._refused)
        return None


def _open(
    config_dir: Path, group: str, path: PurePath, is_remote: bool
) -> tuple[BinaryIO, str] | None:
    """Return a group's file and its type, unless main has a newer one. This blocks."""
    try:
        file = nofollow.open_file(config_dir / file_path(group, PurePath()), path)
    except OSError, ValueError:
        return None
    status = os.fstat(file.fileno())
    is_wanted = status.st_nlink <= 1
    # The time of its arrival, since another machine's clock may differ.
    written = status.st_ctime_ns if is_remote else status.st_mtime_ns
    with suppress(OSError):
        is_newer = written >= (config_dir / path).stat().st_mtime_ns
        # One that is read-only is a granted copy of main's.
        is_wanted &= is_newer and bool(status.st_mode & stat.S_IWUSR)
    if not is_wanted:
        file.close()
        return None
    kind, encoding = guess_file_type(path)
    return file, kind if kind and not encoding else "application/octet-stream"


class _Response(web.FileResponse):
    """Sends an open file, since its name may lead elsewhere by now."""

    def __init__(self, file: BinaryIO, content_type: str, is_trusted: bool) -> None:
        headers = response_headers((), may_run_scripts=is_trusted)
        headers.update({**CACHE_HEADERS, hdrs.CONTENT_TYPE: content_type})
        super().__init__(f"/dev/fd/{file.fileno()}", headers=headers)
        self._file = file

    async def prepare(self, request: web.BaseRequest) -> AbstractStreamWriter | None:
        with self._file:
            return await super().prepare(request)
