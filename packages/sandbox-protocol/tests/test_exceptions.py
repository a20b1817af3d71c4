from pkgutil import resolve_name
import random

from homeassistant import exceptions as ha
from homeassistant.data_entry_flow import InvalidData
from homeassistant.requirements import RequirementsNotFound
import probatio
from probatio.humanize import humanize_error
import pytest

from sandbox_protocol import ProtocolError, RemoteError
from sandbox_protocol.limits import MAX_TEXT_CHARS
from sandbox_protocol.messages.channel_pb2 import Error
from sandbox_protocol.tables.classes import ERRORS, home_assistant_codec

CODEC = home_assistant_codec(resolve_name)


def cross(error):
    wire = CODEC.errors.encode(error).SerializeToString()
    return CODEC.errors.decode(CODEC.parse(Error, wire))


def refusal(schema, data):
    with pytest.raises(probatio.MultipleInvalid) as caught:
        probatio.Schema(schema)(data)
    return caught.value


@pytest.mark.parametrize(
    "error",
    [
        ValueError("too high"),
        ValueError(),
        TimeoutError(),
        NotImplementedError("two\nlines"),
        ha.HomeAssistantError("no answer"),
        ha.ConfigEntryAuthFailed("expired"),
        ha.ServiceValidationError("no such mode"),
    ],
    ids=repr,
)
def test_a_known_error_keeps_its_class_and_message(error):
    crossed = cross(error)

    assert (type(crossed), str(crossed)) == (type(error), str(error))


@pytest.mark.parametrize("name", ERRORS)
def test_every_listed_class_can_be_rebuilt(name):
    cls = resolve_name(name)
    error = cls.__new__(cls)
    if issubclass(cls, probatio.MultipleInvalid):
        error = cls([probatio.Invalid("why")])
    elif issubclass(cls, probatio.Invalid):
        probatio.Invalid.__init__(error, "why")
    else:
        error.args = ("why",)

    assert (type(cross(error)), str(cross(error))) == (cls, "why")


class OutOfPaper(ha.ConfigEntryNotReady):
    def __init__(self, tray):
        super().__init__(f"Tray {tray} is empty", retry_after=2.5)


class Unheard(Exception):
    pass


@pytest.mark.parametrize(
    ("error", "caught_as"),
    [
        (KeyError("colour"), KeyError),
        (FileNotFoundError(2, "No such file", "a.txt"), OSError),
        (ConnectionResetError("reset"), ConnectionError),
        (OutOfPaper(2), ha.ConfigEntryNotReady),
        (Unheard("of"), RemoteError),
        (SystemExit(3), RemoteError),
    ],
    ids=repr,
)
def test_any_error_keeps_its_name_message_and_nearest_class(error, caught_as):
    crossed = cross(error)

    assert isinstance(crossed, caught_as)
    assert (type(crossed).__name__, str(crossed)) == (type(error).__name__, str(error))


def test_an_error_is_caught_as_each_of_its_known_classes():
    error = ha.OAuth2TokenRequestReauthError(request_info=None, domain="x")

    rebuilt = cross(error)

    assert isinstance(rebuilt, ha.ConfigEntryAuthFailed)
    assert isinstance(rebuilt, ha.ConfigEntryNotReady)


def test_translation_fields_cross():
    fields = {
        "translation_domain": "printer",
        "translation_key": "jam",
        "translation_placeholders": {"tray": "2"},
    }
    crossed = cross(ha.ServiceValidationError("Jam in tray 2", **fields))

    assert {name: getattr(crossed, name) for name in fields} == fields
    assert str(crossed) == "Jam in tray 2"


def test_the_attributes_that_callers_read_cross():
    not_found = cross(ha.ServiceNotFound("light", "dance"))

    assert type(not_found) is ha.ServiceNotFound
    assert (not_found.domain, not_found.service) == ("light", "dance")
    assert not_found.translation_key == "service_not_found"
    assert cross(OutOfPaper(1)).retry_after == 2.5
    assert cross(ha.Unauthorized(entity_id="lock.door")).entity_id == "lock.door"
    assert cross(RequirementsNotFound("hue", ["aiohue"])).requirements == ["aiohue"]


