"""A player in an add-on gets the address under which add-ons reach the home."""

import asyncio
from contextlib import closing
import shutil
from urllib.parse import urlsplit

import pytest

STATUS = b"( audio volume: 250 )\r\n( state stopped )\r\n"


@pytest.mark.local_twin("An add-on's address holds only on main's machine")
async def test_vlc_plays_a_local_file(kit):
    for name in ("plain", "sandboxed"):
        home = kit.directory / name
        shutil.copytree(
            kit.components / "overseer", home / "custom_components/overseer"
        )
        (home / "media").mkdir()
        (home / "media/song.mp3").write_text("la")

    async def scenario(home, see):
        played = []

        async def vlc(reader, writer):
            writer.write(b"Password: ")
            await reader.readline()
            writer.write(b"Welcome, Master\r\n> ")
            async for line in reader:
                command, _, argument = line.decode().strip().partition(" ")
                if command == "add":
                    played.append(urlsplit(argument))
                writer.write((STATUS if command == "status" else b"") + b"> ")
            writer.close()

        with closing(await asyncio.start_server(vlc, "127.0.0.1", 0)) as server:
            port = server.sockets[0].getsockname()[1]
            config = {
                "addon": "VLC",
                "host": "127.0.0.1",
                "port": port,
                "password": "a",
            }
            await home.call("overseer.offer", to="vlc_telnet", config=config)
            [flow] = await home.ws("config_entries/flow/progress")
            await home.request(
                "POST", f"/api/config/config_entries/flow/{flow['flow_id']}", {}
            )
            await home.entry("vlc_telnet")
            [player] = (await home.snapshot("vlc_telnet"))["states"].values()
            see("volume", player["attributes"]["volume_level"])
            await home.call(
                "media_player.play_media",
                entity_id=player["entity_id"],
                media_content_id="media-source://media_source/local/song.mp3",
                media_content_type="music",
            )
            [url] = played
            see("url", [url.hostname, url.port == home.port, url.path, url.query[:8]])

    seen = await kit.twin(
        scenario, "vlc_telnet", configuration="overseer:\nmedia_source:\n"
    )

    assert seen["volume"] == 0.5
    assert seen["url"] == ["homeassistant", True, "/media/local/song.mp3", "authSig="]
