"""Which steps of a dialog may be run a second time."""

import pytest

from sandbox_host.access.grants.kinds import Grant
from sandbox_host.features.flows.permission_step import PermissionStep, may_sign_in
from sandbox_protocol.messages.flows import flows_pb2 as pb
from sandbox_protocol.tables.grants import Kind

FORM = {"type": "form", "step_id": "rooms"}
HELD = pb.StepResult(result=b"held")


@pytest.mark.parametrize(
    "name", ["password", "apiKey", "sms_code", "PIN", "host", "ip_address", "username"]
)
def test_an_account_or_a_device_may_be_signed_in_to(name):
    assert may_sign_in({"name": "Mine", name: "x"})
    assert may_sign_in({"section": {name: "x"}})


def test_a_bare_submit_may_pair_and_a_choice_does_not():
    assert may_sign_in({})
    assert not may_sign_in(None)
    assert not may_sign_in({"name": "Mine", "description": "", "export_sensor": "a.b"})


def after_a_sign_in(result, form):
    step = PermissionStep(None, "acme")
    step.record(pb.RunStep(step_id="user", new_flow=pb.NewFlow()), result, form)
    step.forget()
    return step, step.hold(HELD, [Grant(Kind.READ, "areas")])


@pytest.mark.parametrize(
    ("result", "form"),
    [
        (FORM, [{"name": "code"}]),
        (FORM, None),
        (FORM | {"errors": {"base": "invalid_auth"}}, [{"name": "room"}]),
        ({"type": "create_entry"}, None),
    ],
)
def test_what_cannot_be_made_again_is_not_held_back(result, form):
    assert not after_a_sign_in(result, form)[1]


async def test_a_form_that_fails_on_its_own_is_shown_as_it_was():
    step, is_held = after_a_sign_in(FORM, [{"name": "room"}])
    requests = []

    async def run(request):
        requests.append(request)
        raise TypeError

    assert is_held
    assert await step.async_repeat(run, pytest.fail) is HELD
    assert requests == [pb.RunStep(step_id="rooms")]
