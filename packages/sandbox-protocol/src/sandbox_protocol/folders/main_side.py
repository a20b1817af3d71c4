"""Main's half of a round. It believes nothing, and remembers nothing.

main                              client
Opening, and all that it has  ->
<-  the files whose versions the client needs
their versions                ->
<-  the families that the client wants
their batches                 ->
<-  its own batches
the stamps of what it took    ->
<-  Outcome
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
import os
from pathlib import Path

from ..errors import ProtocolError
from ..limits import READ_TRIES
from ..messages.remote.folders_pb2 import Batch, Item, Opening, Outcome
from .listing import FOLDER, Listing
from .receiving import Receiver
from .room import Room
from .sending import Sender
from .talk import Talk


def hold_round(
    talk: Talk,
    listing: Listing,
    staging: Path,
    opening: Opening,
    lock: Callable[[], AbstractContextManager[bool]],
) -> Outcome:
    """Hold one round about a folder. It is changed only while `lock` is held.

    The lock gives whether a backup is reading the folder, which must find a database
    and its journal from the same round.
    """
    talk.send(opening)
    talk.send_list(_described(listing))
    asked = {os.fsdecode(e.path) for e in talk.receive_list(Item) if _has(listing, e)}
    talk.send_list(
        Item(path=os.fsencode(each), version=listing.version(each)) for each in asked
    )
    _send_wanted(talk, listing)
    with Receiver(listing, staging, makes_way=False) as receiver:
        receiver.receive(talk, Room(opening, listing.found))
        with lock() as is_being_read:
            if is_being_read:
                receiver.drop_databases()
            stamps = receiver.apply(room=Room(opening, listing.found))
    talk.send_list(Item(path=os.fsencode(k), stamp=v) for k, v in stamps.items())
    return talk.receive(Outcome)


def _has(listing: Listing, item: Item) -> bool:
    return os.fsdecode(item.path) in listing.found


def _described(listing: Listing) -> Iterator[Item]:
    for path, found in listing.found.items():
        yield Item(
            path=os.fsencode(path),
            kind=Item.KIND_FOLDER if found.stamp == FOLDER else Item.KIND_FILE,
            size=found.size,
            stamp=found.lasting_stamp,
        )
    for path in listing.skipped:
        yield Item(path=os.fsencode(path), kind=Item.KIND_SKIPPED)


def _send_wanted(talk: Talk, listing: Listing) -> None:
    """Send what is asked for of the listing. The client removes the rest by itself."""
    unasked, families = set(listing.found), []
    for batch in talk.receive_list(Batch):
        family = tuple(os.fsdecode(each.path) for each in batch.items)
        if not family or len(unasked.intersection(family)) != len(family):
            raise ProtocolError("The client has asked for what was not offered")
        unasked.difference_update(family)
        families.append(family)
    sender = Sender(talk, listing)
    for family in families:
        # What has gone meanwhile is left for the next round.
        held = dict.fromkeys(family, "")
        any(sender.send(family, held) is not None for _ in range(READ_TRIES))
    talk.send_list()
