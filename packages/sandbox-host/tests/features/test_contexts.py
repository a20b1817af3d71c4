"""Which context a child's id stands for, and which id the child gets back."""

from homeassistant.const import EVENT_STATE_CHANGED
from homeassistant.core import Context, Event

from sandbox_host.features import contexts as module
from sandbox_host.features.contexts import Contexts
from sandbox_host.model.limits import CONTEXT_SECONDS, MAX_CONTEXTS
from sandbox_protocol.messages.lifecycle import core_pb2 as pb


def test_a_child_gets_its_own_ids_back():
    contexts, cause = Contexts(), Context(user_id="ann")
    contexts.show(cause)
    own = pb.Context(id="own", parent_id=cause.id)

    twin = contexts.adopt(own)

    assert twin.id != "own"
    assert (twin.parent_id, twin.user_id) == (cause.id, None)
    assert contexts.show(twin) == contexts.hand_down(twin) == own
    assert contexts.show(Context(parent_id=twin.id)).parent_id == "own"
    assert contexts.restore("own") is contexts.adopt(own) is twin


def test_a_user_comes_only_from_a_parent_and_not_for_ever(monkeypatch):
    contexts, cause = Contexts(), Context(user_id="ann")
    contexts.hand_down(cause)

    def adopt(own_id, parent_id, user_id):
        twin = contexts.adopt(
            pb.Context(id=own_id, parent_id=parent_id, user_id=user_id)
        )
        return twin.parent_id, twin.user_id

    assert adopt("a", cause.id, "ann") == (cause.id, "ann")
    assert adopt("b", cause.id, "bob") == (cause.id, None)
    assert adopt("c", "unknown", "ann") == (None, None)
    later = module.monotonic() + CONTEXT_SECONDS + 1
    monkeypatch.setattr(module, "monotonic", lambda: later)
    assert adopt("a", cause.id, "ann") == (None, None)
    assert contexts.restore(cause.id) != cause


def test_a_flood_of_states_leaves_the_contexts_of_calls():
    contexts, handed = Contexts(), Context()
    contexts.hand_down(handed)
    twin = contexts.adopt(pb.Context(id="own"))

    for number in range(2 * MAX_CONTEXTS):
        contexts.show(Context())
        contexts.restore(str(number))

    assert contexts.restore(handed.id) is handed
    assert contexts.show(twin).id == "own"


def test_a_replaced_states_context_is_freed_only_behind_a_flood():
    contexts = Contexts()

    def written(own_id, entity_id="sensor.own", kind=EVENT_STATE_CHANGED):
        context = contexts.restore(own_id)
        Event(kind, {"entity_id": entity_id}, context=context)
        return context

    own, called = written("own"), written("called")
    contexts.adopt(pb.Context(id="called"))
    kept = [called, written("other", "sensor.other"), written("fired", kind="rang")]
    contexts.release(own, "sensor.own")
    assert own.origin_event

    for number in range(1000):
        contexts.restore(str(number))
    for each in (own, *kept):
        contexts.release(each, "sensor.own")

    assert own.origin_event is None
    assert all(each.origin_event for each in kept)
