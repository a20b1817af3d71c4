"""An RTSP camera with grey H.264 video, and an AirPlay speaker (also RTSP)."""

import asyncio
from base64 import b64encode
from contextlib import asynccontextmanager
from fractions import Fraction
from itertools import count, cycle
import re
import struct

import av
from tests.support.lan import DEVICES, listening

_RATE = 10


async def _converse(reader, writer, answer):
    """Answer each request with what `answer` returns: a status, headers, and a body."""
    while True:
        if (first := await reader.readexactly(1)) == b"$":
            size = int.from_bytes((await reader.readexactly(3))[1:])
            await reader.readexactly(size)
            continue
        head = (first + await reader.readuntil(b"\r\n\r\n")).decode()
        size = re.search(r"Content-Length: (\d+)", head)
        await reader.readexactly(int(size[1]) if size else 0)
        status, headers, body = answer(head.split()[0], head)
        number = re.search(r"CSeq: \d+", head)
        lines = [f"RTSP/1.0 {status}", number[0] if number else "CSeq: 0", *headers]
        lines += ["Session: 1", f"Content-Length: {len(body)}", "", body]
        writer.write("\r\n".join(lines).encode())


def _second_of_video():
    """Return the units of each frame. The first has the parameters, and a key frame."""
    codec = av.CodecContext.create("libx264", "w")
    codec.width = codec.height = 64
    codec.pix_fmt, codec.time_base = "yuv420p", Fraction(1, _RATE)
    codec.options = {"bf": "0"}
    packets = []
    for number in range(_RATE):
        frame = av.VideoFrame(64, 64, "yuv420p")
        for plane in frame.planes:
            plane.update(b"\x80" * plane.buffer_size)
        frame.pts = number
        packets += codec.encode(frame)
    packets += codec.encode()
    return [re.split(b"\0?\0\0\1", bytes(each))[1:] for each in packets]


class Camera:
    """Streams over TCP, at several times the real speed."""

    url = f"rtsp://{DEVICES}:8554"

    def __init__(self):
        self._frames = _second_of_video()
        sets = b",".join(map(b64encode, self._frames[0][:2])).decode()
        self._description = (
            "v=0\r\ns=Camera\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\n"
            "a=rtpmap:96 H264/90000\r\na=control:video\r\n"
            f"a=fmtp:96 packetization-mode=1;sprop-parameter-sets={sets}\r\n"
        )

    def running(self):
        return listening(8554, self._serve)

    async def _serve(self, reader, writer):
        sending = []

        def answer(method, head):
            if method == "SETUP" and "/TCP" not in head:
                return "461 Unsupported Transport", [], ""
            if method == "DESCRIBE":
                return "200 OK", ["Content-Type: application/sdp"], self._description
            if method == "PLAY":
                sending.append(asyncio.create_task(self._send(writer)))
            return "200 OK", ["Transport: RTP/AVP/TCP;unicast;interleaved=0-1"], ""

        try:
            await _converse(reader, writer, answer)
        finally:
            for each in sending:
                each.cancel()

    async def _send(self, writer):
        numbers = count()
        for time, units in zip(count(0, 90000 // _RATE), cycle(self._frames)):
            for each in units:
                kind = 96 | 128 * (each is units[-1])
                head = struct.pack("!BBHII", 128, kind, next(numbers) % 2**16, time, 1)
                writer.write(b"$\0" + (len(head) + len(each)).to_bytes(2) + head + each)
            await asyncio.sleep(0.01)


class AirPlaySpeaker(asyncio.DatagramProtocol):
    """Needs no pairing. `sounds` has each sample that a sender has played."""

    def __init__(self):
        self.sounds = set()

    async def start(self, lan):
        await lan.start(self._running())
        facts = {"am": "AudioAccessory5,1", "et": "0", "cn": "0", "tp": "UDP"}
        await lan.announce("_raop._tcp", "AABBCCDDEEFF@Kitchen", 7000, **facts)

    @asynccontextmanager
    async def _running(self):
        transport, _ = await asyncio.get_running_loop().create_datagram_endpoint(
            lambda: self, local_addr=(DEVICES, 6000)
        )
        async with listening(7000, lambda *ends: _converse(*ends, self._answer)):
            yield
        transport.close()

    def _answer(self, method, head):
        if method == "GET":
            return "404 Not Found", [], ""
        ports = "server_port=6000;control_port=6000;timing_port=6000"
        return "200 OK", [f"Transport: RTP/AVP/UDP;unicast;mode=record;{ports}"], ""

    def datagram_received(self, data, sender):
        self.sounds.add(data[-2:])
