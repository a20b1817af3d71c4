"""The client's half of a round, which `main_side` lays out."""

from collections.abc import Iterable
from functools import cached_property
import os
from pathlib import Path
import stat
from time import monotonic

from ..limits import (
    MAX_FOLDER_MESSAGE_BYTES,
    MAX_NAMED_FILES,
    READ_TRIES,
    REFUSED_FILE_SECONDS,
    RESENT_BYTES_PER_SECOND,
    WINDOW_BYTES,
)
from ..messages.remote.folders_pb2 import Batch, Item, Opening, Outcome
from .agreement import Agreed, Agreement
from .comparing import Decision, Family, decide, family_of
from .listing import ABSENT, FOLDER, Found, Listing, checked_path, is_within
from .receiving import Receiver
from .room import Room
from .sending import NoRoomError, Sender, Sent
from .talk import Talk


class PrivateFolder:
    """The client's folder. Use it from one thread at a time."""

    def __init__(self, root: Path, record: Path, staging: Path) -> None:
        """Name the folder, and two places outside it."""
        self.root = root
        self.staging = staging
        self.skipped_on_main: set[str] = set()
        self.refused: set[str] = set()
        """What main had no room for, when it was last offered."""
        self._record = record
        self._resting: dict[str, float] = {}
        self._read: dict[str, tuple[str, str]] = {}

    @cached_property
    def agreement(self) -> Agreement:
        """Return the record, which is read at first need."""
        return Agreement(self._record)

    def is_round_due(self, urgent: set[str]) -> bool:
        """Return whether there is a change for main, in `urgent` if that has any path.

        This writes nothing.
        """
        if not self.root.exists():
            return True
        listing, resting = Listing.of(self.root), self.resting(urgent)
        differing = (
            self.versions(listing, resting).items() ^ self.agreement.versions.items()
        )
        skipped = listing.skipped | self.skipped_on_main | resting
        return any(
            not any(is_within(each, skipped) for each in family_of(path))
            for path, _ in differing
            if not urgent or is_within(path, urgent)
        )

    def hold_round(self, talk: Talk, urgent: set[str], *, is_first: bool) -> None:
        """Hold one round. `is_first` says that no process has run since the last."""
        try:
            listing = Listing.of(self.root)
        except FileNotFoundError:
            listing = Listing(self.root)
        self.agreement.forget_if_wiped(listing, was_unattended=is_first)
        self.agreement.save()
        self.root.mkdir(stat.S_IRWXU, parents=True, exist_ok=True)
        _Round(self, talk, listing, urgent).hold()

    def rest(self, family: Family, seconds: float) -> None:
        """Leave a family alone for a while, unless it is urgent."""
        self._resting[family[0]] = monotonic() + seconds

    def resting(self, urgent: set[str]) -> set[str]:
        """Return the paths that are left alone for now."""
        now = monotonic()
        self._resting = {k: v for k, v in self._resting.items() if v > now}
        heads = (each for each in self._resting if not is_within(each, urgent))
        return {path for each in heads for path in family_of(each)}

    def versions(self, listing: Listing, but: set[str]) -> dict[str, str]:
        """Return the version of each path. Only files with new stamps are read."""
        versions, read = {}, {}
        for path, found in listing.found.items():
            agreed = self.agreement.paths.get(path)
            if found.stamp == FOLDER:
                versions[path] = FOLDER
            elif agreed and agreed.on_client == found.stamp:
                versions[path] = agreed.version
            elif path not in but:
                stamp, version = self._read.get(path, ("", ""))
                versions[path] = (
                    version if stamp == found.stamp else listing.version(path)
                )
                read[path] = found.lasting_stamp, versions[path]
        self._read = read
        return versions


