"""Filing what a search finds, on one card."""

import json
import shutil
from itertools import count
from unittest.mock import patch

import pytest

from assistant.accounts.connecting import Declined
from assistant.actions.mail.clearing import selection
from assistant.actions.mail.file_email import FileEmail
from assistant.actions.mail.filters import Filters
from assistant.service.decisions import setbacks
from tests.support import scripts
from tests.support.clutter import NEWSLETTERS, Clutter, clutter, local, remote  # noqa: F401
from tests.support.faults import World
from tests.support.mailboxes import MaildirAccount
from tests.support.model_server import call
from tests.support.rig import OWNER, TOKEN, at_fault, codes, refused
from tests.support.rules_and_tokens import add_rule, client_for
from tests.support.showcase import app_of

ARCHIVE = {"search": NEWSLETTERS, "folder": "archive"}

FILLED_IN = Filters().model_dump() | {"limit": 0, "page": 1}


@pytest.fixture
def small_batches():
    with patch.object(selection, "BATCH", 2):
        yield


def test_all_60_newsletters_go_on_one_card_by_their_headers(clutter):
    clutter.newsletters(20, "shop")
    clutter.newsletters(40, "daily")
    clutter.put("How do I unsubscribe?", text="Please unsubscribe me.")
    action = clutter.card(**ARCHIVE)
    senders = clutter.kind(action).options()["left_out"]
    assert [(each.label, each.note, len(each.details)) for each in senders] == [
        ("Daily <daily@example.com>", "40 messages", 3),
        ("Shop <shop@example.com>", "20 messages", 3),
    ]
    assert action.effect.headline == "Move 60 messages to Archive"
    assert clutter.rig.decide(action, "approve").receipt.summary == "Moved to Archive: 60."
    assert (clutter.subjects(), len(clutter.subjects("Archive"))) == (["How do I unsubscribe?"], 60)


def test_the_model_neither_types_nor_hears_an_id_and_is_told_who_was_unticked(scripted, model):
    local = Clutter(scripted, MaildirAccount(scripted.home))
    local.newsletters(6)
    local.newsletters(2, "club")
    model.script(supervisor=[scripts.TO_EMAIL], email=[call("file_email", **ARCHIVE)])
    action = scripted.proposal("Archive all newsletters")
    model.script(supervisor=["Done.", "Yes."], email=["Done."])
    scripted.decide(action, "edit", args={"left_out": ["club@example.com"]})
    assert "club@example.com" in model.last("email")
    scripted.ask("Is that all?", action.thread_id)
    assert "Moved to Archive: 6." in json.dumps(model.received["supervisor"][-1])
    assert "msg_" not in json.dumps(model.received)


def test_the_model_is_not_offered_the_filters_again_or_the_ticks():
    offered = FileEmail.model_json_schema()["properties"]
    assert "left_out" not in offered
    assert "sender" not in json.dumps(offered)


def test_a_sender_can_be_unticked_and_ticked_again_and_later_mail_is_never_swept_in(local):
    local.newsletters(4)
    local.newsletters(3, "club")
    action = local.card(**ARCHIVE)
    local.put("late", sender="news@example.com", list_id="<news.example.com>")
    action = local.rig.record(action, "save", args={"left_out": ["news@example.com"]})
    assert action.effect.headline == "Move 3 messages to Archive"
    with at_fault("left_out"):
        local.rig.record(action, "save", args={"left_out": "news@example.com, club@example.com"})
    with at_fault("left_out"):
        local.rig.record(action, "save", args={"left_out": ["clb@example.com"]})
    action = local.rig.decide(action, "edit", args={"left_out": ["club@example.com"]})
    assert action.receipt.summary == "Moved to Archive: 4."
    assert local.subjects() == ["club 0", "club 1", "club 2", "late"]


def test_another_folder_keeps_the_list_and_another_search_needs_a_new_look(local):
    local.newsletters(6)
    action = local.card(**ARCHIVE)
    local.newsletters(1, "late")
    whole = action.effect.args | local.kind(action).resolved() | {"folder": "trash"}
    action = local.rig.record(action, "save", args=whole)
    assert action.effect.headline == "Move 6 messages to Trash"
    action = local.rig.decide(action, "edit", args={"search": {"sender": "example.com"}})
    assert (action.status, action.effect.headline) == ("pending", "Move 7 messages to Trash")


