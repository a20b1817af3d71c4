"""States, events and contexts among an automation's variables."""

from homeassistant import core
import pytest

from sandbox_protocol import EncodeError, ProtocolError
from sandbox_protocol.values import ValueCodec
from sandbox_protocol.variables import VariableCodec

CODEC = VariableCodec(
    ValueCodec(), core, lambda context: context.id, lambda id_: core.Context(id=id_)
)


def test_objects_keep_their_class_and_contexts_only_their_id():
    context = core.Context(user_id="admin")
    state = core.State("light.a", "on", {"rgb": (1, 2, 3)}, context=context)
    event = core.Event("state_changed", {"new_state": state}, context=context)

    [got] = CODEC.decode(CODEC.encode((event,)))

    assert got.time_fired == event.time_fired
    assert got.data["new_state"].attributes == {"rgb": (1, 2, 3)}
    assert got.data["new_state"].last_changed == state.last_changed
    assert (got.context.id, got.context.user_id) == (context.id, None)


def test_data_that_looks_like_an_object_stays_data():
    value = {"$object": ["context", "x"]}
    assert CODEC.decode(CODEC.encode(value)) == value


@pytest.mark.parametrize("tagged", [1, ["template", "x"], ["state", {}], ["event", 1]])
def test_garbage_is_refused(tagged):
    with pytest.raises(ProtocolError):
        CODEC.decode(CODEC.values.encode({"$object": tagged}))


def test_a_cycle_is_refused():
    cycle = []
    cycle.append(cycle)
    with pytest.raises(EncodeError):
        CODEC.encode(cycle)
