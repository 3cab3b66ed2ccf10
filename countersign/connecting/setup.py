"""Changing the settings. What is entered is tested first, and saved only if it works."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from approvals_ui.connecting import Check, Connection, Consent, Outcome, Overview, Preset
from assistant.errors import Conflict, Invalid, NotFound, Refusal
from countersign.accounts import Tokens, build_owner
from countersign.connecting.answers import Changes, changes_from, present_answers
from countersign.connecting.checks import check, check_everything
from countersign.connecting.parts import PARTS, Part
from countersign.connecting.presets import PRESETS
from countersign.connecting.saving import guard_outside_secrets, save
from countersign.settings import variable
from countersign.sources import read_sources

if TYPE_CHECKING:
    from countersign.connecting.google_consent import GoogleConsent

# A failure names the variable to check, but here the value at fault has just been typed.
_WORDING = {
    r",? or run `countersign setup`": "",
    r"COUNTERSIGN_\w+_URL": "these settings",
    r"COUNTERSIGN_CALENDAR\b": "Your answer",
    r"COUNTERSIGN_MODEL\b": "the model's name",
    r"OPENAI_API_KEY": "the key",
    r"OPENAI_BASE_URL": "the server's address",
}


@dataclass(frozen=True)
class _Waiting:
    """Changes that can be tested once Google has answered."""

    google: "GoogleConsent"
    preset: Preset
    parts: list[Part]
    answers: dict[str, str]
    changes: Changes = field(repr=False)


class Setup:
    presets: Mapping[str, Preset] = PRESETS

    def __init__(self) -> None:
        self._waiting: _Waiting | None = None

    def overview(self) -> Overview:
        sources = read_sources()
        settings = sources.usable()
        connections = [
            Connection(
                part.name,
                part.title,
                part.describe(settings),
                saved=bool({part.url, part.choice} & sources.config.keys()),
            )
            for part in PARTS.values()
        ]
        return Overview(connections, sources.faults(), sources.overridden() + sources.notes)

    def answers(self, preset: Preset) -> dict[str, str]:
        return present_answers(preset, read_sources())

    def connect(
        self,
        preset: Preset,
        parts: Collection[str],
        answers: Mapping[str, str],
        return_to: str | None = None,
    ) -> Outcome | Consent:
        sources = read_sources()
        changes = changes_from(preset, parts, answers, sources.usable())
        guard_outside_secrets(sources, changes)
        chosen = [part for part in PARTS.values() if part.name in parts]
        if not preset.google:
            if not chosen:
                build_owner(sources.usable(changes))
            return _test_and_save(chosen, changes, None, {})
        from countersign.connecting.google_consent import GoogleConsent

        if self._waiting:
            self._waiting.google.close()
        settings = sources.usable(changes)
        google = GoogleConsent(settings, chosen[0].user(settings), return_to)
        self._waiting = _Waiting(google, preset, chosen, preset.showable(answers), changes)
        return self.consent()

    def consent(self) -> Consent:
        waiting = self._present()
        parts = [part.name for part in waiting.parts]
        google = waiting.google
        return Consent(google.url, google.answered, waiting.preset, parts, waiting.answers)

    def finish(self, pasted: str) -> Outcome:
        waiting = self._present()
        try:
            grant = waiting.google.grant(pasted)
        except Invalid:
            raise
        except Refusal as refusal:
            outcome = Outcome([Check("google", "Google", False, str(refusal))])
        else:
            user = waiting.parts[0].user(read_sources().usable(waiting.changes))
            grants = {user: grant.refresh_token}
            outcome = _test_and_save(
                waiting.parts, waiting.changes, lambda _user: grant.access_token, grants
            )
        waiting.google.close()
        self._waiting = None
        return outcome

    def disconnect(self, name: str) -> list[str]:
        if not (part := PARTS.get(name)):
            raise NotFound(f"There is no such part. Name one of {', '.join(PARTS)}.")
        sources = read_sources()
        changes = dict.fromkeys(filter(None, (part.url, part.secret, part.choice)), "")
        notes = save(sources, changes, {})
        return notes + [
            f"{variable(name)} is still set in {origin}. Remove it there."
            for name in changes
            if name != part.secret and (origin := sources.overriding(name))
        ]

    def doctor(self) -> list[Check]:
        return check_everything()

    def _present(self) -> _Waiting:
        if not self._waiting:
            raise Conflict("No sign-in with Google is under way. Start again from the settings.")
        return self._waiting


def _test_and_save(
    parts: list[Part], changes: Changes, tokens: Tokens | None, grants: dict[str, str]
) -> Outcome:
    checks = check(read_sources().usable(changes), parts, tokens)
    if not all(each.ok for each in checks):
        return Outcome([replace(each, detail=_reworded(each.detail)) for each in checks])
    return Outcome(checks, save(read_sources(), changes, grants))


def _reworded(detail: str) -> str:
    for pattern, words in _WORDING.items():
        detail = re.sub(pattern, words, detail)
    return detail
