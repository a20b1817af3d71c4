"""The lane with a real child."""

SKIPPED = {
    "test_mock": "mocks",
    "test_mock_after_set_up": "mocks",
    "test_aioclient_mock": "mocks",
    "test_hass_storage": "mocks",
    "test_freezer": "frozen time",
    "test_time_changed": "frozen time",
    "test_runtime_data": "the integration's objects",
}
ROUTED = {
    "test_flow",
    "test_snapshot",
    "test_block_till_done",
    "test_granted_by_marker",
    "test_where_it_runs",
}


def test_subprocess_lane(kettle):
    chosen = " or ".join([*SKIPPED, *ROUTED])

    run = kettle.sandboxed("--sandbox-lane=subprocess", f"-k={chosen}")

    assert run.exit_code == 0
    assert run.named("passed") == ROUTED
    assert run.named("skipped") == set(SKIPPED)
    for name, reason in SKIPPED.items():
        assert run.cases[name].message.endswith(reason), name
    assert run.summary == [
        (
            "5 passed through the sandbox, 0 passed without touching it, 0 failed,"
            " 7 skipped"
        ),
        "4 skipped, as they depend on mocks",
        "2 skipped, as they depend on frozen time",
        "1 skipped, as they depend on the integration's objects",
    ]
