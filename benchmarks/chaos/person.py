"""The owner, who asks and decides through the API and remembers what they agreed to."""

import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Barrier
from uuid import uuid4

from benchmarks.chaos.accounts import Accounts
from benchmarks.chaos.api import PATIENCE_SECONDS, Answer, Api
from benchmarks.chaos.evidence import (
    Consent,
    Content,
    Effect,
    Json,
    forms_due,
    marker_of,
    warns_maybe_done,
)
from benchmarks.chaos.mail_server import MailServer
from benchmarks.chaos.plan import Errand, Manner

POLL_SECONDS = 0.5

_DECISIONS = {
    Manner.APPROVE: ["approve"],
    Manner.EDIT: ["edit"],
    Manner.REJECT: ["reject"],
    Manner.UNDO: ["approve"],
    Manner.TWICE: ["approve", "approve"],
    Manner.RACE: ["approve", "edit", "reject"],
    Manner.LEAVE: ["reject"],
}


class Person:
    def __init__(
        self, api: Api, accounts: Accounts, mail: MailServer, away_until: Callable[[], float]
    ) -> None:
        self._api, self._accounts, self._mail, self._away_until = api, accounts, mail, away_until
        self.consents: dict[str, Consent] = {}
        self.threads: list[str] = []
        self.unwarned: list[str] = []
        self.retried: list[str] = []
        self.asked: list[tuple[Errand, str]] = []

    def begin(self, errand: Errand) -> None:
        """Submit, and go as far as is wise while faults strike."""
        text = f"See to {' and '.join(task.address for task in errand)}."
        request = self._api.post(
            "/requests", {"text": text}, **{"Idempotency-Key": uuid4().hex}
        ).body
        assert request, "A repeated submission was refused."
        self.threads.append(request["thread_id"])
        self.asked.append((errand, request["id"]))
        self._follow(errand, request["id"], calm=False)

    def finish(self, errand: Errand, request_id: str) -> None:
        """Reject what was left, and settle what is unknown."""
        self._follow(errand, request_id, calm=True)

    def _follow(self, errand: Errand, request_id: str, *, calm: bool) -> None:
        last, changed, began = None, time.monotonic(), time.time()
        while time.monotonic() - changed < PATIENCE_SECONDS:
            request = self._api.get(f"/requests/{request_id}")
            if request != last:
                last, changed = request, time.monotonic()
            # No card can be made while its account is away. Any other failure is counted.
            if request["status"] == "failed" and self._away_until() > began:
                time.sleep(max(0, self._away_until() - time.time()))
                began = time.time()
                self._api.post(f"/requests/{request_id}/retry", {})
                self.retried.append(request_id)
                continue
            cards: list[Json] = request["actions"]
            busy = [self._attend(errand, card, calm) for card in cards]
            statuses = {card["status"] for card in cards}
            left = len(cards) + len(request["refused"]) == len(errand) and "pending" in statuses
            # A mail waits while its event is unknown, which is settled only in the calm.
            held = not calm and {"unknown", "approved"} <= statuses
            if held or (not any(busy) and (left or request["status"] in ("done", "failed"))):
                break
            time.sleep(POLL_SECONDS)

    def _attend(self, errand: Errand, card: Json, calm: bool) -> bool:
        """Do what the card asks for. Returns whether to look at it again."""
        marker = self._marker(card)
        [task] = [task for task in errand if task.marker == marker]
        last = self.consents.get(marker)
        manner = task.later if last else task.first
        if card["status"] == "pending" and (calm or manner is not Manner.LEAVE):
            warned = warns_maybe_done(card)
            if not warned and self._effects(marker):
                self.unwarned.append(marker)
            consent = self._decide(card, manner)
            if warned and not (consent.confirmed or consent.unanswered):
                consent = self._decide(card, Manner.APPROVE)  # it was too late for an edit
            self.consents[marker] = replace(consent, earlier=last if warned else None)
        elif card["status"] == "unknown" and calm:
            found = Counter(effect.form for effect in self._effects(marker))
            self._post(card, "settle", outcome="done" if found >= forms_due(marker) else "retry")
        else:
            return card["status"] in ("approved", "running")
        return True

    def _marker(self, card: Json) -> str:
        return marker_of(self._accounts.meaning(card["tool"], card["args"]))

    def _effects(self, marker: str) -> list[Effect]:
        return [*self._mail.arrived(marker), *self._accounts.effects(marker)]

    def _decide(self, card: Json, manner: Manner) -> Consent:
        at, args, words = time.time(), card["args"], f"Edit {card['revision']}."
        edits = {"body": words, "location": words, "folder": "Trash"}
        edit = {name: value for name, value in edits.items() if name in args}
        # A cancellation has nothing to edit.
        types = [kind if edit or kind != "edit" else "approve" for kind in _DECISIONS[manner]]
        meant: dict[str, Content | None] = {
            "approve": self._accounts.meaning(card["tool"], args),
            "edit": self._accounts.meaning(card["tool"], args | edit),
            "reject": None,
        }
        together = Barrier(len(types))

        def send(kind: str) -> Answer:
            together.wait()
            return self._post(card, "decision", type=kind, args=edit if kind == "edit" else None)

        with ThreadPoolExecutor(len(types)) as pool:
            answers = list(zip(types, pool.map(send, types), strict=True))
        consent = Consent(
            at,
            # An edit into a new clash is taken, but approves nothing yet.
            confirmed=[
                None if answer.body["status"] == "pending" else meant[kind]
                for kind, answer in answers
                if answer.body
            ],
            unanswered=[meant[kind] for kind, answer in answers if answer.repeated],
            warnings=" ".join(warning["message"] for warning in card["warnings"]),
        )
        if manner is Manner.UNDO and self._post(card, "undo").body:
            return replace(consent, confirmed=[None])
        return consent

    def _post(self, card: Json, route: str, **body: object) -> Answer:
        path = f"/actions/{card['id']}/{route}"
        return self._api.post(path, {"revision": card["revision"], **body})
