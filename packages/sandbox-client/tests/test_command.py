"""`python -m sandbox_client` as a real process, with the test as main."""

import asyncio
from pathlib import Path
import socket
import sys
from tempfile import TemporaryDirectory

from homeassistant.const import __version__
import pytest

from sandbox_protocol import Channel, Codec, Transport
from sandbox_protocol.messages.channel_pb2 import Ready
from sandbox_protocol.messages.lifecycle.core_pb2 import Stop
from sandbox_protocol.wire.framing import frame
from sandbox_protocol.wire.handshake import ready, welcome


@pytest.fixture
async def launch():
    processes = []

    async def launch(url, **streams):
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "sandbox_client", "--name", "lab", "--url", url),
            stderr=asyncio.subprocess.PIPE,
            **streams,
        )
        processes.append(process)
        return process

    yield launch
    for process in processes:
        if process.returncode is None:
            process.kill()
            await process.wait()


@pytest.fixture
def path():
    # A socket's path is limited to some 100 bytes, which `tmp_path` may exceed.
    with TemporaryDirectory() as folder:
        yield Path(folder, "main")


@pytest.fixture
async def connected(launch, path):
    """Return a client, and main's end of its unix socket."""
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(path))
        listener.listen()
        listener.setblocking(False)
        process = await launch(f"unix://{path}")
        connection, _ = await asyncio.get_running_loop().sock_accept(listener)
    with connection:
        yield process, connection


async def outcome(process):
    """Return the exit code and the last line of standard error."""
    errors = (await process.communicate())[1].decode()
    assert "Traceback" not in errors
    return process.returncode, errors.strip().rpartition("\n")[2]


def serve(connection, on_ready):
    channel = Channel(Transport(*[connection.detach()] * 2), Codec(), "the client")
    channel.on_call(Ready, on_ready)
    channel.start()
    return channel


async def test_a_websocket_url_needs_a_folder(launch):
    code, message = await outcome(await launch("ws://main.invalid"))

    assert code == 2
    assert "Add --keep DIR" in message


async def test_a_missing_socket_is_named(launch, path):
    assert await outcome(await launch(f"unix://{path}")) == (
        1,
        f"Cannot connect to unix://{path}: No such file or directory",
    )


async def test_mains_refusal_is_shown(connected):
    async def on_ready(message):
        return welcome(message, "lab", "1999.1.0")

    process, connection = connected
    channel = serve(connection, on_ready)
    code, message = await outcome(process)
    await channel.wait_closed()

    assert code == 1
    assert message.startswith(
        f"Sandbox lab: The client runs Home Assistant {__version__} and the host 1999.1"
    )


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (b"HTTP/1.1 400 Bad Request\r\n\r\n", "The peer announced a frame of"),
        (frame(b"\xff\xff\xff"), "Garbled frame"),
        (frame(b"payload")[:6], "Truncated frame"),
    ],
    ids=["oversized", "garbled", "truncated"],
)
async def test_garbage_from_main_ends_the_client(connected, data, complaint):
    process, connection = connected
    connection.sendall(data)
    connection.shutdown(socket.SHUT_WR)
    code, message = await outcome(process)

    assert code == 1
    assert message.startswith(f"Sandbox lab: {complaint}")


async def test_on_stdio_the_client_says_ready_and_stops_when_told(launch):
    received = asyncio.Queue()

    async def on_ready(message):
        received.put_nowait(message)
        return welcome(message, "lab", __version__)

    ours, theirs = socket.socketpair()
    with theirs:
        process = await launch("stdio://", stdin=theirs, stdout=theirs)
    channel = serve(ours, on_ready)

    assert await received.get() == ready("lab", __version__)
    channel.push(Stop())
    assert await outcome(process) == (0, "")
    await channel.wait_closed()
