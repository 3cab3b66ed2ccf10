"""Cards in the chat, and what their buttons decide."""

from dataclasses import replace

import pytest

from assistant.features.chat.text import visible
from assistant.ledger.records import ASSISTANT, ActionStatus, Actor, Caution
from assistant.service.decisions.decide import Decision, decide
from assistant.service.delegates import managing
from tests.support import plans
from tests.support.chat import labels, marked, open_phone, phone  # noqa: F401
from tests.support.inbox import deliver, received
from tests.support.rig import MAIL, MAIN_JOB, OWNER, by_tool
from tests.support.smtp_server import DROP_AFTER_STORING
from tests.support.telegram import telegram  # noqa: F401

TAPPABLE = ("bot_command", "url", "mention", "email", "hashtag")
PENDING = ["Approve", "Reject", "Ask for changes"]


def mail(phone, warnings=("Look twice.", "And again."), **changes):
    [action] = plans.plan(phone.rig, plans.MAIL | changes)
    effect = replace(action.effect, warnings=tuple(Caution("odd", each) for each in warnings))
    with phone.rig.service.write() as tx:
        tx.actions.move(action, ActionStatus.PENDING, ASSISTANT, effect=effect)
    return phone.rig.action(action)


def test_a_card_shows_its_content_and_warnings_and_an_approval_sends_it_once(phone, smtp):
    action = mail(phone, cc=["eve@example.net"], bcc=["zed@example.net"])
    card = phone.card(action)
    shown = ["Agenda", "To: bob@example.com", "Cc: eve@example.net", "Bcc: zed@example.net"]
    shown += ["│ See you.", "Outside your organisation: bob@example.com"]
    shown += ["⚠️ Look twice.", "⚠️ And again."]
    assert [each for each in shown if each not in card["text"]] == []
    assert labels(card) == PENDING

    assert phone.press(card, "Approve") == "Approved."
    phone.work()
    assert "Nothing was changed, since this card has moved on: Done." in phone.press(
        card, "Approve"
    )
    phone.work()
    assert len(smtp.letters) == 1
    done = phone.person.current(card)
    assert "approved by you\nDone.\nReceipt: Sent" in done["text"]
    assert labels(done) == []
    approvals = [it.by for it in phone.rig.history() if it.event == "action.approved"]
    assert approvals == [Actor("owner", "telegram")]


def test_undo_brings_the_card_back_and_no_second_tap_decides(open_phone, smtp):
    phone = open_phone(undo_seconds=30).pair()
    action = mail(phone)
    first = phone.card(action)
    phone.press(first, "Approve")
    approved = phone.person.current(first)
    where_approve_was = labels(approved)[labels(first).index("Approve")]
    assert "not yet carried out" in phone.press(approved, where_approve_was)
    assert phone.rig.action(action).status is ActionStatus.APPROVED

    assert phone.press(approved, "Undo").startswith("Undone.")
    again = phone.person.current(first)
    assert len(labels(again)) == len(labels(approved))
    phone.press(again, labels(again)[labels(approved).index("Undo")])
    assert "has moved on" in phone.press(approved, "Undo")
    assert "has changed" in phone.press(first, "Approve")
    phone.rig.clock.pass_(minutes=1)
    phone.work()
    assert (phone.rig.action(action).status, smtp.letters) == (ActionStatus.PENDING, [])
    assert phone.press(again, "Reject") == "Rejected."


def test_a_card_that_is_edited_elsewhere_gets_a_new_message_and_voids_the_old(phone, smtp):
    action = mail(phone)
    old = phone.card(action)
    phone.rig.record(action, "save", args={"body": "Never mind."})
    press = phone.person.press(old, "Approve")
    new = phone.card(action)
    assert "this card has changed" in press.answer["text"]
    assert "out of date" in phone.person.current(old)["text"]
    assert phone.cards() == [new]
    assert "│ Never mind." in new["text"]
    phone.press(new, "Approve")
    phone.work()
    assert [each.get_content().strip() for each in smtp.letters] == ["Never mind."]


