"""The camera's side of ONVIF, with no I/O: as much SOAP as a PTZ client needs."""

import base64
import hashlib
import re
from datetime import UTC, datetime
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from streamer.simulation.head.mechanics import Mechanics
from streamer.steering.drivers.onvif_units import position_of
from streamer.steering.geometry import clamp

SERVICES = {
    "d": "http://www.onvif.org/ver10/device/wsdl",
    "m": "http://www.onvif.org/ver10/media/wsdl",
    "p": "http://www.onvif.org/ver20/ptz/wsdl",
}
NAMESPACES = SERVICES | {
    "s": "http://www.w3.org/2003/05/soap-envelope",
    "t": "http://www.onvif.org/ver10/schema",
}
PROFILES = (
    '<m:Profiles token="main"><t:Name>main</t:Name><t:PTZConfiguration token="ptz">'
    "<t:Name>ptz</t:Name><t:UseCount>1</t:UseCount><t:NodeToken>node</t:NodeToken>"
    "</t:PTZConfiguration></m:Profiles>"
)
# Seconds that a move with no Timeout lasts.
DEFAULT_TIMEOUT = 10.0


class OnvifCamera:
    def __init__(self, mechanics: Mechanics, url: str, password: str | None = None) -> None:
        self.mechanics, self.url, self._password = mechanics, url, password

    def respond(self, request: bytes, now: float) -> tuple[int, str]:
        """The HTTP status and the SOAP envelope."""
        try:
            envelope = ElementTree.fromstring(request)
            call = _find(envelope, "Body")[0]
            name = call.tag.rpartition("}")[2]
            if name != "GetSystemDateAndTime" and not self._authorised(envelope):
                raise ValueError("Sender not authorized")
            prefix, content = self._answer(name, call, now)
            status, body = 200, f"<{prefix}:{name}Response>{content}</{prefix}:{name}Response>"
        except (ElementTree.ParseError, ValueError, LookupError) as error:
            reason = re.sub(r"[^\w ]", "", str(error))
            status, body = (
                400,
                (
                    "<s:Fault><s:Code><s:Value>s:Sender</s:Value></s:Code>"
                    f'<s:Reason><s:Text xml:lang="en">{reason}</s:Text></s:Reason></s:Fault>'
                ),
            )
        spaces = " ".join(f'xmlns:{prefix}="{uri}"' for prefix, uri in NAMESPACES.items())
        return status, f"<s:Envelope {spaces}><s:Body>{body}</s:Body></s:Envelope>"

    def _authorised(self, envelope: Element) -> bool:
        if self._password is None:
            return True
        nonce, created, digest = (
            envelope.findtext(f".//{{*}}{name}", "") for name in ("Nonce", "Created", "Password")
        )
        proof = base64.b64decode(nonce) + (created + self._password).encode()
        return base64.b64decode(digest) == hashlib.sha1(proof).digest()

    def _answer(self, name: str, call: Element, now: float) -> tuple[str, str]:
        match name:
            case "GetSystemDateAndTime":
                return "d", _clock()
            case "GetServices":
                return "d", "".join(
                    f"<d:Service><d:Namespace>{uri}</d:Namespace><d:XAddr>{self.url}</d:XAddr>"
                    "<d:Version><t:Major>2</t:Major><t:Minor>0</t:Minor></d:Version></d:Service>"
                    for uri in SERVICES.values()
                )
            case "GetProfiles":
                return "m", PROFILES
            case "GetStatus":
                return "p", self._status(now)
            case "ContinuousMove":
                self._move(call, now)
            case "Stop":
                for motor in self.mechanics.motors:
                    motor.run(0.0, now)
            case _:
                raise ValueError("Action not supported")
        return "p", ""

    def _move(self, call: Element, now: float) -> None:
        mechanics, profile = self.mechanics, self.mechanics.profile
        timeout = call.findtext("{*}Timeout")
        lasting = float(timeout.removeprefix("PT").rstrip("S")) if timeout else DEFAULT_TIMEOUT
        for motor, tag, key, speeds in (
            (mechanics.pan, "PanTilt", "x", profile.pan_speeds),
            (mechanics.tilt, "PanTilt", "y", profile.tilt_speeds),
            (mechanics.zoom, "Zoom", "x", profile.zoom_speeds),
        ):
            if (element := call.find(f".//{{*}}{tag}")) is not None:
                motor.run(clamp(float(element.attrib[key]), -1, 1) * speeds[-1], now, lasting)

    def _status(self, now: float) -> str:
        mechanics, profile = self.mechanics, self.mechanics.profile
        pan = position_of(mechanics.pan.at(now), profile.pan_range) * profile.pan_sign
        tilt = position_of(mechanics.tilt.at(now), profile.tilt_range) * profile.tilt_sign
        return (
            f'<p:PTZStatus><t:Position><t:PanTilt x="{pan:.5f}" y="{tilt:.5f}"/>'
            f'<t:Zoom x="{mechanics.zoom.at(now) / 100:.5f}"/></t:Position>'
            f"<t:UtcTime>{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}</t:UtcTime></p:PTZStatus>"
        )


def _find(parent: Element, name: str) -> Element:
    if (element := parent.find(f"{{*}}{name}")) is None:
        raise ValueError(f"No {name}")
    return element


def _clock() -> str:
    now = datetime.now(UTC)
    time, date = (
        "".join(f"<t:{part}>{getattr(now, part.lower())}</t:{part}>" for part in parts)
        for parts in (("Hour", "Minute", "Second"), ("Year", "Month", "Day"))
    )
    return (
        "<d:SystemDateAndTime><t:DateTimeType>NTP</t:DateTimeType>"
        "<t:DaylightSavings>false</t:DaylightSavings>"
        f"<t:UTCDateTime><t:Time>{time}</t:Time><t:Date>{date}</t:Date></t:UTCDateTime>"
        "</d:SystemDateAndTime>"
    )