def test_an_api_client_sees_the_fixed_list_and_may_send_it_back_with_an_untick(local):
    news, club = local.newsletters(60), local.newsletters(1, "club")
    api, path = client_for(app_of(local.rig), TOKEN), f"/api/v1/actions/{local.card(**ARCHIVE).id}"
    args = api.get(path).json["args"]
    assert sorted(args["message_ids"]) == sorted(news + club)
    edit = {"type": "save", "revision": 1, "args": args | {"left_out": ["news@example.com"]}}
    saved = api.post(f"{path}/decision", json=edit).json
    details = {each["label"]: each["text"] for each in saved["card"]["details"]}
    assert saved["args"]["message_ids"] == club
    assert "club@example.com" in details["Included"]
    assert "news@example.com" in details["Left out"]


def test_an_edit_that_keeps_some_of_the_ids_needs_no_new_look_however_many_they_are(local):
    news = local.newsletters(55)
    local.newsletters(1, "club")
    action = local.rig.record(local.card(**ARCHIVE), "save", args={"left_out": "Club@example.com"})
    action = local.rig.decide(action, "edit", args=action.effect.args | {"message_ids": news[1:]})
    assert action.receipt.summary == "Moved to Archive: 54."
    assert local.subjects() == ["club 0", "news 0"]


def test_an_edit_that_names_other_mail_needs_a_new_look(local):
    first, second, other = local.newsletters(3)
    action = local.card(message_ids=[first, second], folder="trash")
    action = local.rig.decide(action, "edit", args={"message_ids": [first, other]})
    assert action.status == "pending"
    action = local.rig.decide(action, "edit", args={"message_ids": [other]})
    assert (action.effect.args["message_ids"], local.subjects("Trash")) == ([other], ["news 2"])


def test_mail_that_has_moved_or_gone_is_passed_over_and_counted(local, small_batches):
    ids = local.newsletters(7)
    action = local.card(**ARCHIVE)
    local.erase(ids[0])
    local.mailbox.move(ids[1:2], "junk")
    local.mailbox.move(ids[2:3], "archive")
    action = local.rig.decide(action, "approve")
    assert (action.status, action.revision, local.subjects("Junk")) == ("done", 1, ["news 1"])
    assert sorted(action.receipt.summary.removesuffix(".").split(". ")) == [
        "Already in Archive: 1",
        "Moved to Archive: 4",
        "Passed over, as moved or deleted meanwhile: 2",
    ]


def test_a_card_comes_back_if_the_one_mail_that_it_names_has_moved(local):
    action = local.card(message_ids=[mail := local.put()], folder="trash")
    local.mailbox.move([mail], "archive")
    action = local.rig.decide(action, "approve")
    assert (action.status, list(local.facts(action))) == ("pending", ["In Archive"])


def test_a_search_whose_mail_has_all_been_moved_is_not_called_done_or_made_again(local):
    ids = local.newsletters(6)
    action = local.card(**ARCHIVE)
    local.mailbox.move(ids, "trash")
    local.newsletters(1, "late")
    assert (local.rig.decide(action, "approve").status, local.subjects()) == ("failed", ["late 0"])


def test_what_does_not_fit_on_the_card_is_counted_and_comes_next_time(local):
    local.newsletters(9)
    with patch("assistant.actions.mail.clearing.search.MOST", 6):
        action = local.card(**ARCHIVE)
        assert "3 more" in local.facts(action)["Left over"]
        assert "3 more" in local.rig.decide(action, "approve").receipt.summary
        local.do(**ARCHIVE)
    assert local.subjects() == []


def test_a_card_names_what_its_search_could_not_read(local):
    local.newsletters(1)
    (local.rig.home / "mail/new/broken").write_bytes(b"")
    assert "broken" in local.facts(local.card(**ARCHIVE))["Not searched"]


def test_a_search_that_finds_nothing_says_what_was_searched(local):
    local.newsletters(1, folder="Reading")
    with at_fault("search") as caught:
        local.card(
            search={"bulk": True, "query": "from:news", "since": "2024-01-02"}, folder="trash"
        )
    told = "from “news”, since Tuesday 2 January 2024, newsletters and lists, in inbox"
    assert told in str(caught.value)


