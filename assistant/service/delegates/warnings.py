"""A card's warnings in words for a delegate. None is dropped, and each keeps its code."""

from collections.abc import Sequence
from dataclasses import replace

from assistant.access.delegates import Grant
from assistant.actions.calendar import clashes
from assistant.actions.sending import KEPT_LOCALLY
from assistant.ledger.records import MAYBE_DONE, PLAN_CHANGED, Action, Caution, Clash, Effect
from assistant.ledger.siblings import news

# Their words are made of the card, the settings, and the mail or the event that the card is about.
AS_THEY_ARE = frozenset(
    {
        *("send_time_passed", "event_undecided", "unreadable"),
        "added_by_delegate",
        # Of mail.
        *("other_sender", "no_attachment", "files_left_out", "discarded", "erased", "left_out"),
        *("no_reply", "list", "reply_to", "junk", "unsigned", "other_address", "similar_folder"),
        *("snooze_time_passed", "left_alone", "snoozed_again", "stays_snoozed"),
        # Of events.
        *("past", "long", "outside_hours", "guest_night", "overlap", "unknown_link"),
        *("relayed", "not_invited", "not_mailed", "second_copy", "organizer_differs"),
        "answers",  # who has declined or is silent, and which time is not free
        # A card that has one of these is covered only by a grant of every account.
        *("crosses_accounts", "account_removed"),
    }
)
# Their words may tell of other mail, events, accounts or cards, or lead to the settings.
# `{about}` is on the card itself.
NEUTRAL = {
    MAYBE_DONE: "This may have been carried out already. Ask the owner, or it may happen twice.",
    PLAN_CHANGED: "Part of this plan has changed or fallen away. Check that this still fits.",
    clashes.CLASH: "The owner is not free at a time that this takes or offers.",
    KEPT_LOCALLY.code: KEPT_LOCALLY.message,
    "no_mailbox": "No mailbox is connected, so the answer may go unseen.",
    "calendar_unreadable": "Part of the owner's calendar could not be read, so this may clash.",
    "account_missing": "Not all could be read for this card, so it may lack a clash or be wrong.",
    "new_recipient": "{about} is not known as someone whom the owner writes to. Check it.",
    "to_contact": "This would write to {about}, who may be a person and no list. Read the mail.",
    "similar": "Something like this has been proposed or done already, so it may happen twice.",
    "part_refused": "Part of this plan is missing, since it could not be proposed.",
    "newer_message": "This conversation has a newer message, which may make this out of date.",
    "wrote_again": "The sender has written again, which may make this out of date.",
    "answered": "This has been answered in the meantime, so this may not be needed.",
    "follow_up": "Mail has come that may make this needless. Ask the owner before you approve it.",
}
UNKNOWN = "This has a warning that only the owner can read. Ask them before you approve it."


def redacted(grant: Grant, effect: Effect, covered_siblings: Sequence[Action]) -> Effect:
    in_the_way = tuple(dict.fromkeys(_clash(grant, each) for each in effect.clashes))
    summary = clashes.warning([each for each in in_the_way if not each.freed_by])
    of_covered = {news(each) for each in covered_siblings}

    def worded(warning: Caution) -> Caution:
        if warning.code in AS_THEY_ARE or warning in of_covered:
            return warning
        if warning.code == clashes.CLASH and summary:
            return summary[0]
        words = NEUTRAL.get(warning.code, UNKNOWN)
        about = warning.about if "{about}" in words else ""
        return Caution(warning.code, words.format(about=about), about)

    warnings = tuple(dict.fromkeys(map(worded, effect.warnings)))
    return replace(effect, warnings=warnings, clashes=in_the_way)


def _clash(grant: Grant, clash: Clash) -> Clash:
    if clash.public_in and grant.account in (None, clash.public_in):
        return clash
    named = f"a time when the owner is busy, {clash.when}".removesuffix(", ")
    return Clash(f"busy {clash.when}", named, clash.during, clash.freed_by, clash.when)
