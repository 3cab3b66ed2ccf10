"""Changing the settings. What is entered is tested first, and saved only if it works."""

import secrets
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from approvals_ui.connecting import (
    TICKET,
    Check,
    Connection,
    Consent,
    Listing,
    Overview,
    Preset,
    SetupResult,
)
from assistant.errors import Conflict, Invalid, NotFound, Refusal
from countersign.accounts import Tokens, build_owner, is_utc, system_zone
from countersign.connecting import model_answers
from countersign.connecting.answers import Changes, changes_from, present_answers, preset_behind
from countersign.connecting.checks import check, check_everything
from countersign.connecting.model_answers import typed_server
from countersign.connecting.model_lists import list_models
from countersign.connecting.parts import ACCOUNTS, LOGINS, MODEL, PARTS, Account, ModelServer, Part
from countersign.connecting.presets import PRESETS
from countersign.connecting.saving import guard_outside_secrets, save
from countersign.settings import in_a_line, variable
from countersign.sources import Sources, read_sources

if TYPE_CHECKING:
    from countersign.connecting.google_consent import GoogleConsent


@dataclass(frozen=True)
class _Kept:
    ticket: str
    server: str
    key: str = field(repr=False)


class TypedKey:
    """Only the latest is kept, and it is given out only for the server that it was typed for."""

    def __init__(self) -> None:
        self._kept: _Kept | None = None

    def keep(self, preset: Preset, answers: Mapping[str, str]) -> str:
        """Returns the ticket that stands for the key of these answers, if they have one."""
        kept, server = self._kept, typed_server(preset, answers)
        if server and (key := answers.get("password")):
            self._kept = kept = _Kept(secrets.token_urlsafe(), server, key)
            return kept.ticket
        valid = kept and (kept.ticket, kept.server) == (answers.get(TICKET), server)
        return answers[TICKET] if valid else ""

    def filled(self, preset: Preset, answers: Mapping[str, str]) -> Mapping[str, str]:
        """The answers, with the key in place of its ticket."""
        kept = self._kept
        if answers.get("password") or not answers.get(TICKET):
            return answers
        if not kept or kept.ticket != answers[TICKET]:
            raise Invalid({"password": "The key that you typed is no longer kept. Type it again."})
        same = kept.server == typed_server(preset, answers)
        return {**answers, "password": kept.key if same else ""}


@dataclass(frozen=True)
class _Waiting:
    """Changes that can be tested once Google has answered."""

    google: "GoogleConsent"
    preset: Preset
    parts: list[Account]
    answers: dict[str, str]
    changes: Changes = field(repr=False)