class _Round:
    def __init__(
        self, folder: PrivateFolder, talk: Talk, listing: Listing, urgent: set[str]
    ) -> None:
        self._folder = folder
        self._agreement = folder.agreement
        self._talk = talk
        self._listing = listing
        self._urgent = urgent
        self._mains: dict[str, Found] = {}
        self._main: dict[str, str] = {}
        self._own: dict[str, str] = {}
        self._is_behind = False

    def hold(self) -> None:
        talk, agreement = self._talk, self._agreement
        opening = talk.receive(Opening)
        agreement.belong_to(opening.copy_id)
        self._hear_main()
        decision = self._decide()
        conflicts = {path for each in decision.conflicts for path in each}
        with Receiver(self._listing, self._folder.staging, makes_way=True) as receiver:
            wanted = self._fetch(receiver, decision, conflicts)
            sent = self._send(decision.to_main, Room(opening, self._mains))
            agreement.to_main = {path: each.version for path, each in sent.items()}
            agreement.to_client = came = receiver.versions
            # Else one that is set aside and not yet replaced would pass for deleted.
            for path in conflicts & self._main.keys():
                agreement.note(path, Agreed(ABSENT))
            agreement.save()
            talk.send_list()
            taken = {os.fsdecode(e.path): e.stamp for e in talk.receive_list(Item)}
            stamps = receiver.apply(conflicts)
        for path, stamp in taken.items():
            agreement.note(path, Agreed(sent[path].version, stamp, sent[path].stamp))
        for path, stamp in stamps.items():
            is_listed = path in self._mains and came[path] == self._main[path]
            on_main = self._mains[path].stamp if is_listed else ""
            agreement.note(path, Agreed(came[path], on_main, stamp))
        agreement.to_main, agreement.to_client = {}, {}
        agreement.save()
        folder, listing = self._folder, self._listing
        folder.refused &= listing.found.keys()
        left_out = folder.refused | listing.skipped - listing.sockets
        talk.send(
            Outcome(
                is_filled=wanted <= stamps.keys(),
                set_aside=_named(receiver.set_aside),
                left_out=_named(left_out),
                is_behind=self._is_behind or taken.keys() != sent.keys(),
            )
        )

    def _hear_main(self) -> None:
        self._folder.skipped_on_main = skipped = set()
        for item in self._talk.receive_list(Item):
            if item.kind == Item.KIND_SKIPPED:
                skipped.add(os.fsdecode(item.path))
                continue
            self._mains[path := checked_path(item.path)] = Found(item.stamp, item.size)
            agreed = self._agreement.paths.get(path)
            if item.kind == Item.KIND_FOLDER:
                self._main[path] = FOLDER
            elif agreed and item.stamp and agreed.on_main == item.stamp:
                self._main[path] = agreed.version
        self._talk.send_list(_items(self._mains.keys() - self._main.keys()))
        for item in self._talk.receive_list(Item):
            self._main[os.fsdecode(item.path)] = item.version

    def _decide(self) -> Decision:
        folder, agreement, main = self._folder, self._agreement, self._main
        news = {path for path, _ in main.items() ^ agreement.versions.items()}
        resting = folder.resting(self._urgent).difference(*map(family_of, news))
        self._own = own = folder.versions(self._listing, resting)
        agreement.settle(main, own)
        for path in agreement.paths.keys() | main.keys():
            if (version := main.get(path, ABSENT)) == own.get(path, ABSENT):
                here, there = self._listing.found.get(path), self._mains.get(path)
                stamps = (there.stamp, here.lasting_stamp) if here and there else ()
                agreement.note(path, Agreed(version, *stamps))
            elif path in resting:
                self._is_behind = True
        skipped = self._listing.skipped | folder.skipped_on_main | resting
        return decide(agreement.versions, main, own, skipped)

    def _fetch(
        self, receiver: Receiver, decision: Decision, conflicts: set[str]
    ) -> set[str]:
        """Take in what main has for the client, and return the paths that change."""
        families = [
            tuple(e for e in family if e in conflicts or self._differs(e))
            for family in decision.to_client
        ]
        asked = ([path for path in each if path in self._main] for each in families)
        self._talk.send_list(Batch(items=_items(each)) for each in asked if each)
        receiver.receive(self._talk)
        receiver.complete(families, self._main)
        return {
            e for each in families for e in each if e in self._main or e in self._own
        }

    def _differs(self, path: str) -> bool:
        return self._main.get(path) != self._own.get(path)

    def _send(self, families: Iterable[Family], room: Room) -> dict[str, Sent]:
        sender = Sender(self._talk, self._listing, room)
        sent: dict[str, Sent] = {}
        # Removals make room, and a folder comes before what is in it.
        for family in sorted(families, key=lambda e: (self._size(e), e)):
            self._folder.refused -= set(family)
            try:
                result = self._send_family(sender, family)
            except NoRoomError:
                self._folder.refused.add(family[0])
                self._folder.rest(family, REFUSED_FILE_SECONDS)
                continue
            self._is_behind |= result is None
            sent |= result or {}
            size = (
                sum(e.size for e in result.values()) if result else self._size(family)
            )
            self._folder.rest(family, size / RESENT_BYTES_PER_SECOND)
        return sent

    def _size(self, family: Family) -> int:
        """Return the bytes that a family has here, and -1 if it is gone."""
        found = self._listing.found
        sizes = [found[each].size for each in family if each in found]
        return sum(sizes) if sizes else -1

    def _send_family(self, sender: Sender, family: Family) -> dict[str, Sent] | None:
        held = {path: "" for path in family if path not in self._main}
        for path in self._own.keys() & family:
            if (
                not self._differs(path)
                and (found := self._listing.found[path]).is_settled
            ):
                held[path] = found.stamp
        is_urgent = is_within(family[0], self._urgent)
        tries = READ_TRIES if is_urgent or self._size(family) < WINDOW_BYTES else 1
        for left in reversed(range(tries)):
            # A backup of a local folder would have the file as it happens to be, too.
            sent = sender.send(family, held, may_tear=is_urgent and not left)
            if sent is not None:
                return sent
        return None


def _items(paths: Iterable[str]) -> list[Item]:
    return [Item(path=os.fsencode(each)) for each in paths]


def _named(paths: Iterable[str]) -> list[bytes]:
    most = MAX_FOLDER_MESSAGE_BYTES // (3 * MAX_NAMED_FILES)
    return [os.fsencode(each)[:most] for each in sorted(paths)[: MAX_NAMED_FILES + 1]]
