"""The agent's calls and the cards on IMAP: what they cost, and that an old index misleads none."""

from contextlib import closing

import pytest
from imapclient import DELETED

from assistant.accounts.mail import Query
from benchmarks.mail import with_folders
from tests.support.clutter import dovecot, remote  # noqa: F401
from tests.support.imap_front import ImapFront
from tests.support.model_server import call
from tests.support.triage import imap_url

pytestmark = pytest.mark.slow


def test_with_300_folders_a_whole_request_reads_in_15_commands_and_files_in_100(
    dovecot, open_rig, model
):
    def restarted():
        url = imap_url(account.login, front.port)
        return open_rig(model="scripted", openai_base_url=model.url, imap_url=url)

    def ask(tool, **args):
        task = call("manage_email", request="See to it")
        model.script(supervisor=[task, "Done."], email=[call(tool, **args), "Done."])
        return restarted().ask("See to it")

    def filing(folder):
        with front.counting() as commands:
            [card] = ask("file_email", message_ids=newsletters, folder=folder).actions
            assert restarted().decide(card, "approve").status == "done"
        return commands

    with (
        closing(ImapFront(dovecot.port)) as front,
        closing(with_folders(dovecot, front, 300)) as account,
    ):
        mailbox = restarted().service.accounts.mailbox
        mailbox.patience = 600
        third = mailbox.search(Query(), 0, 1).items[0].id
        newsletters = [each.id for each in mailbox.search(Query(bulk=True), 0, 50).items]
        for tool in ("read_email", "read_thread"):
            with front.counting() as commands:
                ask(tool, message_id=third)
            assert "thread has 3 " in model.last("email")
            assert len(commands) <= 15, (tool, commands)

        assert len(filing("archive")) <= 100
        assert len(account.contents("Archive")) == 50
        front.hide.add("LIST-STATUS")
        commands = filing("trash")
        assert "STATUS" in commands
        assert len(commands) <= 100
        assert len(account.contents("Trash")) == 50


@pytest.mark.parametrize("damage", [None, b"", b"not a database" * 100], ids=["old", "lost", "bad"])
def test_a_card_files_only_its_own_mail_whatever_happened_since_it_was_made(remote, damage):
    ids = [remote.put(subject, "Work") for subject in ("Erased", "Moved", "Meant")]
    card, other = remote.card(message_ids=ids, folder="archive"), remote.account.other

    other.select_folder("Work")
    other.add_flags([1], [DELETED])
    other.uid_expunge([1])
    other.move([2], "INBOX")
    other.move([3], "Trash")
    other.unselect_folder()
    other.delete_folder("Work")
    for number in range(3):  # under the UIDs that the card's mails had
        remote.put(f"Bystander {number}", "Work")
    other.select_folder("Trash")
    other.move([1], "Work")
    if damage is not None:
        remote.mailbox.index.write_bytes(damage)

    receipt = remote.rig.decide(card, "approve").receipt
    assert receipt.summary.count("Passed over") == 2
    assert (remote.subjects("Archive"), remote.subjects()) == (["Meant"], ["Moved"])
    assert remote.subjects("Work") == [f"Bystander {number}" for number in range(3)]