class Setup:
    presets: Mapping[str, Preset] = PRESETS

    def __init__(self) -> None:
        self._waiting: _Waiting | None = None
        self._typed = TypedKey()

    def overview(self) -> Overview:
        sources = read_sources()
        settings = sources.usable()
        connections = [
            Connection(
                part.name,
                part.title,
                part.describe(settings),
                saved=any(name in sources.config for name in part.fields),
                preset=preset_behind(part, settings),
                remarks=_remarks_on(part, sources),
            )
            for part in PARTS.values()
        ]
        notes = sources.overridden() + sources.ignored()
        if settings.database_url:
            notes.append("A worker on another machine has settings of its own. Change those too.")
        return Overview(connections, sources.faults(), notes)

    def answers(self, preset: Preset, parts: Collection[str]) -> dict[str, str]:
        if preset.provider:
            return model_answers.suggested(preset.provider, read_sources())
        return present_answers(preset, parts, read_sources())

    def remarks(self, preset: Preset) -> list[str]:
        sources = read_sources()
        overridden = [
            f"{question.label}: {line}"
            for question in preset.questions
            for line in _set_outside(sources, [question.name])
        ]
        return overridden + (model_answers.remarks(preset, sources) if preset.provider else [])

    def keep_key(self, preset: Preset, answers: Mapping[str, str]) -> str:
        return self._typed.keep(preset, answers)

    def models(self, preset: Preset, answers: Mapping[str, str]) -> Listing:
        sources = read_sources()
        changes = model_answers.server_changes(preset, self._typed.filled(preset, answers), sources)
        return list_models(preset, sources.usable(changes))

    def connect(
        self,
        preset: Preset,
        parts: Collection[str],
        answers: Mapping[str, str],
        return_to: str | None = None,
    ) -> SetupResult | Consent:
        sources = read_sources()
        if preset.provider:
            preset.check_parts(parts)
            changes = model_answers.changes(preset, self._typed.filled(preset, answers), sources)
            return _test_and_save([MODEL], changes, None, {})
        changes = changes_from(preset, parts, answers, sources.usable())
        guard_outside_secrets(sources, changes)
        chosen = [part for part in ACCOUNTS if part.name in parts]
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
        waiting = self._under_way()
        parts = [part.name for part in waiting.parts]
        google = waiting.google
        return Consent(google.url, google.answered, waiting.preset, parts, waiting.answers)

    def finish(self, pasted: str) -> SetupResult:
        waiting = self._under_way()
        try:
            grant = waiting.google.grant(pasted)
        except Invalid:
            raise
        except Refusal as refusal:
            outcome = SetupResult([Check("google", "Google", False, str(refusal))])
        else:
            user = waiting.parts[0].user(read_sources().usable(waiting.changes))
            grants = {user: grant.refresh_token}
            outcome = _test_and_save(
                waiting.parts, waiting.changes, lambda _user: grant.access_token, grants
            )
        waiting.google.close()
        self._waiting = None
        return outcome

    def choose_calendars(self, default: str | None, busy: Mapping[str, bool]) -> list[str]:
        sources = read_sources()
        changes = {
            "busy_calendars": in_a_line(name for name in busy if busy[name]),
            "free_calendars": in_a_line(name for name in busy if not busy[name]),
        }
        if default and default.casefold() != (sources.usable().calendar or "").casefold():
            changes["calendar"] = default
        if outside := _set_outside(sources, changes):
            raise Conflict(" ".join(["Nothing was saved.", *outside]))
        return save(sources, changes, {})

    def disconnect(self, name: str) -> list[str]:
        if not (part := PARTS.get(name)):
            raise NotFound(f"There is no such part. Name one of {', '.join(PARTS)}.")
        sources = read_sources()
        notes = save(sources, dict.fromkeys(part.fields, ""), {})
        # A provider's variables do nothing without a model, and may be set for other programs.
        telling = ("model",) if part is MODEL else part.fields
        return notes + [
            f"{variable(name)} is still set in {origin}. Remove it there."
            for name in telling
            if name not in LOGINS and (origin := sources.overriding(name))
        ]

    def doctor(self) -> list[Check]:
        return check_everything()

    def test(self, name: str) -> list[Check]:
        return check(read_sources().usable(), [PARTS[name]])

    def adopt_zone(self, name: str, *, in_use: bool) -> str:
        """A container's or a server's own zone is UTC, which says nothing of the owner's."""
        sources = read_sources()
        if sources.faults() or "timezone" in sources.values:
            return ""
        settings = sources.usable({"timezone": name})
        if not (zone := settings.timezone) or is_utc(zone) or not is_utc(system_zone()):
            return ""
        # It would move routines and working hours, and a worker elsewhere would stay on UTC.
        if not (in_use or settings.database_url):
            with suppress(Refusal):
                save(sources, {"timezone": zone.key}, {})
                return (
                    f"Times are now in {zone}, as in this browser. You can change that in Settings."
                )
        return f"Times are in UTC, but this browser is in {zone}. Choose your zone in Settings."

    def _under_way(self) -> _Waiting:
        if not self._waiting:
            raise Conflict("No sign-in with Google is under way. Start again from the settings.")
        return self._waiting


def _remarks_on(part: Part, sources: Sources) -> list[str]:
    settings = sources.usable()
    if not isinstance(part, Account):
        names = ("model", "model_provider", *ModelServer(settings.provider).fields)
        return _set_outside(sources, names if settings.model else ())
    signs_in = part.password(settings) or part.uses_google(settings) or not part.user(settings)
    return _set_outside(sources, part.fields) + ([] if signs_in else ["No password is saved."])


def _set_outside(sources: Sources, names: Collection[str]) -> list[str]:
    return [
        f"{variable(name)} is set in {origin}, and comes before what is saved. Change it there."
        for name in names
        if (origin := sources.overriding(name))
    ]


def _test_and_save(
    parts: Sequence[Part], changes: Changes, tokens: Tokens | None, grants: dict[str, str]
) -> SetupResult:
    checks = check(read_sources().usable(changes), parts, tokens)
    if not all(each.ok for each in checks):
        return SetupResult(checks)
    notes = save(read_sources(), changes, grants)
    if parts and "aliases" in changes and "email" not in changes:
        notes.insert(0, "This address is now among your other ones. Mail is sent as before.")
    return SetupResult(checks, notes)
