"""`python -m sandbox_client` as a user or a service manager runs it."""

import asyncio
import os
import signal
import sys

import pytest
from tests.support.doorstep import Doorstep

from sandbox_client.launch.remote.errors import CommandError
from sandbox_client.launch.remote.folder import claimed
from sandbox_client.launch.remote.keys import Keys
from sandbox_host.supervision.remote.machine import Status
from sandbox_protocol.link.codes import key_in, new_code
from sandbox_testing import eventually

CLIENT = (sys.executable, "-m", "sandbox_client")


async def outcome(*words):
    process = await asyncio.create_subprocess_exec(
        *CLIENT,
        *words,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    said, _ = await process.communicate()
    return process.returncode, said.decode().strip()


async def test_a_client_answers_probes_has_its_folder_and_stops_in_order(tmp_path):
    main = Doorstep(tmp_path)
    await main.start()
    keep = tmp_path / ("long" * 30)
    words = ("--name", "shed", "--url", main.url, "--keep", keep, "--pair", "")
    client = await asyncio.create_subprocess_exec(
        *CLIENT, *words, env=os.environ | {"HASS_SANDBOX_PAIR": main.code()}
    )
    check = ("--keep", keep, "--check")
    try:
        shed = await eventually(lambda: main.machines.get("shed"), 60)

        async def is_ready():
            return await outcome(*check, "connected") == (0, "connected")

        await eventually(is_ready, 60)
        code, said = await outcome(*words)
        assert (code, "Another client is using" in said) == (2, True)

        await main.machines.async_unpair("shed", run_here=False)
        assert shed.status is Status.UNPAIRED

        async def is_not_ready():
            return (await outcome(*check, "connected"))[0] == 1

        await eventually(is_not_ready, 60)
        assert (await outcome(*check))[0] == 0
    finally:
        client.send_signal(signal.SIGTERM)
        await client.wait()
        await main.close()

    assert client.returncode == 0
    assert await outcome(*check) == (1, f"No client answers in {keep}")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("--url", "ws://127.0.0.1:1"), "There is no key in"),
        (("--url", "ws://127.0.0.1:1", "--pair", "ABCDE", "FGHIJ"), "it has 10"),
        (("--url", "127.0.0.1:1"), "as in ws://HOST:8123"),
        ((), "need a --url"),
    ],
)
async def test_a_mistake_in_the_command_is_named(tmp_path, words, message):
    code, said = await outcome("--name", "shed", "--keep", tmp_path / "keep", *words)

    assert (code, message in said) == (2, True), said


def test_only_a_folder_of_its_own_gets_another_mode(tmp_path):
    for name in ("volume/lost+found", "shared/other", "config/.HA_VERSION"):
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name).parent.chmod(0o777)

    with claimed(tmp_path / "volume"):
        assert (tmp_path / "volume").stat().st_mode & 0o777 == 0o711
    for name in ("shared", "config"):
        with pytest.raises(CommandError, match="other files"), claimed(tmp_path / name):
            pass
        assert (tmp_path / name).stat().st_mode & 0o777 == 0o777


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "damaged"),
        ("[]", "damaged"),
        ('{"version": 1, "keys": [{"id": "x", "secret": "00"}]}', "damaged"),
        ('{"version": 2}', "newer Sandbox"),
    ],
)
def test_a_key_that_cannot_be_read_is_left_alone(tmp_path, content, message):
    (tmp_path / "key.json").write_text(content)

    with pytest.raises(CommandError, match=message):
        Keys(tmp_path, key_in(new_code()))

    assert (tmp_path / "key.json").read_text() == content
