"""Makes a report from another machine as fit for main as a local keeper's."""

from google.protobuf.message import DecodeError

from sandbox_protocol import ProtocolError
from sandbox_protocol.limits import OUTPUT_TAIL_BYTES, STACKS_BYTES
from sandbox_protocol.messages.keeper_pb2 import Disk, Endpoint, Report, Usage
from sandbox_protocol.network import Zone, canonical
from sandbox_protocol.text import one_line

from ...model import limits

_MECHANISMS = ("landlock", "namespaces", "seccomp", "none")
_DISK_STATES = (Disk.STATE_FILLED, Disk.STATE_HELD, Disk.STATE_FREED)
_PORTS = range(2**16)
_LINE_CHARS = 1000


def read_report(payload: bytes) -> Report:
    """Return a report with its texts cut and cleaned. Raise if no keeper sends such."""
    try:
        _require(len(payload) <= limits.MAX_REPORT_BYTES, "size")
        report = Report.FromString(payload)
        report.DiscardUnknownFields()
        _clean(report)
    except (DecodeError, ValueError) as err:
        raise ProtocolError(f"Garbled report: {one_line(str(err))}") from err
    return report


def _clean(report: Report) -> None:
    match report.WhichOneof("news"):
        case "started":
            _require(report.started.mechanism in _MECHANISMS, "mechanism")
            report.started.reason = one_line(report.started.reason, _LINE_CHARS)
        case "exceeded":
            is_known = report.exceeded.resource in Usage.DESCRIPTOR.fields_by_name
            _require(is_known, "resource")
        case "new_path":
            report.new_path = one_line(report.new_path)
        case "question":
            question = report.question
            _require(bool(question.id and question.WhichOneof("wish")), "question")
            _require(question.listen in _PORTS, "port")
            if question.HasField("connect"):
                _clean_endpoint(question.connect)
        case "contacts":
            del report.contacts.endpoints[limits.MAX_CONTACTS :]
            for each in report.contacts.endpoints:
                _clean_endpoint(each)
        case "disk":
            _require(report.disk.state in _DISK_STATES, "state of the disk")
        case "printed":
            report.printed = report.printed[:OUTPUT_TAIL_BYTES]
        case "ended":
            ended = report.ended
            ended.output = ended.output[-OUTPUT_TAIL_BYTES:]
            ended.stacks = ended.stacks[-STACKS_BYTES:]
        case other:
            _require(other == "leaving", "kind")


def _clean_endpoint(endpoint: Endpoint) -> None:
    endpoint.address = str(canonical(endpoint.address))
    _require(endpoint.port in _PORTS, "port")
    _require(endpoint.zone in Zone, "zone")


def _require(is_sound: bool, what: str) -> None:
    if not is_sound:
        raise ValueError(f"no keeper's has this {what}")