def test_a_schemas_errors_keep_their_paths():
    data = {"lamps": [{"level": "high"}], "extra": 1}
    error = refusal({"lamps": [{"level": int}], probatio.Required("host"): str}, data)
    crossed = cross(error)

    assert type(crossed) is probatio.MultipleInvalid
    assert str(crossed) == str(error)
    assert [each.path for each in crossed.errors] == [e.path for e in error.errors]
    assert ["lamps", 0, "level"] in [each.path for each in crossed.errors]
    assert humanize_error(data, crossed) == humanize_error(data, error)


def test_a_schemas_error_keeps_its_code_and_translation():
    error = refusal({"level": probatio.Range(max=9)}, {"level": 10})

    assert error.code
    assert cross(error).as_dict() == error.as_dict()


def test_a_secret_stays_out_of_a_schemas_error():
    data = {"pin": "hunter2"}
    error = refusal({probatio.Secret("pin"): int}, data)

    assert "hunter2" not in humanize_error(data, cross(error))


def test_a_forms_errors_cross():
    crossed = cross(InvalidData("Bad", ["port"], "too low", {"port": "too low"}))

    assert type(crossed) is InvalidData
    assert (crossed.path, crossed.error_message) == (["port"], "too low")
    assert crossed.schema_errors == {"port": "too low"}


def test_an_empty_collection_of_errors_crosses():
    assert cross(probatio.MultipleInvalid()).errors == []


def test_the_traceback_is_a_note():
    with pytest.raises(ZeroDivisionError) as caught:
        divmod(1, 0)

    assert "divmod(1, 0)" in cross(caught.value).__notes__[0]


def test_a_message_is_bounded_and_printable():
    assert str(cross(ValueError("\x1b[2J\ud800"))) == r"\x1b[2J\ud800"
    assert len(str(cross(ValueError("x" * 10**6)))) == MAX_TEXT_CHARS + 1


class Mute(ValueError):
    def __str__(self):
        raise RuntimeError


class Touchy(ValueError):
    @property
    def domain(self):
        raise RuntimeError


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (Mute(), "Mute"),
        (Touchy("why"), "why"),
        (ha.HomeAssistantError("why", translation_key="\ud800"), "why"),
        (probatio.Invalid("why", ["\ud800"]), r"why at '['\ud800']'"),
    ],
    ids=["message", "attribute", "field", "path"],
)
def test_a_part_that_cannot_be_read_does_not_lose_the_error(error, message):
    crossed = cross(error)

    assert type(crossed).__name__ == type(error).__name__
    assert str(crossed) == message


def test_only_validation_errors_can_be_gathered():
    wire = CODEC.errors.encode(refusal({"a": int}, {"a": ""}))
    wire.errors.append(CODEC.errors.encode(ValueError()))

    with pytest.raises(ProtocolError, match="Garbled error"):
        CODEC.errors.decode(wire)


def test_a_garbled_error_raises_only_protocol_errors(garble):
    rng, refused = random.Random(1), 0
    samples = [
        CODEC.errors.encode(each)
        for each in (
            refusal({"a": [int], "b": int}, {"a": [""], "b": ""}),
            InvalidData("Bad", ["port"], None, {}),
            ha.ServiceNotFound("light", "dance"),
            KeyError(1),
        )
    ]
    for _ in range(3000):
        wire = Error(
            classes=rng.choice(samples).classes[rng.randint(0, 2) :],
            message=rng.choice(samples).message,
            fields=rng.choice(samples).fields,
            errors=rng.sample(samples, rng.choice([0, 0, 1])),
        )
        if rng.random() < 0.5:
            wire.fields = garble(rng, wire.fields)
        data = wire.SerializeToString()
        try:
            wire = CODEC.parse(Error, rng.choice([data, garble(rng, data)]))
            error = CODEC.errors.decode(wire)
        except ProtocolError:
            refused += 1
        else:
            assert isinstance(error, Exception)
            assert repr(error)

    assert 0 < refused < 3000
