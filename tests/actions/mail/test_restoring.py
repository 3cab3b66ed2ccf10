"""Taking back a filing, a marking and a snooze."""

from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from unittest.mock import patch

import pytest

from assistant.accounts.connecting import Declined
from assistant.accounts.mail import Flag
from assistant.actions.mail.clearing import selection
from assistant.features.snooze.returning import bring_back_due
from assistant.ledger.journal import Journal
from assistant.service.decisions.decide import Decision, decide
from assistant.service.reading import queries
from tests.support.clutter import NEWSLETTERS, Clutter, dovecot, local, remote  # noqa: F401
from tests.support.dovecot_server import DovecotServer
from tests.support.graph import graph_server  # noqa: F401
from tests.support.graph.signing_in import microsoft  # noqa: F401
from tests.support.graph_mailbox import GraphAccount
from tests.support.hosted import both, host, private, radicale, work  # noqa: F401
from tests.support.imap_front import ImapFront
from tests.support.mailboxes import ImapAccount, letter
from tests.support.marked_world import actor, for_delegate
from tests.support.outlook import outlook  # noqa: F401
from tests.support.reversals import reverse, take_back, why_not
from tests.support.rig import TOKEN, Killed, codes, refused
from tests.support.rules_and_tokens import add_rule
from tests.support.showcase import app_of
from tests.support.triage import imap_url
from tests.support.two_accounts import subjects, two  # noqa: F401
from tests.support.visitor import Visitor, parsed, words


class AtExchange(Clutter):
    def put(self, subject, *args, **options):
        super().put(subject, *args, **options)
        return self.account.id(subject)


@pytest.fixture
def exchange(outlook, tmp_path):
    with closing(GraphAccount(outlook.user, tmp_path / "other")) as account:
        yield AtExchange(outlook.rig(), account)


@pytest.fixture(params=["local", "exchange", pytest.param("remote", marks=pytest.mark.slow)])
def anywhere(request):
    return request.getfixturevalue(request.param)


def all_mail_keeps_everything(connection, command):
    """At Gmail, a move out of All Mail only adds a label."""
    if command.startswith((b"SELECT", b"EXAMINE")):
        connection.in_all_mail = b"All" in command
    is_moved_out = command.startswith(b"UID MOVE") and connection.in_all_mail
    return command.replace(b"MOVE", b"COPY", 1) if is_moved_out else command


@pytest.fixture
def labelled(open_rig):
    with ExitStack() as stack:
        server = stack.enter_context(closing(DovecotServer(folders={"All": "\\All"})))
        account = stack.enter_context(closing(ImapAccount(server)))
        front = stack.enter_context(closing(ImapFront(server.port, all_mail_keeps_everything)))
        rig = open_rig(imap_url=imap_url(account.login, front.port))
        stack.callback(rig.service.accounts.mailbox.close)
        yield Clutter(rig, account, front)


def killed_after(clutter, method, action):
    """Its worker dies just after the first such write, and another takes it up."""
    real = getattr(type(clutter.mailbox), method)

    def die(*args):
        real(*args)
        raise Killed

    clutter.rig.record(action, "approve")
    with patch.object(type(clutter.mailbox), method, die), suppress(Killed):
        clutter.rig.work()
    assert clutter.rig.action(action).journal.started
    clutter.rig.clock.pass_(minutes=10)
    clutter.rig.work()
    return clutter.rig.action(action)


def as_an_earlier_release_stored(rig, action):
    plain = {name: replace(it, for_reverse=None) for name, it in action.journal.items()}
    with rig.service.write() as tx:
        return tx.actions.set_journal(action, Journal(plain))


def test_each_mail_goes_from_the_trash_back_to_its_own_folder(anywhere):
    ids = [anywhere.put("a"), anywhere.put("b", "Bills", "S"), anywhere.put("c", "Trips")]
    filing = anywhere.do(message_ids=ids, folder="trash")
    card = reverse(anywhere.rig, filing)
    assert card.effect.headline == "Move 3 messages back to 3 folders"
    assert anywhere.facts(card)["Back to Bills"].startswith("“b” from Ann Lee")
    assert anywhere.subjects() == []
    assert anywhere.rig.decide(card, "approve").status == "done"
    found = [anywhere.account.contents(each) for each in ("INBOX", "Bills", "Trips")]
    assert found == [[("a", "")], [("b", "S")], [("c", "")]]
    assert why_not(anywhere.rig, filing) == "This has been taken back already."


def test_only_the_marks_that_were_really_changed_go_back(anywhere):
    before = [("both", "FS"), ("flagged", "F"), ("neither", ""), ("read", "S")]
    ids = [anywhere.put(subject, flags=flags) for subject, flags in before]
    card = anywhere.card("mark_email", message_ids=ids, read=True, flagged=True)
    card = take_back(anywhere.rig, anywhere.rig.decide(card, "approve"))
    assert card.effect.headline == (
        "Mark 2 messages as unread again, and mark 2 messages as not flagged again"
    )
    assert anywhere.account.contents() == before


