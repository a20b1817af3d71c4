"""A Sonos speaker: found by SSDP, controlled by SOAP, and telling of changes."""

import asyncio
from contextlib import asynccontextmanager, suppress
from html import escape, unescape
import re
import socket

import aiohttp
from aiohttp import web
from tests.support.lan import DEVICES, serving

_UID = "RINCON_00112233445501400"
_TYPE = "urn:schemas-upnp-org:device:ZonePlayer:1"
_LOCATION = f"http://{DEVICES}:1400/xml/device_description.xml"
_DESCRIPTION = f"""<root xmlns="urn:schemas-upnp-org:device-1-0"><device>
<deviceType>{_TYPE}</deviceType><UDN>uuid:{_UID}</UDN><roomName>Den</roomName>
<modelName>Sonos Play:1</modelName><modelNumber>S1</modelNumber>
<serialNum>00-11-22-33-44-55:A</serialNum><displayVersion>16.1</displayVersion>
<softwareVersion>78</softwareVersion><hardwareVersion>1</hardwareVersion>
</device></root>"""
_GROUPS = f"""<ZoneGroupState><ZoneGroups><ZoneGroup Coordinator="{_UID}" ID="{_UID}:1">
<ZoneGroupMember UUID="{_UID}" Location="{_LOCATION}" ZoneName="Den" BootSeq="1"/>
</ZoneGroup></ZoneGroups></ZoneGroupState>"""
_FOUND = (
    f"HTTP/1.1 200 OK\r\nCACHE-CONTROL: max-age=1800\r\nLOCATION: {_LOCATION}\r\n"
    f"ST: {_TYPE}\r\nUSN: uuid:{_UID}::{_TYPE}\r\n\r\n"
)
_NOTHING = '<DIDL-Lite xmlns="urn:schemas-upnp-org:metadata-1-0/DIDL-Lite/"/>'
_ANSWERS = {
    "Browse": {"Result": _NOTHING, "NumberReturned": 0, "TotalMatches": 0}
    | {"UpdateID": 1},
    "GetBass": {"CurrentBass": 0},
    "GetButtonLockState": {"CurrentButtonLockState": "Off"},
    "GetCrossfadeMode": {"CrossfadeMode": 0},
    "GetHouseholdID": {"CurrentHouseholdID": "Sonos_home"},
    "GetLEDState": {"CurrentLEDState": "On"},
    "GetLoudness": {"CurrentLoudness": 1},
    "GetMediaInfo": {"CurrentURI": "", "CurrentURIMetaData": "", "NrTracks": 0},
    "GetMute": {"CurrentMute": 0},
    "GetPositionInfo": {"Track": 0, "TrackDuration": "0:00:00", "TrackURI": ""}
    | {"RelTime": "0:00:00", "TrackMetaData": ""},
    "GetTransportInfo": {"CurrentTransportState": "STOPPED", "CurrentSpeed": 1}
    | {"CurrentTransportStatus": "OK"},
    "GetTransportSettings": {"PlayMode": "NORMAL"},
    "GetTreble": {"CurrentTreble": 0},
    "GetVolume": {"CurrentVolume": 20},
    "GetZoneGroupState": {"ZoneGroupState": _GROUPS},
    "ListAlarms": {"CurrentAlarmList": "<Alarms/>"}
    | {"CurrentAlarmListVersion": f"{_UID}:1"},
    **{each: {} for each in ("Play", "SetAVTransportURI", "SetVolume")},
}
_SERVICE = (
    '<scpd xmlns="urn:schemas-upnp-org:service-1-0"><serviceStateTable/><actionList>'
    + "".join(f"<action><name>{e}</name><argumentList/></action>" for e in _ANSWERS)
    + "</actionList></scpd>"
)
_FAULT = """<s:Fault><detail><UPnPError xmlns="urn:schemas-upnp-org:control-1-0">
<errorCode>402</errorCode></UPnPError></detail></s:Fault>"""


def _elements(values):
    return "".join(f"<{k}>{escape(str(v))}</{k}>" for k, v in values.items())


def _envelope(body, status=200):
    start = '<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/">'
    text = f"{start}<s:Body>{body}</s:Body></s:Envelope>"
    return web.Response(text=text, status=status, content_type="text/xml")


class _Responder(asyncio.DatagramProtocol):
    def connection_made(self, transport):
        self._transport = transport

    def datagram_received(self, data, sender):
        if data.startswith(b"M-SEARCH"):
            self._transport.sendto(_FOUND.encode(), sender)


class Sonos:
    def __init__(self):
        self.played = []
        self._listeners = {}
        self._tasks = []

    @asynccontextmanager
    async def running(self):
        searches = socket.socket(type=socket.SOCK_DGRAM)
        searches.bind(("", 1900))
        group = socket.inet_aton("239.255.255.250") + socket.inet_aton(DEVICES)
        searches.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, group)
        loop = asyncio.get_running_loop()
        transport, _ = await loop.create_datagram_endpoint(_Responder, sock=searches)
        async with serving(1400, self._answer):
            yield
        transport.close()

    async def turn_knob(self, volume):
        """Tell each listener of a new volume, which no question would get."""
        change = (
            '<Event xmlns="urn:schemas-upnp-org:metadata-1-0/RCS/"><InstanceID val="0">'
            f'<Volume channel="Master" val="{volume}"/></InstanceID></Event>'
        )
        for sid in list(self._listeners):
            if "/RenderingControl" in sid:
                await self._notify(sid, LastChange=change)

    async def _notify(self, sid, **values):
        body = (
            '<e:propertyset xmlns:e="urn:schemas-upnp-org:event-1-0">'
            f"<e:property>{_elements(values)}</e:property></e:propertyset>"
        )
        headers = {"SID": sid, "SEQ": "0"}
        with suppress(KeyError, aiohttp.ClientError):
            url = self._listeners[sid]
            async with aiohttp.request("NOTIFY", url, headers=headers, data=body):
                pass

    async def _greet(self, sid):
        """Send the first event. A listener drops one that overtakes the reply."""
        for _ in range(3):
            await asyncio.sleep(0.3)
            await self._notify(sid, ZoneGroupState=_GROUPS)

    async def _answer(self, request):
        if request.method == "SUBSCRIBE":
            sid = request.headers.get("SID", f"uuid:{len(self._tasks)}{request.path}")
            if callback := request.headers.get("CALLBACK"):
                self._listeners[sid] = callback.strip("<>")
                greeting = self._greet(sid) if "Topology" in sid else asyncio.sleep(0)
                self._tasks.append(asyncio.create_task(greeting))
            return web.Response(headers={"SID": sid, "TIMEOUT": "Second-1200"})
        if request.method == "UNSUBSCRIBE":
            self._listeners.pop(request.headers["SID"], None)
            return web.Response()
        if request.method == "POST":
            action = request.headers["SOAPACTION"].strip('"').partition("#")[2]
            if uri := re.search("<CurrentURI>(.*)</CurrentURI>", await request.text()):
                self.played.append(unescape(uri[1]))
            if action not in _ANSWERS:
                return _envelope(_FAULT, 500)
            return _envelope(f"<Response>{_elements(_ANSWERS[action])}</Response>")
        if not request.path.startswith("/xml/"):
            return web.Response(status=404)
        text = _DESCRIPTION if "description" in request.path else _SERVICE
        return web.Response(text=text, content_type="text/xml")
