"""Makes bad messages out of good ones, a small change at a time."""

import json

from google.protobuf.descriptor import FieldDescriptor

TEXTS = (
    *("", " ", ".", "..", "../bystander", "../../bystander", "a/b", "/", "a.b.c"),
    *("\0", "a\nb", "\x1b[2J", "é" * 300, "x" * 5000, "{", "{a:(}", "%s", "{{ 1 }}"),
    *("[a](b)", "javascript:a", "own", "other", "intruder", "INTRUDER", "0" * 32),
    *("bystander", "bystander_event", "sensor.bystander", "light.bystander"),
    *("bystander.new", "bystander:own", "/api/bystander", "ask", "zone.home"),
    *("homeassistant", "restart", "state_changed", "get_states", "sandbox", "notify"),
    *("shell_command", "sensor", "user", "reauth", "ignore", "import"),
)
NUMBERS = (0, 1, 2, 3, 4, 5, 99, 2**31 - 1)


def tagged(tag, payload):
    return {"$": [tag, payload]}


ODD_VALUES = (
    *(None, True, False, 0, -1, 2**63, 1.5, [], {}, [[]], [None], {"a": {"b": []}}),
    json.loads("[" * 60 + "]" * 60),
    json.loads("[" * 70 + "]" * 70),
    tagged("bytes", "AA=="),
    tagged("datetime", ["0001-01-01T00:00:00+23:00", "America/Denver"]),
    tagged("decimal", "sNaN"),
    tagged("dict", [[tagged("tuple", [1]), 1]]),
    tagged("dict", [[None, 1], [1, 2]]),
    tagged("enum", ["homeassistant.const:EntityCategory", "config"]),
    tagged("enum", ["homeassistant.helpers.entity_registry:ComputedNameType", 0]),
    tagged("float", "nan"),
    tagged("int", "f" * 5000),
    tagged("path", "a"),
    tagged(
        "record",
        [
            "homeassistant.helpers.discovery_flow:DiscoveryKey",
            {"domain": [], "key": {}, "version": None},
        ],
    ),
    tagged("set", [tagged("tuple", ["a", tagged("tuple", ["b"])])]),
    tagged("set", [1, "a"]),
    tagged("timedelta", [999999999, 0, 0]),
    tagged("tuple", ["a", tagged("tuple", [])]),
    tagged("unknown", 1),
)


class Mutator:
    def __init__(self, rng, *texts):
        """Use these texts too, such as ids that are someone else's."""
        self._rng = rng
        self._texts = (*TEXTS, *texts * 3)

    def message(self, message):
        """Return a copy with a field or two changed. It is still valid protobuf."""
        copy = type(message)()
        copy.CopyFrom(message)
        for _ in range(self._rng.choice((1, 1, 2))):
            self._change(copy)
        return copy

    def value(self, data):
        """Return a dynamic value with one part replaced, dropped or added."""
        try:
            holder = [json.loads(data)]
        except ValueError:
            holder = [None]
        rng = self._rng
        parent, key = rng.choice(list(_places(holder)))
        odd = rng.choice(rng.choice((ODD_VALUES, ODD_VALUES, self._texts)))
        if (luck := rng.random()) < 0.1 and parent is not holder:
            del parent[key]
        elif luck < 0.2 and isinstance(parent, dict):
            parent[rng.choice(self._texts)] = odd
        else:
            parent[key] = odd
        return json.dumps(holder[0]).encode()

    def garbled(self, data):
        """Return bytes with a few changed, dropped or repeated."""
        rng, data = self._rng, bytearray(data)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(data) + 1)
            new = rng.choice((b"", rng.randbytes(1), b"\xff" * 4, data[at : at + 9]))
            data[at : at + rng.randint(0, 2)] = new
        return bytes(data)

    def _change(self, message):
        rng, fields = self._rng, message.DESCRIPTOR.fields
        if not fields:
            return
        # Most of what can go wrong is inside the dynamic values.
        weights = [5 if each.type == each.TYPE_BYTES else 1 for each in fields]
        [field] = rng.choices(fields, weights)
        present = getattr(message, field.name)
        if rng.random() < 0.05:
            message.ClearField(field.name)
        elif field.message_type and field.message_type.GetOptions().map_entry:
            key = rng.choice([*present, rng.choice(self._texts)])
            if (value := field.message_type.fields_by_name["value"]).message_type:
                self._change(present[key])
            else:
                present[key] = self._scalar(value, present[key])
        elif field.type == FieldDescriptor.TYPE_MESSAGE:
            self._change(present.add() if field.is_repeated else present)
        elif field.is_repeated:
            present.append(self._scalar(field, b""))
        else:
            setattr(message, field.name, self._scalar(field, present))

    def _scalar(self, field, present):
        rng = self._rng
        match field.type:
            case FieldDescriptor.TYPE_STRING:
                return rng.choice(self._texts)
            case FieldDescriptor.TYPE_BYTES:
                return (self.garbled if rng.random() < 0.1 else self.value)(present)
            case FieldDescriptor.TYPE_BOOL:
                return not present
            case FieldDescriptor.TYPE_DOUBLE:
                return rng.choice((-1.0, float("inf"), float("nan")))
        return rng.choice(NUMBERS)


def _places(parent):
    for key in list(parent) if isinstance(parent, dict) else range(len(parent)):
        yield parent, key
        if isinstance(parent[key], dict | list):
            yield from _places(parent[key])
