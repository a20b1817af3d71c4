"""The default lane, and the counts."""

import pytest

LACKS_TARGETS = "does not cross: matching the targets of intents (in 1 of the tests)"
HARNESS_TESTS = [
    "test_form",
    "test_flow",
    "test_yaml",
    "test_entry",
    "test_mock",
    "test_mock_after_set_up",
    "test_aioclient_mock",
    "test_hass_storage",
    "test_snapshot",
    "test_freezer",
    "test_time_changed",
    "test_endless_job_in_frozen_time",
    "test_block_till_done",
    "test_where_it_runs",
    "test_granted_by_marker",
    "test_reload_follows_the_flow",
]


@pytest.fixture(scope="module")
def run(kettle):
    return kettle.sandboxed()


@pytest.mark.parametrize("name", HARNESS_TESTS)
def test_passes_through_the_sandbox_with_nothing_lent(run, name):
    case = run.cases[name]

    assert case.outcome == "passed", case.message
    assert case.usage == {"routed": True, "lent": [], "asks": [], "gaps": []}


@pytest.mark.parametrize(
    ("name", "lent"),
    [
        ("test_runtime_data", ["runtime_data"]),
        ("test_hass_data", ["hass.data"]),
        ("test_entity_object", ["entity"]),
        ("test_handler_object", ["flow"]),
        ("test_platforms_by_hand", ["platforms"]),
        ("test_replaced_methods", ["mock", "runtime_data"]),
        ("test_replaced_states_and_registry", ["runtime_data"]),
        ("test_looks_without_waiting", ["runtime_data"]),
        ("test_waits_through_its_hass", ["runtime_data"]),
        ("test_only_seems_loaded", ["platforms"]),
        ("test_replaced_list_of_actions", ["mock", "runtime_data"]),
        ("test_called_with_hass", ["hass"]),
        ("test_mqtt_mock", ["runtime_data"]),
        ("test_timer_that_is_always_due", ["runtime_data"]),
        ("test_its_entry_is_unloaded_first", ["runtime_data"]),
        ("test_host_is_lent_nothing", ["entity", "hass.data", "runtime_data"]),
    ],
)
def test_lending(run, name, lent):
    case = run.cases[name]

    assert case.outcome == "passed", case.message
    assert (case.usage["routed"], case.usage["lent"]) == (True, lent)


@pytest.mark.parametrize("name", ["test_opted_out", "test_sets_up_something_else"])
def test_untouched(run, name):
    case = run.cases[name]

    assert (case.outcome, case.usage["routed"]) == ("passed", False)


def test_nothing_is_granted_by_default(run):
    case = run.cases["test_needs_a_grant"]

    assert (case.outcome, case.usage["asks"]) == ("failure", ["read sensor.tap"])


def test_what_does_not_cross_is_named(run):
    case = run.cases["test_tools_for_language_models"]

    assert case.outcome == "passed", case.message
    assert case.usage["gaps"] == ["matching the targets of intents"]


def test_nothing_is_left_behind(run):
    """The suite's checks for tasks, timers, threads and processes are in teardowns."""
    assert run.cases
    assert run.named("error") == set()


def test_counts(run):
    assert run.exit_code == 1
    assert run.summary == [
        (
            "33 passed through the sandbox, 3 passed without touching it, 3 failed,"
            " 1 skipped"
        ),
        "17 of those through the sandbox needed its objects lent",
        "not granted: read sensor.tap (in 1 of the tests)",
        "not granted: read sensor.well (in 1 of the tests)",
        LACKS_TARGETS,
    ]


def test_options_under_xdist(kettle):
    run = kettle.sandboxed(
        "--numprocesses=2",
        "--sandbox-grant=read=sensor.tap",
        "--sandbox-exclude=*::test_needs_another_*",
        "-k=not fails_anyway",
    )

    assert "2 workers" in run.output
    assert run.exit_code == 0
    assert run.cases["test_needs_a_grant"].usage["routed"]
    assert not run.cases["test_needs_another_grant"].usage["routed"]
    assert run.summary == [
        (
            "34 passed through the sandbox, 4 passed without touching it, 0 failed,"
            " 1 skipped"
        ),
        "17 of those through the sandbox needed its objects lent",
        LACKS_TARGETS,
    ]


def test_run_with_nothing_routed_fails(kettle):
    run = kettle.sandboxed("-k=opted_out or something_else")

    assert run.named("passed") == {"test_opted_out", "test_sets_up_something_else"}
    assert run.exit_code == 1
    assert run.summary[1].startswith("Nothing went through the sandbox")


def test_broken_bridge_turns_the_suite_red(kettle):
    run = kettle.sandboxed("-p", "sabotage", "-k=test_flow or test_entry or opted_out")

    assert run.exit_code == 1
    assert run.named("failure") == {"test_flow", "test_entry"}
    assert "'sabotage' == 'lukewarm'" in run.cases["test_entry"].message
    assert run.summary == [
        (
            "0 passed through the sandbox, 1 passed without touching it, 2 failed,"
            " 0 skipped"
        )
    ]