def test_a_snooze_is_called_off_and_the_mail_keeps_its_marks(anywhere):
    rig, mail = anywhere.rig, anywhere.put("a", "Bills", "S")
    take_back(
        rig, anywhere.do("mark_email", message_ids=[mail], snooze_until="Monday", flagged=True)
    )
    assert (anywhere.account.contents("Bills"), rig.rows("snoozes")) == ([("a", "S")], 0)


def test_what_has_changed_since_is_left_alone_and_the_card_and_the_receipt_say_so(local):
    ids = local.newsletters(9)
    card = local.card(search=NEWSLETTERS, folder="archive")
    local.mailbox.move(ids[:1], "archive")  # so the filing did not move this one
    filing = local.rig.decide(card, "approve")
    local.mailbox.move(ids[1:2], "junk")
    local.erase(ids[2])
    card = reverse(local.rig, filing)
    assert card.effect.headline == "Move 6 messages back to Inbox"
    [warning] = card.effect.warnings
    assert warning.message == "This leaves alone 2 messages moved, marked or deleted since."
    local.mailbox.move(ids[3:4], "trash")
    receipt = local.rig.decide(card, "approve").receipt.summary
    assert receipt == "Moved to Inbox: 5. Passed over, as moved or deleted meanwhile: 1."
    left = [local.subjects(each) for each in ("Archive", "Junk", "Trash")]
    assert left == [["news 0"], ["news 1"], ["news 3"]]


@pytest.mark.parametrize(
    ("moved", "reversal"), [("never", "done"), ("before", "partly"), ("after", "partly")]
)
def test_a_filing_is_only_partly_taken_back_if_a_mail_is_left_alone(local, moved, reversal):
    ids = local.newsletters(2)
    filing = local.do("file_email", message_ids=ids, folder="archive")
    if moved == "before":
        local.mailbox.move(ids[:1], "junk")
    card = reverse(local.rig, filing)
    if moved == "after":
        local.mailbox.move(ids[:1], "junk")
    assert local.rig.decide(card, "approve").status == "done"
    assert local.rig.action(filing).reversal == reversal


def test_nothing_is_claimed_if_all_has_changed(local):
    mail = local.put()
    filing = local.do(message_ids=[mail], folder="archive")
    card = reverse(local.rig, filing)
    local.mailbox.move([mail], "junk")
    assert local.rig.decide(card, "approve").status == "failed"
    assert not local.rig.action(filing).taken_back
    assert "moved, marked or deleted since" in why_not(local.rig, filing)


@pytest.mark.slow
def test_where_folders_are_labels_each_mail_has_its_earlier_ones_again(labelled):
    before = {"INBOX": ["a", "b"], "Work": ["b"], "All": ["a", "b", "c"]}
    for folder, subjects_ in before.items():
        for each in subjects_:
            labelled.account.put(letter(each, message_id=f"<{each}@x>"), folder)
    ids = [labelled.account.id(each) for each in "abc"]
    take_back(labelled.rig, labelled.do(message_ids=ids, folder="Work"))
    assert {folder: sorted({*labelled.subjects(folder)}) for folder in before} == before


def test_a_copy_that_the_folder_had_before_is_not_taken_from_it(local):
    for folder in ("INBOX", "Bills"):
        local.account.put(letter("both", message_id="<1@x>"), folder)
    ids = [local.account.id("both"), local.put("one")]
    card = take_back(local.rig, local.do(message_ids=ids, folder="Bills"))
    assert "1 message that the folder had a copy of" in card.effect.warnings[0].message
    assert (local.subjects(), set(local.subjects("Bills"))) == (["one"], {"both"})


def test_a_snooze_that_is_set_anew_after_the_card_is_not_said_to_be_taken_back(local):
    mail = local.put()
    first = local.do("mark_email", message_ids=[mail], snooze_until="Monday")
    card = reverse(local.rig, first)
    local.do("mark_email", message_ids=[mail], snooze_until="Friday")
    assert local.rig.decide(card, "approve").status == "failed"
    assert (local.rig.action(first).taken_back, local.rig.rows("snoozes")) == (False, 1)


def test_a_folder_that_has_gone_is_not_made_again(local):
    ids = [local.put("a"), local.put("b", "Bills")]
    filing = local.do(message_ids=ids, folder="archive")
    (local.rig.home / "mail/.Bills").rename(local.rig.home / "mail/.Paid")
    card = take_back(local.rig, filing)
    assert "1 message from a folder that is no longer there" in card.effect.warnings[0].message
    assert (local.subjects(), local.subjects("Archive")) == (["a"], ["b"])


