"""Changing the settings. What is entered is tested first, and saved only if it works."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field

from approvals_ui.connecting import ACCOUNT, Check, Consent, Listing, Overview, Preset, SetupResult
from assistant.accounts.naming import MAIN
from assistant.errors import Conflict, Invalid, NotFound, Refusal
from countersign.account_tables import fault_in_name
from countersign.accounts import build_owner, is_utc, system_zone
from countersign.connecting import further, model_answers, removing, telegram
from countersign.connecting.answers import (
    Changes,
    changes_from,
    gathering,
    leaving_microsoft,
    present_answers,
)
from countersign.connecting.checks import check, check_account, check_everything, check_saved
from countersign.connecting.model_lists import list_models
from countersign.connecting.overview import overview, set_outside
from countersign.connecting.parts import ACCOUNTS, LOGINS, MODEL, PARTS, Account, Part
from countersign.connecting.presets import PRESETS
from countersign.connecting.saving import guard_outside_secrets, guard_overlaps, save
from countersign.connecting.sign_in import Grant, SignIn
from countersign.connecting.typed_key import TypedKey
from countersign.home import delete_indexes
from countersign.setting_values import in_a_line
from countersign.settings import Settings
from countersign.sources import Sources, read_sources


@dataclass(frozen=True)
class _Waiting:
    """Changes that can be tested once the provider has answered."""

    sign_in: SignIn
    preset: Preset
    parts: list[Account]
    answers: dict[str, str]
    setup: "Setup"  # of the account that they are for
    changes: Changes = field(repr=False)

    def failure(self, detail: str) -> SetupResult:
        return SetupResult([Check("sign_in", "Sign-in", False, detail)])


@dataclass
class _Shared:
    """What all accounts' setups have in common."""

    waiting: _Waiting | None = None


