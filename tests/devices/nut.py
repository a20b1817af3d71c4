"""A Network UPS Tools server with one UPS."""

import asyncio
from contextlib import asynccontextmanager

_VARIABLES = {
    "battery.charge": "87",
    "device.mfr": "Acme",
    "device.model": "Steady",
    "device.serial": "A1",
    "ups.status": "OL",
}
_LISTS = {
    "UPS": ['UPS attic "Attic"'],
    "VAR attic": [f'VAR attic {name} "{value}"' for name, value in _VARIABLES.items()],
    "CMD attic": ["CMD attic beeper.mute"],
}


@asynccontextmanager
async def serve_nut(commands):
    """Give the port, and add each command that the UPS is given to `commands`."""

    async def serve(reader, writer):
        while request := (await reader.readline()).decode().strip():
            verb, _, subject = request.partition(" ")
            lines = ["OK"]
            if verb == "LIST":
                lines = [f"BEGIN {request}", *_LISTS[subject], f"END {request}"]
            elif verb == "INSTCMD":
                commands.append(subject)
            writer.write("".join(f"{line}\n" for line in lines).encode())
        writer.close()

    server = await asyncio.start_server(serve, "127.0.0.1", 0)
    try:
        yield server.sockets[0].getsockname()[1]
    finally:
        server.close()
        server.close_clients()
