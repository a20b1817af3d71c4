import pytest

from sandbox_testing import compare


def test_equal_values_pass_whatever_the_order_of_keys():
    compare(
        {"a": [1, 2.0, None], "b": {True}, "c": float("nan")},
        {"c": float("nan"), "b": {True}, "a": [1, 2.0, None]},
    )


@pytest.mark.parametrize(
    ("plain", "sandboxed"),
    [
        (1, 1.0),
        (1, True),
        (0, None),
        ("1", 1),
        ([1], (1,)),
        ([1, 2], [2, 1]),
        ([1], [1, None]),
        ({"a": None}, {}),
        ({1: "a"}, {True: "a"}),
        ({1}, {1.0}),
        (float("nan"), 0.0),
    ],
)
def test_differences_are_found_in_both_directions(plain, sandboxed):
    with pytest.raises(AssertionError, match="differs"):
        compare([plain], [sandboxed])
    with pytest.raises(AssertionError):
        compare([sandboxed], [plain])


def test_the_message_lists_each_path_with_both_values():
    with pytest.raises(AssertionError) as failure:
        compare(
            {"light": {"brightness": 255, "modes": ["hs"], "name": "Lamp"}},
            {"light": {"brightness": 255.0, "modes": [], "name": "Lamp"}},
        )
    assert str(failure.value).splitlines() == [
        "The sandboxed home differs from the plain one in 2 place(s):",
        "  ['light']['brightness']",
        "    plain:     255",
        "    sandboxed: 255.0",
        "  ['light']['modes'][0]",
        "    plain:     'hs'",
        "    sandboxed: (missing)",
    ]


def test_a_long_list_of_differences_is_cut_and_counted():
    with pytest.raises(AssertionError, match=r"(?s)in 100 place.*and 60 more$"):
        compare([0] * 100, [1] * 100)
