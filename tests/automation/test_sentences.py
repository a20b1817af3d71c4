"""Sentence triggers that an integration registers."""

import os
import signal

import pytest

from sandbox_host.features.automation.sentence_checks import is_matchable
from sandbox_testing import eventually

ASKED = ["bring {1..9:count} crackers", "hello [dear] parrot", "repeat {words}"]


async def say(home, text):
    answer = await home.ws("conversation/process", text=text)
    return answer["response"]["speech"]["plain"]["speech"]


async def listed(home):
    return (await home.ws("conversation/sentences/list"))["trigger_sentences"]


async def check_asking(kit, home):
    assert await kit.asks(home, "parrot") == {"sentences": ASKED}
    assert await listed(home) == []
    await kit.grant(home, "parrot", sentences=["HELLO [dear] parrot "])
    assert await listed(home) == ["Hello  [dear] parrot"]
    await kit.grant(home, "parrot", sentences=["*"])


async def check_guards_and_a_crash(kit, home):
    before = sorted(await listed(home))
    await home.call("parrot.learn", sentences=["<rule> it", "(open"])
    await home.call("parrot.agents")
    gaps = (await kit.issues(home))["gaps_parrot"]["translation_placeholders"]["gaps"]
    assert gaps.replace("`", "").splitlines() == [
        "- the sentence <rule> it",
        "- the sentence (open",
        "- using conversation agents",
    ]

    os.kill(await home.sandbox_pid("parrot"), signal.SIGKILL)
    await eventually(lambda: "SIGKILL" in home.log)
    assert await say(home, "hello parrot") == "hello parrot in en"
    assert sorted(await listed(home)) == before

    await kit.revoke(home, "parrot", sentences=["*"])
    assert await listed(home) == ["Hello  [dear] parrot"]


async def test_sentences_are_answered(kit):
    async def scenario(home, see):
        if home.sandboxed:
            await check_asking(kit, home)
        events = await home.subscribe("subscribe_events", event_type="parrot_heard")
        for text in ("Hello, dear parrot!", "repeat nothing", "bring two crackers"):
            see(text, await say(home, text))
        see("heard", [each["data"] for each in events])
        assert events[0]["context"]["user_id"] == home.user_id

        for _ in range(2):
            await home.call("parrot.learn", sentences=["good night"])
        for left in (1, 0):
            await home.call("parrot.forget")
            assert (await listed(home)).count("good night") == left
        if home.sandboxed:
            await check_guards_and_a_crash(kit, home)

    seen = await kit.twin(scenario, "parrot", configuration="parrot:")

    assert seen["Hello, dear parrot!"] == "Hello, dear parrot! in en"
    assert (seen["repeat nothing"], seen["bring two crackers"]) == ("Done", "Coming up")
    assert [each["slots"] for each in seen["heard"]] == [
        {},
        {"words": "nothing"},
        {"count": 2},
    ]


@pytest.mark.parametrize(
    ("sentence", "is_fine"),
    [
        ("[please] (turn|switch) (on;[the] {name}) [to {0..100:level}] [now]", True),
        ("{a} {b} {c} {d} {e} {f} {g}", False),
        ("(a;b;c;d;e;f;g;h)", False),
        ("(|)" * 40, False),
        ("set {0..999999999:n}", False),
        ("set {1..9,0:n}", False),
        ("(" * 499 + "a" + ")" * 498, False),
        ("a" * 1001, False),
        ("<rule>", False),
        ("play {albums:album}", False),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_sentence_that_would_stall_assist_is_refused(sentence, is_fine):
    assert is_matchable(sentence) is is_fine