def test_a_partly_done_filing_and_a_partly_done_reverse(local):
    ids, real = local.newsletters(8), type(local.mailbox).move

    def refusing(mail):
        def move(mailbox, some, *rest):
            if mail in some:
                raise Declined("Over quota.")
            real(mailbox, some, *rest)

        return patch.object(type(local.mailbox), "move", move)

    with patch.object(selection, "BATCH", 1), refusing(ids[0]):
        filing = local.do(search=NEWSLETTERS, folder="archive")
    with refusing(ids[1]):
        card = local.rig.decide(reverse(local.rig, filing), "approve")
    assert (filing.status, card.status) == ("partial", "partial")
    assert card.effect.headline == "Move 7 messages back to Inbox"
    assert local.subjects("Archive") == ["news 1"]
    owner = Visitor(app_of(local.rig))
    owner.post("/sign-in", token=TOKEN)
    owner.form(owner.get(f"/actions/{card.id}"), "Propose the rest").send()
    rest = queries.action(local.rig.service, local.rig.action(card).followed_by)
    assert "Edit" not in words(parsed(owner.get(f"/actions/{rest.id}")).get_element_by_id(rest.id))
    assert local.rig.decide(rest, "approve").receipt.summary == "Moved to Inbox: 1."
    assert len(local.subjects()) == 8


def test_a_crash_does_not_lose_which_mail_was_read_before(local):
    ids = [local.put("new"), local.put("old", flags="S")]
    marking = killed_after(local, "mark", local.card("mark_email", message_ids=ids, read=True))
    take_back(local.rig, marking)
    assert local.account.contents() == [("new", ""), ("old", "S")]


def test_a_crash_after_the_move_still_calls_off_the_return(local):
    snooze = local.do("mark_email", message_ids=[local.put()], snooze_until="Monday")
    assert killed_after(local, "move", reverse(local.rig, snooze)).status == "done"
    assert (local.subjects(), local.rig.rows("snoozes")) == (["Hi"], 0)


def test_a_later_snooze_and_one_that_has_ended_are_left_alone(local):
    rig, ids = local.rig, [local.put("a"), local.put("b")]
    first = local.do("mark_email", message_ids=ids, snooze_until="Monday")
    second = local.do("mark_email", message_ids=ids[1:], snooze_until="Friday")
    assert "snoozed already" in why_not(rig, second)
    assert codes(take_back(rig, first)) == ["snoozed_again"]
    assert (local.subjects(), rig.rows("snoozes")) == (["a"], 1)

    third = local.do("mark_email", message_ids=ids[:1], snooze_until="Friday")
    rig.clock.pass_(days=3)
    bring_back_due(rig.service)
    assert "moved, marked or deleted since" in why_not(rig, third)


def test_of_an_earlier_release_a_filing_goes_back_and_a_marking_is_refused(local):
    rig, mail = local.rig, local.put()
    marking = as_an_earlier_release_stored(
        rig, local.do("mark_email", message_ids=[mail], read=True)
    )
    assert "did not note how this mail was marked" in why_not(rig, marking)
    take_back(rig, as_an_earlier_release_stored(rig, local.do(message_ids=[mail], folder="trash")))
    assert local.mailbox.read(mail).summary.flags == {Flag.SEEN}
    assert local.subjects() == ["Hi"]


def test_a_block_on_filing_holds_for_putting_mail_back(local):
    filing = local.do(message_ids=[local.put()], folder="archive")
    add_rule(local.rig, "block", tools=["file_email"])
    with refused("irreversible") as caught:
        reverse(local.rig, filing)
    assert "Blocked by the standing rule" in str(caught.value)


@pytest.mark.slow
def test_1200_mails_go_back_on_one_card(local):
    local.account.put_many({"INBOX": [letter(str(n)) for n in range(1200)]})
    filing = local.do(search={"folder": "inbox"}, folder="trash")
    card = take_back(local.rig, filing)
    assert local.facts(card) == {
        "Back to Inbox": "1,200 messages",
        "From": "Ann Lee (1,200)",
        "Now in": "Trash",
    }
    assert card.receipt.summary == "Moved to Inbox: 1,200."


@pytest.mark.slow
def test_mail_of_two_accounts_goes_back_within_each(two):
    ids = [two.put(two.private, "Home"), two.put(two.work, "Office", "Bills")]
    filing = two.finish(two.propose("file_email", message_ids=ids, folder="trash"))
    assert take_back(two.rig, filing).effect.accounts.keys() == {"main", "work"}
    assert (subjects(two.private), subjects(two.work, "Bills")) == (["Home"], ["Office"])


def test_a_delegate_for_mail_can_put_it_back(local):
    filing = local.do(message_ids=[local.put()], folder="trash")
    pat = actor(for_delegate(local.rig, "mail").delegate)
    card = reverse(local.rig, filing, pat)
    decide(local.rig.service, card.id, Decision("approve", card.revision), pat)
    local.rig.work()
    assert local.subjects() == ["Hi"]
