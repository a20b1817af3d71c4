"""Features that declare what they need."""

from itertools import permutations

import pytest

from sandbox_protocol.ordering import Dependent, in_order, needs


class Devices(Dependent):
    pass


class Rows(Dependent):
    devices = needs(Devices)


class Entities(Dependent):
    rows = needs(Rows)


@pytest.mark.parametrize("table", [*permutations([Devices, Rows, Entities])])
def test_each_comes_after_what_it_needs(table):
    assert in_order(table) == [Devices, Rows, Entities]


def test_what_is_not_in_the_table_is_not_added():
    assert in_order([Entities, Rows]) == [Rows, Entities]


def test_a_feature_gets_what_it_declared_and_nothing_else():
    devices, rows, entities = Devices(), Rows(), Entities()
    assert not hasattr(entities, "rows")

    entities.take_needed({Devices: devices, Rows: rows})

    assert vars(entities) == {"rows": rows}