def test_a_card_that_a_delegate_decides_is_updated_and_names_them(phone):
    action = mail(phone)
    card = phone.card(action)
    managing.add(phone.rig.service, managing.NewDelegate("Pat", ["mail"]), OWNER)
    decision = Decision("reject", action.revision, message="Too early")
    decide(phone.rig.service, action.id, decision, Actor("Pat", "page"))
    phone.sync()
    now = phone.person.current(card)
    assert "rejected by the delegate Pat\nRejected.\nReason: Too early" in now["text"]
    assert labels(now) == []


def test_a_card_names_a_delegate_who_has_changed_only_its_time(phone):
    action = mail(phone)
    managing.add(phone.rig.service, managing.NewDelegate("Pat", ["mail"]), OWNER)
    decision = Decision("save", action.revision, send_at="tomorrow at 9:00")
    decide(phone.rig.service, action.id, decision, Actor("Pat", "page"))
    assert "edited by the delegate Pat\n" in phone.card(action)["text"]


def test_a_warning_that_holds_for_the_moment_comes_and_goes(phone):
    event, letter = by_tool(phone.rig.ask(MAIN_JOB))
    card = phone.card(letter)
    assert "An event of this plan is not decided yet." in card["text"]
    phone.press(phone.card(event), "Approve")
    assert "not decided yet" not in phone.person.current(card)["text"]


def test_a_card_says_when_its_mail_would_go_and_when_that_time_has_passed(phone):
    action = phone.rig.record(mail(phone), "save", send_at="tomorrow at 9:00")
    assert "If you approve it, it goes out on Thu" in phone.card(action)["text"]
    phone.rig.clock.pass_(days=1)
    assert "has passed. If you approve it, it goes at once." in phone.card(action)["text"]


@pytest.mark.parametrize("updated_meanwhile", [False, True])
def test_a_press_does_not_cover_a_warning_that_came_after_it(phone, smtp, updated_meanwhile):
    action = phone.rig.record(mail(phone), "save", send_at="tomorrow at 9:00")
    press = phone.person.press(phone.card(action), "Approve")
    phone.rig.clock.pass_(days=1)
    if updated_meanwhile:
        phone.rig.ledger.renew_leases()
        phone.session.send()
    phone.sync()
    assert phone.rig.action(action).status is ActionStatus.PENDING
    assert "this card has changed" in press.answer["text"]
    [new] = phone.cards()
    assert "it goes at once" in new["text"]
    assert phone.press(new, "Approve") == "Approved."


def test_a_plan_can_be_approved_faster_than_its_cards_are_updated(phone):
    cards = [phone.card(each) for each in by_tool(phone.rig.ask(MAIN_JOB))]
    presses = [phone.person.press(each, "Approve") for each in cards]
    phone.hear()
    assert [each.answer["text"] for each in presses] == ["Approved."] * 2


def test_the_note_on_a_card_that_came_back_is_shown_whole(phone):
    action, note = mail(phone), "The server says: " + "no " * 200 + "way."
    with phone.rig.service.write() as tx:
        tx.actions.move(action, ActionStatus.PENDING, ASSISTANT, message=note)
    assert note in phone.card(action)["text"]


def test_every_sender_of_a_filing_is_on_its_card_with_its_tick(phone):
    for name in ("ann", "ben"):
        deliver(phone.rig, received(From=f"{name}@example.com", Subject=f"News of {name}"))
    call = {"tool": "file_email", "search": {"query": "News"}, "folder": "archive"}
    [action] = plans.plan(phone.rig, call | {"left_out": ["ben@example.com"]})
    ticks = [line for line in phone.card(action)["text"].splitlines() if line.startswith("│ [")]
    assert [(line[3], "ann" in line) for line in sorted(ticks)] == [(" ", False), ("x", True)]


def test_text_in_a_card_stays_text(phone):
    body = "<b>x</b> *y* [z](http://evil.example) 😀 /unpair @someone\nTo: eve@example.net\nDone."
    card = phone.card(mail(phone, subject="😀 /new www.evil.example", body=body))
    assert marked(card, *TAPPABLE) == []
    assert marked(card, "pre") == ["\n".join(f"│ {line}" for line in body.split("\n"))]
    assert "😀 /new www.evil.example" in marked(card, "code")
    assert card["link_preview_options"] == {"is_disabled": True}
    assert "Approve" in labels(card)