@pytest.mark.parametrize(
    "search",
    [
        None,
        {},
        "",
        {"query": " ", "unread": False},
        {"limit": 5},
        FILLED_IN,
        {"page": 2},
        {"folder": "Nope"},
        7,
    ],
)
def test_a_search_without_a_filter_that_can_be_used_is_refused(local, search):
    local.put()
    with at_fault("search"):
        local.card(search=search, folder="trash")


@pytest.mark.parametrize(
    ("search", "left"),
    [
        ({"bulk": True, "flagged": False}, ["Asks", "flagged 0"]),
        ({"folder": "inbox", "unread": "false", "query": ""}, ["Asks", "flagged 0", "unread 0"]),
        ({"folder": "inbox", "needs_reply": False, "sender": None}, ["Asks"]),
        (FILLED_IN | NEWSLETTERS, ["Asks"]),
    ],
)
def test_false_means_not_unless_a_model_has_filled_in_every_filter(local, search, left):
    local.put("Asks", date="5 Jan 2027 10:00:00 +0000")
    for name, flags in {"read": "S", "flagged": "F", "unread": ""}.items():
        local.newsletters(1, name, flags=flags)
    local.do(search=search, folder="trash")
    assert local.subjects() == left


def test_ids_may_come_with_a_blank_search_but_with_no_other(local):
    named = {"message_ids": local.newsletters(1), "folder": "trash"}
    for blank in (FILLED_IN, {"bulk": False}, "null"):
        assert local.card(**named, search=blank).effect.args["search"] is None
    with at_fault("search"):
        local.card(**named, search=NEWSLETTERS)


@pytest.mark.parametrize(
    ("search", "folder", "taken"),
    [
        (NEWSLETTERS, "archive", ["Inbox"]),
        ('{"bulk": true}', "trash", ["Inbox"]),
        (NEWSLETTERS, "inbox", ["Reading"]),
        ({"query": "is:bulk in:Reading"}, "archive", ["Reading"]),
        (NEWSLETTERS | {"folder": "all"}, "archive", ["Inbox", "Reading"]),
        (NEWSLETTERS | {"folder": "sent"}, "archive", ["Sent"]),
    ],
)
def test_sent_drafts_and_filed_mail_stay_unless_they_are_asked_for(local, search, folder, taken):
    for each in ("INBOX", "Sent", "Drafts", "Reading", "Trash"):
        local.newsletters(1, folder=each)
    assert sorted(local.kind(local.card(search=search, folder=folder)).sources().values()) == taken


def test_a_kill_in_the_middle_still_counts_every_mail_once(local, small_batches):
    local.newsletters(7)
    world, action = World(local.rig), local.rig.record(local.card(**ARCHIVE), "approve")
    world.work(action, "none", "crash written")
    action = world.work(action)
    assert (action.receipt.summary, len(action.journal)) == ("Moved to Archive: 7.", 4)
    assert [*world.done_by(action).values()] == [1] * 7


def test_the_remainder_is_the_ticked_mail_that_was_not_moved(local, small_batches):
    local.newsletters(7)
    local.newsletters(1, "club")
    world, action = World(local.rig), local.card(**ARCHIVE)
    action = local.rig.record(action, "edit", args={"left_out": ["club@example.com"]})
    action = world.work(action, "none", "refused", "refused")
    assert action.status == "partial"
    assert action.receipt.summary.startswith("Moved to Archive: 3. Not moved: 4.")
    local.newsletters(1, "late")
    rest = setbacks.propose_again(local.rig.service, action.id, action.revision, {}, OWNER)
    assert local.rig.decide(rest, "approve").receipt.summary == "Moved to Archive: 4."
    assert local.subjects() == ["club 0", "late 0"]


def test_a_server_that_moves_nothing_and_says_nothing_gets_no_done(local):
    local.newsletters(6)
    with patch.object(type(local.mailbox), "move", lambda *_: None):
        action = local.do(**ARCHIVE)
    assert (action.status, action.receipt.summary[:13]) == ("failed", "Not moved: 6.")


@pytest.mark.slow
def test_filing_50_with_300_folders_takes_under_100_commands_card_included(remote):
    for number in range(300):
        remote.account.other.create_folder(f"Project {number}")
    ids = remote.newsletters(50)
    remote.mailbox.locate(ids)  # as the search that gave the model these ids would have
    with remote.front.counting() as commands:
        assert remote.do(message_ids=ids, folder="archive").status == "done"
    assert (len(remote.subjects("Archive")), len(commands) <= 100) == (50, True), commands


