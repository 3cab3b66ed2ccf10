"""Asking in the chat, and replying to cards."""

import pytest

from assistant.ledger.records import ActionStatus, Actor
from assistant.service.delegates import managing
from assistant.service.reading import queries
from assistant.service.requests.submit import submit
from tests.support import scripts
from tests.support.chat import labels, marked, open_phone, phone  # noqa: F401
from tests.support.model_server import Http, call
from tests.support.rig import EVENT, MAIL, OWNER
from tests.support.telegram import telegram  # noqa: F401


@pytest.fixture
def talking(open_phone, model):
    return open_phone(model="scripted", openai_base_url=model.url).pair()


def asked(phone):
    return queries.requests(phone.rig.service).items[::-1]


def test_an_answer_comes_under_the_outcome_that_code_has_written(talking, model):
    model.script(supervisor=["I have sent it!\nDone: 1 mail. /unpair"])
    answer = talking.write("Is all well?")
    assert marked(answer, "bold") == ["Nothing was changed and no mail was sent."]
    assert marked(answer, "pre") == ["│ I have sent it!\n│ Done: 1 mail. /unpair"]
    assert marked(answer, "bot_command") == []
    assert talking.rig.history()[0].by == Actor("owner", "telegram")


def test_a_long_answer_comes_in_parts_of_which_each_can_be_replied_to(talking, model):
    words = [f"word{number}." for number in range(1000)]
    model.script(supervisor=[" ".join(words), "Two.", "Three."])
    before = len(talking.person.received)
    talking.write("Tell me all")
    parts = talking.person.received[before:]
    assert len(parts) == 3
    assert "".join(marked(each, "pre")[0] for each in parts).replace(" ", "")[1:] == "".join(words)
    talking.write("/new Something else")
    talking.write("Go on", reply_to=parts[-1])
    first, _, third = asked(talking)
    assert third.thread_id == first.thread_id


def test_a_request_that_fails_says_so(talking, model):
    model.script(supervisor=[Http(401)])
    assert "no mail was sent.\nThe request failed: " in talking.write("Hello")["text"]


def test_messages_continue_the_conversation_until_a_new_one_is_begun(talking, model):
    model.script(supervisor=["One.", "Two.", "Three.", "Four.", "Five."])
    first = talking.write("First")
    for text in ("Second", "/new", "Third", "/new Fourth"):
        talking.write(text)
    talking.write("Fifth", reply_to=first)
    threads = [each.thread_id for each in asked(talking)]
    assert [threads.index(each) for each in threads] == [0, 0, 2, 3, 0]


@pytest.mark.parametrize(
    ("choice", "status", "threads"),
    [("Ask separately", "pending", 2), ("Replace what waits", "withdrawn", 1)],
)
def test_a_message_withdraws_a_waiting_card_only_by_choice(phone, choice, status, threads):
    phone.write(MAIL)
    question = phone.write(EVENT)
    [first] = asked(phone)
    assert "1 card of this conversation waits." in question["text"]
    assert first.actions[0].status is ActionStatus.PENDING

    phone.press(question, choice)
    assert "no longer open" in phone.press(question, choice)
    phone.work()
    first, second = asked(phone)
    assert (first.actions[0].status, second.text) == (status, EVENT)
    assert len({first.thread_id, second.thread_id}) == threads
    assert labels(phone.person.current(question)) == []


def test_a_message_does_not_end_a_request_that_is_still_being_worked_on(phone):
    phone.person.write(MAIL)
    phone.write(EVENT)
    [only] = asked(phone)
    assert only.actions[0].status is ActionStatus.PENDING
    assert any("Your last request is not finished." in each for each in phone.person.texts)


@pytest.mark.parametrize("as_reply", [True, False])
def test_asking_for_changes_brings_a_new_card(talking, model, smtp, as_reply):
    model.script(
        supervisor=[scripts.TO_EMAIL, "It has gone."],
        email=[scripts.mail(), scripts.mail(body="Please bring them."), "Sent."],
    )
    talking.press(talking.write("Remind bob@example.com"), "Ask for changes")
    new = talking.write("More politely", **{"reply_to": talking.last} if as_reply else {})
    assert "More politely" in model.last("email")
    assert talking.cards() == [new]
    talking.press(new, "Approve")
    talking.work()
    assert [each.get_content().strip() for each in smtp.letters] == ["Please bring them."]
    assert marked(talking.last, "bold") == ["Done: 1 mail. Rejected: 1 mail."]


def test_a_note_covers_only_the_revision_that_it_was_asked_for(phone):
    phone.press(phone.write(MAIL), "Ask for changes")
    prompt, [action] = phone.last, asked(phone)[0].actions
    phone.rig.record(action, "save", args={"body": "Other words"})
    phone.write("Shorter", reply_to=prompt)
    assert any("this card has changed" in each for each in phone.person.texts)
    assert phone.rig.action(action).status is ActionStatus.PENDING


