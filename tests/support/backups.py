"""Servers that store backups, and a user's ways with them."""

from contextlib import asynccontextmanager
from urllib.parse import unquote

from aiohttp import web
from aiohttp.test_utils import TestServer

from sandbox_testing import eventually

from .servers import HOST, find, free_port, running


@asynccontextmanager
async def webdav_server(folder):
    """Run rclone's WebDAV server, and give the answers to the integration's form."""
    folder.mkdir()
    port = free_port()
    async with running(
        *(find("rclone"), "serve", "webdav", folder, "--config", ""),
        *("--addr", f"{HOST}:{port}", "--user", "owner", "--pass", "secret"),
        port=port,
    ):
        yield {
            "url": f"http://{HOST}:{port}",
            "username": "owner",
            "password": "secret",
        }


async def agents(home):
    """Return the names of the locations by id."""
    listed = (await home.ws("backup/agents/info"))["agents"]
    return {each["agent_id"]: each["name"] for each in listed}


async def finished(home, timeout=60):
    """Wait until the manager is idle, and return what the backups page shows."""

    async def idle():
        info = await home.ws("backup/info")
        return info["state"] == "idle" and info

    return await eventually(idle, timeout)


async def back_up(home, **options):
    """Make a backup, by default an automatic one. Return it, if it is kept."""
    command = "generate" if options else "generate_with_automatic_settings"
    made = (await home.ws(f"backup/{command}", **options))["backup_job_id"]
    listed = (await finished(home))["backups"]
    return next((each for each in listed if each["backup_id"] == made), None)


_LOADS = ("15min", "1min", "5min", "other", "system", "user")
_MEMORY = ("avail_real", "avail_swap", "cached", "memory_size", "total_real")
_DSM = {
    "API.Auth": {"sid": "session"},
    "Core.ExternalDevice.Storage.USB": {"devices": []},
    "Core.Hardware.FanSpeed": {
        "cool_fan": "yes",
        "dual_fan_speed": "quietfan",
        "fan_type": 11,
    },
    "Core.SecurityScan.Status": {"items": {}, "sysStatus": "safe"},
    "Core.System": {},
    "Core.System.Utilization": {
        "cpu": {f"{each}_load": 7 for each in _LOADS},
        "memory": {**dict.fromkeys(_MEMORY, 4096), "total_swap": 0, "real_usage": 40},
        "network": [{"device": "total", "rx": 1000, "tx": 2000}],
    },
    "Core.Upgrade.Server": {"update": {"available": False}},
    "DSM.Info": {
        "model": "DS920+",
        "ram": 4096,
        "serial": "NAS1",
        "temperature": 41,
        "uptime": 1000,
        "version": "69057",
        "version_string": "DSM 7.2.1-69057",
    },
    "DSM.Network": {"hostname": "nas", "interfaces": [{"mac": "00-11-32-00-00-01"}]},
    "FileStation.Delete": {},
    "FileStation.Download": {},
    "FileStation.List": {"shares": [{"isdir": True, "name": "s", "path": "/s"}]},
    "FileStation.Upload": {},
    "Storage.CGI.Storage": {
        "disks": [
            {
                "id": "sda",
                "name": "Drive 1",
                "model": "HAT3300",
                "vendor": "Synology",
                "firm": "1",
                "diskType": "SATA",
                "status": "normal",
                "temp": 33,
                "exceed_bad_sector_thr": False,
                "below_remain_life_thr": False,
            }
        ],
        "volumes": [
            {
                "id": "volume_1",
                "device_type": "basic",
                "status": "normal",
                "size": {"total": "4000000000000", "used": "1000000000000"},
            }
        ],
    },
}


class DiskStation:
    """A Synology NAS, as far as its library asks. `async with` starts it."""

    def __init__(self):
        self.files = {}
        self.orders = []
        app = web.Application(client_max_size=2**30)
        app.router.add_route("*", "/webapi/{script}", self._async_answer)
        self._server = TestServer(app, host=HOST)

    async def __aenter__(self):
        await self._server.start_server()
        self.port = self._server.port
        return self

    async def __aexit__(self, *_):
        await self._server.close()

    async def _async_answer(self, request):
        query = request.query
        api, method = query["api"].removeprefix("SYNO."), query["method"]
        data = _DSM.get(api)
        match api, method:
            case "API.Info", _:
                where = {"path": "entry.cgi", "minVersion": 1, "maxVersion": 2}
                data = {f"SYNO.{each}": where for each in ("API.Info", *_DSM)}
            case "FileStation.Upload", _:
                form = await request.post()
                with form["file"].file as file:
                    name = unquote(form["file"].filename)
                    self.files[f"{form['path']}/{name}"] = file.read()
            case "FileStation.Download", _:
                return web.Response(body=self.files[query["path"]])
            case "FileStation.Delete", _:
                del self.files[query["path"]]
            case "FileStation.List", "list":
                paths = (each.rpartition("/") for each in self.files)
                data = {
                    "files": [
                        {"isdir": False, "name": name, "path": f"{folder}/{name}"}
                        for folder, _, name in paths
                        if folder == query["folder_path"]
                    ]
                }
            case "Core.System", "reboot":
                self.orders.append(method)
        return web.json_response({"success": True, "data": data})