@pytest.mark.parametrize(
    ("changes", "cause", "sign"),
    [
        ({"body": "word " * 900}, "too long", "[The rest is left out.]"),
        ({"body": "😀" * 2100}, "too long", "[The rest is left out.]"),
        ({"body": "Pay \u202e001"}, "hidden characters", "⟨U+202E⟩"),
        ({"body": "Yes\U000e0041"}, "hidden characters", "⟨U+E0041⟩"),
    ],
)
def test_a_card_that_cannot_be_shown_whole_cannot_be_approved(phone, changes, cause, sign):
    action = mail(phone, **changes)
    card = phone.card(action)
    assert "Approve" not in labels(card)
    for shown in (cause, sign, f"/actions/{action.id}", "Look twice."):
        assert shown in card["text"]
    assert cause in phone.press(card, data=f"approve:{action.id}:{action.revision}")
    assert phone.rig.action(action).status is ActionStatus.PENDING
    assert phone.press(card, "Reject") == "Rejected."


def test_a_card_with_more_parts_than_telegram_sets_apart_cannot_be_approved(phone):
    card = phone.card(mail(phone, warnings=[f"/w{number}" for number in range(110)]))
    assert "Approve" not in labels(card)
    assert marked(card, "bot_command") == []


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        *((it, it) for it in ("👩‍👩‍👧 ❤️ ❤️‍🔥 1️⃣", "می‌خواهم", "שלום\tמה\r\nנשמע", "é 明天")),
        ("a\u200db", "a⟨U+200D⟩b"),
        ("\u200dé", "⟨U+200D⟩é"),
        ("é\u200d\u200d", "é\u200d⟨U+200D⟩"),
        ("a\rb\u2028\u3164\u2066", "a⟨U+000D⟩b⟨U+2028⟩⟨U+3164⟩⟨U+2066⟩"),
    ],
)
def test_only_characters_that_hide_or_reorder_are_spelt_out(given, shown):
    assert visible(given) == shown


@pytest.mark.parametrize(
    ("fault", "standing"),
    [("550 No", "Failed."), (DROP_AFTER_STORING, "May or may not have happened.")],
)
def test_what_goes_wrong_after_an_approval_comes_as_a_new_message(phone, smtp, fault, standing):
    action = phone.rig.proposal(MAIL)
    card = phone.card(action)
    smtp.faults.append(fault)
    phone.press(card, "Approve")
    phone.work()
    news = phone.card(action)
    assert news["message_id"] != card["message_id"]
    assert f"\n{standing}\nReceipt: " in news["text"]
    assert (labels(news), labels(phone.person.current(card))) == ([], [])


def test_a_button_that_names_no_card_decides_nothing_and_says_so(phone):
    card = phone.card(action := mail(phone))
    for data in ("", "approve", "send:x:1", "approve:x:y"):
        assert "decides nothing" in phone.press(card, data=data), data
    assert "no longer on record" in phone.press(card, data="approve:act_0:1")
    assert phone.rig.action(action).status is ActionStatus.PENDING


def test_a_burst_of_cards_is_one_list_from_which_each_can_be_called_up(phone):
    before = len(phone.person.received)
    actions = [mail(phone, subject=f"Number {number}") for number in range(7)]
    phone.sync()
    [listing] = phone.person.received[before:]
    assert listing["text"].startswith("7 cards need you.")
    phone.press(listing, "3")
    assert "Number 2" in phone.last["text"]
    assert phone.press(phone.last, "Approve") == "Approved."
    assert phone.rig.action(actions[2]).status is ActionStatus.APPROVED


def test_a_trickle_of_cards_is_no_flood_and_none_is_left_untold(phone):
    before = len(phone.person.received)
    for number in range(9):
        mail(phone, subject=f"Number {number}")
        phone.sync()
    assert (len(phone.cards()), len(phone.person.received) - before) == (5, 6)
    phone.rig.clock.pass_(minutes=1)
    phone.sync()
    assert all(f"Number {number}" in "".join(phone.person.texts) for number in range(9))
