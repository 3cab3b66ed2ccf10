"""Bringing the chat up to date with the ledger.

Nothing about a card is queued: each message is made just before it is sent, and recorded after. So
an outage loses nothing, and ends with no news that has gone stale.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta

from assistant.access.tokens import OWNER_NAME
from assistant.errors import NotFound
from assistant.features.chat import answers, card_view, store, text
from assistant.features.chat.card_view import CardView, digest
from assistant.features.chat.handling import Unpaired
from assistant.features.chat.messenger import Declined, Message, Messenger
from assistant.features.chat.store import Mirror, Note, Pairing, Purpose, mirrors, notes
from assistant.ledger.database import Transaction
from assistant.ledger.leases import Lease
from assistant.ledger.records import ActionStatus
from assistant.service import Service
from assistant.service.reading import queries

log = logging.getLogger(__name__)

# More than so many cards within the time come as one list.
MAX_CARDS = 5
MAX_ASKED_CARDS = 10  # of the conversation in the chat, which are counted apart
CALM_TIME = timedelta(minutes=1)


class Pace:
    """How much has lately been sent unasked. It outlasts a round."""

    def __init__(self) -> None:
        self._cards: list[datetime] = []
        self._list: datetime | None = None

    def allows_cards(self, count: int, now: datetime) -> bool:
        self._cards = [at for at in self._cards if now - at < CALM_TIME]
        return len(self._cards) + count <= MAX_CARDS

    def allows_list(self, now: datetime) -> bool:
        return not self._list or now - self._list >= CALM_TIME

    def note_card(self, now: datetime) -> None:
        self._cards.append(now)

    def note_list(self, now: datetime) -> None:
        self._list = now


class Round:
    """One go at all that is due. It raises Outage, LeaseLost or Unpaired to break off."""

    def __init__(
        self, service: Service, messenger: Messenger, lease: Lease, pairing: Pairing, pace: Pace
    ) -> None:
        self._service, self._messenger, self._lease = service, messenger, lease
        self._pairing, self._pace = pairing, pace
        self._has_rung = False

    def run(self, *, open_too: bool) -> None:
        self._send_notes()
        with self._read() as tx:
            subjects = [each.subject for each in store.behind(tx, open_too=open_too)]
        for subject in subjects:
            with self._read() as tx:
                mirror = store.mirror(tx, mirrors.c.subject == subject)
            if mirror:
                self._refresh(mirror)
            self._send_notes()  # what the person has just asked for does not wait for a long row
        self._send_new_cards()

    def _send_notes(self) -> None:
        while note := self._next_note():
            message_id = None
            try:
                message_id = self._send_note(note)
            except NotFound:
                pass  # its card has gone with a restore
            except Declined as declined:
                if not note.message_id:  # else the person has deleted the message
                    log.warning("chat.declined", extra={"cause": str(declined)})
            with self._write() as tx:
                store.sent(tx, note, message_id)

    def _next_note(self) -> Note | None:
        with self._read() as tx:
            return store.note(tx, notes.c.is_due)

    def _send_note(self, note: Note) -> str | None:
        if note.purpose is Purpose.CARD:
            self._send_card(str(note.action_id))
        elif not note.message:
            self._send(answers.waiting(self._service, self._messenger))
        elif not note.message_id:
            return self._send(note.message)
        else:
            with self._read() as tx:
                if store.mirror(tx, mirrors.c.message_id == note.message_id):
                    return None  # it was pressed before its sending was recorded
            self._edit(note.message_id, note.message)
        return note.message_id

    def _refresh(self, mirror: Mirror) -> None:
        told = self._last_line()
        try:
            after = self._refresh_card(mirror) if mirror.is_card else self._refresh_answer(mirror)
        except NotFound:
            with self._write() as tx:
                store.drop_mirror(tx, mirror)
                if mirror.is_open and mirror.message_id:
                    gone = text.message(["This is no longer on record, as after a restore."])
                    store.post(tx, gone, message_id=mirror.message_id)
            return
        if after and replace(after, told=told) != mirror:
            with self._write() as tx:
                store.save(tx, replace(after, told=told))

    def _refresh_card(self, mirror: Mirror) -> Mirror | None:
        view = card_view.view_of(self._service, self._messenger, mirror.subject)
        action = view.action
        # A card that calls for the person anew gets a new message. Edited in place, other content
        # could slide under a finger that is about to approve, and a failure would make no sound.
        is_same = action.status is ActionStatus.PENDING and action.revision == mirror.revision
        if view.call not in ("", mirror.call) and not is_same:
            with self._write() as tx:
                _retire(tx, view)
            return None
        return self._edited(mirror, _mirror_of(view, mirror), view.message)

    def _refresh_answer(self, mirror: Mirror) -> Mirror:
        with self._read() as tx:
            asked = tx.requests.with_key(OWNER_NAME, mirror.subject)
        request = queries.request(self._service, asked.id if asked else mirror.subject)
        after = replace(mirror, request_id=request.id, is_open=not request.status.ended)
        if after.is_open:
            return after
        first, *rest = answers.answer(self._service, self._messenger, request)
        after = replace(after, call=request.status, digest=digest(first))
        if after.call == mirror.call:
            return self._edited(mirror, after, first)
        link = f"{self._service.pages_url()}/threads/{request.thread_id}"
        after = replace(after, message_id=self._send_or_point(first, link))
        with self._write() as tx:
            store.save(tx, after)
            for part in rest:
                store.post(tx, part, request_id=request.id)
        return after

    def _edited(self, before: Mirror, after: Mirror, message: Message) -> Mirror:
        if before.message_id and after.digest != before.digest:
            try:
                self._edit(before.message_id, message)
            except Declined:  # the person has deleted it
                return replace(after, message_id=None)
        return after

    def _send_new_cards(self) -> None:
        with self._read() as tx:
            new, now = store.unshown(tx), tx.now
            last = tx.requests.with_key(OWNER_NAME, self._pairing.last_asked or "")
            own = {each.id for each in tx.actions.of_requests(last.id)} if last else set()
        asked = [each for each in new if each in own][:MAX_ASKED_CARDS]
        others = [each for each in new if each not in asked]
        for action_id in asked:
            self._send_card(action_id)
        if self._pace.allows_cards(len(others), now):
            for action_id in others:
                self._send_card(action_id)
                self._pace.note_card(now)
        elif others and self._pace.allows_list(now):
            self._list(others)
            self._pace.note_list(now)

    def _list(self, action_ids: list[str]) -> None:
        told = self._last_line()
        views = [card_view.view_of(self._service, self._messenger, each) for each in action_ids]
        with self._write() as tx:
            store.post(tx, None, Purpose.LIST)
            for view in views:
                store.save(tx, replace(_mirror_of(view), told=told))
        self._send_notes()

    def _send_card(self, action_id: str) -> None:
        told = self._last_line()
        view = card_view.view_of(self._service, self._messenger, action_id)
        link = f"{self._service.pages_url()}/actions/{action_id}"
        message_id = self._send_or_point(view.message, link)
        with self._write() as tx:
            _retire(tx, view)
            store.save(tx, replace(_mirror_of(view), message_id=message_id, told=told))

    def _send_or_point(self, message: Message, link: str) -> str | None:
        try:
            return self._send(message)
        except Declined as declined:
            log.warning("chat.declined", extra={"cause": str(declined)})
        with self._write() as tx:
            store.post(tx, text.message([f"Something for you could not be shown here: {link}"]))
        return None

    def _send(self, message: Message) -> str:
        """Only a round's first message makes a sound."""
        message_id = self._messenger.send(self._chat(), message, quiet=self._has_rung)
        self._has_rung = True
        return message_id

    def _edit(self, message_id: str, message: Message) -> None:
        self._messenger.edit(self._chat(), message_id, message)

    def _chat(self) -> str:
        """Nothing leaves once the chat is unpaired, or another worker has taken over."""
        with self._read():
            return str(self._pairing.chat)

    def _last_line(self) -> int:
        """Read ahead of what is shown, so that a change in between is looked at again."""
        with self._read() as tx:
            return tx.history.last_seq()

    @contextmanager
    def _read(self) -> Iterator[Transaction]:
        with self._service.ledger.read() as tx:
            tx.leases.check(self._lease)
            yield self._if_paired(tx)

    @contextmanager
    def _write(self) -> Iterator[Transaction]:
        with self._service.write(self._lease) as tx:
            yield self._if_paired(tx)

    def _if_paired(self, tx: Transaction) -> Transaction:
        present = store.pairing(tx, self._messenger.key)
        if not present or present.id != self._pairing.id:
            raise Unpaired
        return tx


def _mirror_of(view: CardView, before: Mirror | None = None) -> Mirror:
    action = view.action
    return Mirror(
        action.id,
        is_card=True,
        request_id=action.request_id,
        message_id=before.message_id if before else None,
        revision=action.revision,
        # It outlasts an approval, so that an undo brings the same message back.
        call=view.call or (before.call if before else ""),
        digest=digest(view.message),
        is_open=action.needs_person or not action.status.ended,
    )


def _retire(tx: Transaction, view: CardView) -> None:
    if mirror := store.mirror(tx, mirrors.c.subject == view.action.id):
        store.drop_mirror(tx, mirror)
        if mirror.message_id:
            retired = card_view.retired(view.action)
            store.post(tx, retired, message_id=mirror.message_id, action_id=view.action.id)