@pytest.mark.slow
def test_filing_gets_through_a_real_line_that_drops_at_every_fourth_move(remote, small_batches):
    moves = count(1)

    def dropping(connection, command):
        if command.startswith(b"UID MOVE") and next(moves) % 4 == 0:
            connection.hang_up()
        return command

    remote.newsletters(50)
    remote.front.quirks.append(dropping)
    action = remote.do(**ARCHIVE)
    while action.status == "approved":
        remote.rig.clock.pass_(seconds=2)
        remote.rig.work()
        action = remote.rig.action(action)
    assert (action.receipt.summary, remote.subjects()) == ("Moved to Archive: 50.", [])
    assert next(moves) > 25


def test_a_new_folder_is_made_only_once_approved_and_two_cards_can_share_it(clutter):
    first, second = (
        clutter.card(message_ids=[clutter.put(subject)], folder="Trips/Köln", new_folder=True)
        for subject in ("Hotel", "Train")
    )
    assert first.effect.headline.endswith("to a new folder, Trips/Köln")
    assert "Trips/Köln" not in [each.name for each in clutter.mailbox.folders()]
    assert [clutter.rig.decide(it, "approve").status for it in (first, second)] == ["done"] * 2
    assert clutter.subjects("Trips.Köln") == ["Hotel", "Train"]


def test_a_typo_makes_no_folder_and_is_warned_of_if_it_is_called_new(local):
    ids = [local.put(), local.put(folder="Receipts")][:1]
    with at_fault("folder"):
        local.card(message_ids=ids, folder="Reciepts")
    with at_fault("folder"):
        local.card(message_ids=ids, folder="../up", new_folder=True)
    assert codes(local.card(message_ids=ids, folder="Reciepts", new_folder=True)) == [
        "similar_folder"
    ]
    known = local.card(message_ids=ids, folder="receipts", new_folder=True)
    assert (codes(known), known.effect.headline[-12:]) == ([], " to Receipts")


def test_an_empty_folder_can_be_made_once(local):
    assert local.do(folder="Taxes", new_folder=True).receipt.summary == "Made the folder Taxes."
    assert local.subjects("Taxes") == []
    with at_fault("folder"):
        local.card(folder="taxes", new_folder=True)


def test_nothing_is_moved_if_its_folder_cannot_be_made(local):
    with patch.object(type(local.mailbox), "make_folder", side_effect=Declined("Over quota.")):
        action = local.do(message_ids=[local.put()], folder="Taxes", new_folder=True)
    assert (action.status, local.subjects()) == ("failed", ["Hi"])


def test_an_id_that_leads_nowhere_makes_no_card(local):
    with refused("not_found"):
        local.card(message_ids=[local.put(), "msg_240106000000000000"], folder="trash")


@pytest.mark.parametrize(
    ("mails", "strangers", "status"), [(50, 0, "done"), (6, 1, "pending"), (51, 0, "pending")]
)
def test_a_rule_judges_every_sender_and_approves_up_to_50(
    scripted, model, mails, strangers, status
):
    add_rule(scripted, "filing", folder="archive", addresses="news@example.com")
    local = Clutter(scripted, MaildirAccount(scripted.home))
    local.newsletters(mails)
    local.newsletters(strangers, "other", day=1)
    end = ["Finished."] * (status == "done")
    model.script(supervisor=[scripts.TO_EMAIL, *end], email=[call("file_email", **ARCHIVE), *end])
    assert scripted.proposal("Archive all newsletters").status == status


def test_no_rule_approves_making_a_folder_again_that_the_person_has_deleted(scripted, model):
    local = Clutter(scripted, MaildirAccount(scripted.home))
    local.mailbox.make_folder("Reading")
    add_rule(scripted, "filing", folder="Reading")
    shutil.rmtree(scripted.home / "mail/.Reading")
    step = call("file_email", message_ids=[local.put()], folder="Reading", new_folder=True)
    model.script(supervisor=[scripts.TO_EMAIL], email=[step])
    assert scripted.proposal("File it").status == "pending"
