"""A package index on loopback, and packages to put in it."""

from io import BytesIO
import tarfile
from zipfile import ZipFile

from aiohttp import web
from aiohttp.test_utils import TestServer
import pytest

PYPROJECT = """
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]
"""

# It builds its wheel, and puts in there what it could do besides.
BACKEND = """
import os, pathlib, shutil, zipfile

def attempt(deed):
    try:
        deed()
    except OSError:
        return "refused"
    return "done"

def build_wheel(folder, *args, **kwargs):
    build = {{
        "read": attempt(pathlib.Path({secret!r}).read_text),
        "write": attempt(pathlib.Path({outside!r}).touch),
        "write_own": attempt(pathlib.Path("scratch").touch),
        "variable": os.environ.get("TOKEN_OF_THE_TEST"),
    }}
    with zipfile.ZipFile(shutil.copy({wheel!r}, folder), "a") as wheel:
        wheel.writestr("needy_build.py", f"BUILD = {{build!r}}")
    return {wheel!r}
"""


class Index:
    """A simple package index."""

    def __init__(self):
        self.files = {}
        app = web.Application()
        app.router.add_get("/simple/{name}/", self._page)
        app.router.add_get("/files/{name}", self._file)
        app.router.add_get("/down/{name}/", self._down)
        self.server = TestServer(app, host="127.0.0.1")

    def url(self, path):
        return str(self.server.make_url(path))

    async def _page(self, request):
        prefix = request.match_info["name"].replace("-", "_") + "-"
        names = [name for name in self.files if name.startswith(prefix)]
        links = "".join(f'<a href="/files/{name}">{name}</a>' for name in names)
        return web.Response(text=links, content_type="text/html")

    async def _file(self, request):
        return web.Response(body=self.files[request.match_info["name"]])

    async def _down(self, request):
        raise web.HTTPServiceUnavailable

    def add_wheel(self, name, version, source, requires=()):
        info = f"{name}-{version}.dist-info"
        metadata = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
        with ZipFile(content := BytesIO(), "w") as wheel:
            wheel.writestr(f"{name}.py", source)
            wheel.writestr(
                f"{info}/METADATA",
                "\n".join([*metadata, *(f"Requires-Dist: {r}" for r in requires)]),
            )
            wheel.writestr(
                f"{info}/WHEEL",
                "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any",
            )
            wheel.writestr(f"{info}/RECORD", "")
        self.files[file := f"{name}-{version}-py3-none-any.whl"] = content.getvalue()
        return file

    def add_sdist(self, name, version, source, **paths):
        wheel = self.add_wheel(name, version, source)
        files = {
            "pyproject.toml": PYPROJECT.encode(),
            "backend.py": BACKEND.format(wheel=wheel, **paths).encode(),
            wheel: self.files.pop(wheel),
        }
        with tarfile.open(fileobj=(content := BytesIO()), mode="w:gz") as sdist:
            for path, data in files.items():
                member = tarfile.TarInfo(f"{name}-{version}/{path}")
                member.size = len(data)
                sdist.addfile(member, BytesIO(data))
        self.files[f"{name}-{version}.tar.gz"] = content.getvalue()


@pytest.fixture
async def index(tmp_path):
    index = Index()
    async with index.server:
        # This takes the place of whatever indexes the machine is set up with.
        (config := tmp_path / "uv.toml").touch()
        index.env = {
            "UV_CONFIG_FILE": str(config),
            "UV_DEFAULT_INDEX": index.url("/simple"),
            "UV_INDEX_URL": index.url("/simple"),
            "UV_HTTP_RETRIES": "0",
        }
        yield index
