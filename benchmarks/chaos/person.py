"""The owner, who asks and decides through the API and remembers what they agreed to."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Barrier

from benchmarks.chaos.api import PATIENCE_SECONDS, Answer, Api
from benchmarks.chaos.evidence import Consent, Content, Json, marker_of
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
    def __init__(self, api: Api, arrived: Callable[[str], bool]) -> None:
        self._api, self._arrived = api, arrived
        self.consents: dict[str, Consent] = {}
        self.threads: list[str] = []

    def begin(self, errand: Errand) -> str:
        """Submit, and go as far as is wise while faults strike. Returns the request's id."""
        key = {"Idempotency-Key": "-".join(errand.manners)}
        request = self._api.post("/requests", {"text": errand.text}, **key).body
        assert request, "A repeated submission was refused."
        self.threads.append(request["thread_id"])
        self._follow(errand, request["id"], calm=False)
        return str(request["id"])

    def finish(self, errand: Errand, request_id: str) -> None:
        """Reject what was left, and settle what is unknown."""
        self._follow(errand, request_id, calm=True)

    def _follow(self, errand: Errand, request_id: str, *, calm: bool) -> None:
        last, changed = None, time.monotonic()
        while time.monotonic() - changed < PATIENCE_SECONDS:
            request = self._api.get(f"/requests/{request_id}")
            if request != last:
                last, changed = request, time.monotonic()
            cards = request["actions"]
            busy = [self._attend(errand, card, calm) for card in cards]
            left = len(cards) == len(errand.manners) and any(
                card["status"] == "pending" for card in cards
            )
            # A mail waits while its event is unknown, which is settled only in the calm.
            held = not calm and {"unknown", "approved"} <= {card["status"] for card in cards}
            if held or (not any(busy) and (left or request["status"] in ("done", "failed"))):
                return
            time.sleep(POLL_SECONDS)

    def _attend(self, errand: Errand, card: Json, calm: bool) -> bool:
        """Do what the card asks for. Returns whether to look at it again."""
        marker = marker_of(card["args"])
        manner = errand.manners[marker][marker in self.consents]
        if card["status"] == "pending" and (calm or manner is not Manner.LEAVE):
            self.consents[marker] = self._decide(card, manner)
        elif card["status"] == "unknown" and calm:
            outcome = "done" if self._arrived(marker) else "retry"
            self._post(card, "settle", outcome=outcome)
        else:
            return card["status"] in ("approved", "running")
        return True

    def _decide(self, card: Json, manner: Manner) -> Consent:
        at, types = time.time(), _DECISIONS[manner]
        edit = {"body" if "body" in card["args"] else "location": f"Edit {card['revision']}."}
        meant: dict[str, Content | None] = {
            "approve": card["args"],
            "edit": card["args"] | edit,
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