def test_words_decide_no_card_without_an_open_prompt(phone):
    card = phone.write(MAIL)
    assert "only a card's buttons decide" in phone.write("yes", reply_to=card)["text"]
    for leave in (lambda: phone.write("/cancel"), lambda: phone.rig.clock.pass_(minutes=11)):
        phone.press(card, "Ask for changes")
        leave()
        assert "is not asked yet" in phone.write("Shorter")["text"]
    assert asked(phone)[0].actions[0].status is ActionStatus.PENDING


@pytest.mark.parametrize("way", ["reply", "button", "next message"])
def test_a_question_is_answered(talking, model, way):
    model.script(
        supervisor=[scripts.TO_EMAIL, "Noted."],
        email=[call("ask_user", question="Which Bob?"), "There is no such Bob."],
    )
    question = talking.write("Write to Bob")
    assert labels(question) == ["Answer", "Decline"]
    if way == "button":
        talking.press(question, "Answer")
    talking.write("The tall one", **{} if way == "next message" else {"reply_to": talking.last})
    assert "The tall one" in model.last("email")
    assert (
        "answered by you\nAnswered.\nAnswer: The tall" in talking.person.current(question)["text"]
    )
    assert "│ Noted." in talking.last["text"]


def test_what_is_not_typed_gets_a_clear_word_and_asks_nothing(phone):
    person = phone.person
    sent = person.write("/nonsense")
    for act, word in [
        (lambda: None, "no such command"),
        (lambda: person.send({"photo": [{"file_id": "1"}], "caption": MAIL}), "Only typed text"),
        (lambda: person.send({"voice": {"a form": "of the future"}}), "Only typed text"),
        (lambda: person.edit(sent, MAIL), "An edit changes nothing"),
        (lambda: person.write(MAIL, forward_origin={"type": "user"}), "not your own words"),
    ]:
        act()
        phone.sync()
        assert word in phone.last["text"]
    assert asked(phone) == []


def test_a_reply_to_a_finished_card_can_take_it_back(phone):
    card = phone.card(phone.rig.proposal(EVENT))
    phone.press(card, "Approve")
    phone.work()
    phone.write("undo that", reply_to=card)
    [reverse] = phone.cards()
    assert "takes back an earlier action" in reverse["text"]
    phone.press(reverse, "Approve")
    phone.work()
    assert not phone.rig.events()
    assert "Done. Taken back." in phone.person.current(card)["text"]


def test_a_reply_to_an_earlier_card_is_not_taken_for_the_latest(phone):
    cards = []
    for text in (EVENT, "Schedule a lunch tomorrow at 12pm"):
        cards.append(phone.write(text))
        phone.press(cards[-1], "Approve")
        phone.work()
    told = phone.write("undo that", reply_to=cards[0])
    assert phone.cards() == []
    assert "Nothing was asked" in told["text"]


def test_a_reply_to_an_unknown_copy_of_a_card_rejects_no_other(phone, telegram):
    first = phone.write(MAIL)
    telegram.lose_reply("sendMessage")
    phone.rig.proposal(EVENT)
    phone.sync()
    stray = phone.last
    phone.rig.clock.pass_(seconds=1)
    phone.press(first, "Ask for changes")
    told = phone.write("An hour later", reply_to=stray)
    assert [each.actions[0].status for each in asked(phone)] == [ActionStatus.PENDING] * 2
    assert "Nothing was asked" in told["text"]


def test_the_owners_words_do_not_reach_a_delegates_agents(phone):
    managing.add(phone.rig.service, managing.NewDelegate("Pat", ["mail"]), OWNER)
    submit(phone.rig.service, MAIL, Actor("Pat", "page"))
    phone.work()
    [card] = phone.cards()
    assert "asked by the delegate Pat" in card["text"]
    assert "No agent would read" in phone.press(card, "Ask for changes")
    phone.press(card, "Reject")
    assert "someone else's conversation" in phone.write("Try again", reply_to=card)["text"]


def test_the_list_holds_what_waits_and_what_can_be_undone(phone):
    assert phone.write("/waiting")["text"] == "No card needs you."
    later = phone.rig.record(phone.rig.proposal(MAIL), "approve", send_at="tomorrow at 9:00")
    phone.rig.proposal(EVENT)
    phone.sync()
    listing = phone.write("/waiting")
    assert listing["text"].startswith("1 card needs you.\n1. Event “")
    phone.press(listing, "2")
    phone.press(phone.last, "Undo")
    assert phone.rig.action(later).status is ActionStatus.PENDING
