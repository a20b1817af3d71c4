from dataclasses import dataclass
from random import Random

import pytest

from sandbox_protocol import EncodeError, ProtocolError
from sandbox_protocol.dict_patches import PatchReader
from sandbox_protocol.limits import CHUNK_BYTES, MAX_PIECE_ITEMS
from sandbox_protocol.list_splices import LONG_PROPERTY, ListWriter
from sandbox_protocol.messages.entities.entities_pb2 import Splice
from sandbox_protocol.values import ValueCodec


@dataclass
class Item:
    summary: str
    is_done: bool = False


@pytest.fixture
def pair():
    codec = ValueCodec()
    codec.allow(Item)
    return ListWriter(codec), PatchReader(codec.exact)


def send(writer, reader, items):
    before, splices = reader.value.get(LONG_PROPERTY), writer.splices(items)
    for splice in splices:
        assert reader.value.get(LONG_PROPERTY) is before
        reader.splice(splice)
    assert reader.value.get(LONG_PROPERTY) == items
    return splices


def test_the_receiver_has_what_the_sender_has(pair):
    rng, items = Random(1), []
    for _ in range(400):
        start = rng.randint(0, len(items))
        new = [Item(rng.choice("a\n")) for _ in range(rng.choice([0, 1, 1, 2, 300]))]
        items[start : start + rng.choice([0, 1, 2, 600])] = new
        if items and rng.random() < 0.3:
            rng.choice(items).is_done ^= True
        send(*pair, None if rng.random() < 0.05 else items)


def test_a_long_list_goes_in_pieces_and_a_change_in_one(pair):
    items = [Item(f"{number:500}") for number in range(3000)]

    assert max(len(each.items) for each in send(*pair, items)) <= CHUNK_BYTES
    assert send(*pair, items) == []
    items[1000].is_done = True
    [splice] = send(*pair, items)
    assert (splice.start, splice.stop) == (1000, 1001)
    pair[1].replace(b'{"other":1}')
    assert pair[1].value == {"other": 1, LONG_PROPERTY: items}


@pytest.mark.parametrize(("limit", "most"), [("ITEMS", 3), ("BYTES", 9)])
def test_each_side_keeps_the_limits(pair, monkeypatch, limit, most):
    monkeypatch.setattr(f"sandbox_protocol.list_splices.MAX_LIST_{limit}", most)
    send(*pair, [*"abc"])

    with pytest.raises(EncodeError, match="over the limit"):
        send(*pair, [*"abcd"])
    with pytest.raises(ProtocolError, match="over the limit"):
        pair[1].splice(Splice(items=b'"d"', is_last=True))
    send(*pair, [*"abd"])


@pytest.mark.parametrize(
    "splice",
    [Splice(stop=1), Splice(start=1), Splice(items=b"1\n" * MAX_PIECE_ITEMS + b"1")],
    ids=["stop", "start", "items"],
)
def test_a_splice_that_does_not_fit_is_refused(pair, splice):
    with pytest.raises(ProtocolError, match="within its list"):
        pair[1].splice(splice)