class Setup:
    """For the first account, unless it was made by `of_account` or `adding`."""

    presets: Mapping[str, Preset] = PRESETS

    def __init__(self) -> None:
        self.account, self.is_new = MAIN, False
        self._shared, self._typed = _Shared(), TypedKey()

    @property
    def parts(self) -> Mapping[str, Part]:
        return PARTS if self.account == MAIN else {part.name: part for part in ACCOUNTS}

    def of_account(self, name: str) -> "Setup":
        if name == MAIN:
            return self._for(MAIN, PRESETS)
        if name not in (sources := read_sources()).accounts:
            raise removing.no_account(name, sources)
        has_address = bool(sources.of_account(name).usable().email)
        return self._for(name, further.presets_to_change(has_address=has_address))

    def adding(self, name: str = "") -> "Setup":
        """Without a name, its presets ask for one."""
        if name and (fault := fault_in_name(name, read_sources().accounts)):
            raise Invalid({ACCOUNT: fault})
        return self._for(name, further.presets_to_add(has_name=bool(name)), is_new=True)

    def overview(self) -> Overview:
        return overview(read_sources())

    def removal(self, name: str) -> list[str]:
        return removing.consequences(name)

    def remove(self, name: str) -> list[str]:
        return removing.remove(name)

    def answers(self, preset: Preset, parts: Collection[str]) -> dict[str, str]:
        if preset.provider:
            return model_answers.suggested(preset.provider, read_sources())
        return present_answers(preset, parts, self._sources())

    def remarks(self, preset: Preset) -> list[str]:
        sources = self._sources()
        overridden = [
            f"{question.label}: {line}"
            for question in preset.questions
            for line in set_outside(sources, [question.name])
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
        if preset.provider:
            preset.check_parts(parts)
            filled = self._typed.filled(preset, answers)
            changes = model_answers.changes(preset, filled, self._sources())
            return self._test_and_save([MODEL], changes)
        setup, changes = self._changes(preset, parts, answers)
        sources = setup._sources()
        guard_outside_secrets(sources, changes)
        settings = sources.usable(changes)
        guard_overlaps(preset, settings, changes)
        chosen = [part for part in ACCOUNTS if part.name in parts]
        if not preset.sign_in:
            if not chosen:
                build_owner(settings)
            return setup._test_and_save(chosen, changes)
        sign_in = _begin_sign_in(preset, chosen[0], settings, sources.usable(), return_to)
        if self._shared.waiting:
            self._shared.waiting.sign_in.close()
        shown = preset.showable(answers)
        self._shared.waiting = _Waiting(sign_in, preset, chosen, shown, setup, changes)
        return self.consent()

    def consent(self) -> Consent:
        waiting = self._under_way()
        it, parts = waiting.sign_in, [part.name for part in waiting.parts]
        entered = waiting.preset, parts, waiting.answers
        return Consent(it.url, it.answered, *entered, it.advice, it.takes_code, it.code)

    def ask_for_code(self) -> Consent:
        self._under_way().sign_in.ask_for_code()
        return self.consent()

    def finish(self, pasted: str) -> SetupResult:
        waiting = self._under_way()
        try:
            grant = waiting.sign_in.grant(pasted)
        except Invalid:
            raise
        except Refusal as refusal:
            outcome = waiting.failure(str(refusal))
        else:
            outcome = waiting.setup._save_sign_in(waiting, grant)
        waiting.sign_in.close()
        self._shared.waiting = None
        return outcome

    def choose_calendars(self, default: str | None, busy: Mapping[str, bool]) -> list[str]:
        sources = self._sources()
        changes = {
            "busy_calendars": in_a_line(name for name in busy if busy[name]),
            "free_calendars": in_a_line(name for name in busy if not busy[name]),
        }
        if default and default.casefold() != (sources.usable().calendar or "").casefold():
            changes["calendar"] = default
        if outside := set_outside(sources, changes):
            raise Conflict(" ".join(["Nothing was saved.", *outside]))
        return save(sources, changes, {})

    def disconnect(self, name: str) -> list[str]:
        part, sources = self._part(name), self._sources()
        changes = dict.fromkeys(part.fields, "") | leaving_microsoft([part], sources.usable())
        notes = save(sources, changes, {})
        # A provider's variables do nothing without a model, and may be set for other programs.
        telling = ("model",) if part is MODEL else part.fields_in(self._sources().usable())
        return notes + [
            f"{sources.variable(name)} is still set in {origin}. Remove it there."
            for name in telling
            if name not in LOGINS and (origin := sources.overriding(name))
        ]

    def connect_telegram(self, token: str) -> SetupResult:
        return telegram.connect(token)

    def disconnect_telegram(self) -> list[str]:
        return telegram.disconnect()

    def doctor(self, account: str | None = None) -> list[Check]:
        if account is None:
            return check_everything()
        return check_account(self.of_account(account)._sources().usable())

    def test(self, name: str) -> list[Check]:
        return check_saved(self._sources().usable(), [self._part(name)])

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
        if not self._shared.waiting:
            raise Conflict("No sign-in is under way. Start again from the settings.")
        return self._shared.waiting

    def _for(self, name: str, presets: Mapping[str, Preset], *, is_new: bool = False) -> "Setup":
        setup = copy(self)
        setup.account, setup.presets, setup.is_new = name, presets, is_new
        return setup

    def _sources(self) -> Sources:
        """The account may have been added or removed since, as during a test or a sign-in."""
        sources = read_sources()
        if not self.is_new:
            if self.account not in sources.accounts:
                raise removing.no_account(self.account, sources)
            return sources.of_account(self.account)
        if self.account in sources.accounts:
            raise Conflict(f"An account “{self.account}” has been added since. Start again.")
        if sources.unreadable:  # saving would set the file aside, with the other accounts in it
            raise Refusal(f"No account can be added until this is mended. {sources.unreadable[0]}")
        return read_sources(adding=self.account).of_account(self.account)

    def _part(self, name: str) -> Part:
        if name not in self.parts:
            raise NotFound(f"There is no such part. Name one of {', '.join(self.parts)}.")
        return self.parts[name]

    def _changes(
        self, preset: Preset, parts: Collection[str], answers: Mapping[str, str]
    ) -> tuple["Setup", Changes]:
        """With the setup of the account that they are for, which the answers may have to name."""
        setup, faults = self, dict[str, str]()
        if not self.account:
            with gathering(faults):
                setup = self.adding(answers.get(ACCOUNT, "").strip())
        with gathering(faults):
            changes = changes_from(preset, parts, answers, setup._sources().usable())
        if faults:
            raise Invalid(faults)
        return setup, changes

    def _save_sign_in(self, waiting: _Waiting, grant: Grant) -> SetupResult:
        changes = {**waiting.changes, **grant.changes}
        settings = self._sources().usable(changes)
        try:
            guard_overlaps(waiting.preset, settings, changes)
        except Invalid as invalid:
            return waiting.failure(" ".join(invalid.fields.values()))
        parts = [it for it in ACCOUNTS if it in waiting.parts or it in grant.serves]
        return self._test_and_save(parts, changes, grant)

    def _test_and_save(
        self, parts: Sequence[Part], changes: Changes, grant: Grant | None = None
    ) -> SetupResult:
        tokens = (lambda _user: grant.access_token) if grant else None
        checks = check(self._sources().usable(changes), parts, tokens)
        if not all(each.ok for each in checks):
            if self.is_new:  # the test may have begun an index
                delete_indexes(self._sources().home, self.account)
            return SetupResult(checks)
        notes = save(self._sources(), changes, grant.lasting if grant else {})
        notes[:0] = grant.notes if grant else ()
        if parts and "aliases" in changes and "email" not in changes:
            notes.insert(0, "This address is now among your other ones. Mail is sent as before.")
        if self.is_new:
            notes.insert(0, f"The account “{self.account}” is added.")
        return SetupResult(checks, notes)


def _begin_sign_in(
    preset: Preset, part: Account, entered: Settings, present: Settings, return_to: str | None
) -> SignIn:
    """Each provider's library is slow to import."""
    if preset.sign_in == "Google":
        from countersign.connecting.google_consent import GoogleConsent

        return GoogleConsent(entered, part.user(entered), return_to)
    from countersign.connecting.microsoft_consent import MicrosoftConsent

    return MicrosoftConsent(entered, present, return_to)
