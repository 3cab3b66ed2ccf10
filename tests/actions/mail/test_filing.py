import shutil

import pytest

from assistant.accounts.connecting import Declined, Unreachable
from assistant.service.decisions import decide, setbacks
from tests.support.rig import OWNER, refused


@pytest.mark.parametrize("folder", ["archive", "trash"])
def test_mail_moves_only_once_approved_and_keeps_its_id(desk, folder):
    ids = [desk.deliver(Subject=subject) for subject in ("One", "Two", "Three")]
    action = desk.propose("file_email", message_ids=ids[:2], folder=folder)
    assert [desk.folder_of(each) for each in ids] == ["inbox"] * 3
    action = desk.finish(action)
    assert [desk.folder_of(each) for each in ids] == [folder, folder, "inbox"]
    assert (action.status, "“Two” from Bob Ray" in action.receipt.summary) == ("done", True)


def test_a_folder_that_is_not_there_goes_back_to_the_model(desk):
    told = desk.result("file_email", message_ids=[desk.deliver()], folder="Recipes")
    assert told.startswith("Nothing was done.")
    assert "Recipes" in told


def test_filing_that_was_cut_off_goes_on_and_cannot_be_taken_back(local_desk, clock, monkeypatch):
    rig, ids = local_desk.rig, [local_desk.deliver(Subject=s) for s in ("One", "Two")]
    mailbox, asked = type(rig.service.accounts.mailbox), []
    real = mailbox.move

    def move(self, message_ids, *folders):
        asked.append(list(message_ids))
        real(self, message_ids[:1], *folders)
        if message_ids[1:]:
            raise Unreachable("The line dropped.")

    monkeypatch.setattr(mailbox, "move", move)
    action = rig.decide(
        local_desk.propose("file_email", message_ids=ids, folder="trash"), "approve"
    )
    assert (action.status, action.message) == ("approved", "The line dropped.")
    with refused("begun"):
        decide.undo(rig.service, action.id, action.revision, OWNER)

    local_desk.model.script(supervisor=["Done."], email=["Done."])
    clock.pass_(seconds=2)
    rig.work()
    assert (rig.action(action).status, asked) == ("done", [ids, ids[1:]])
    assert rig.action(action).receipt.summary.count("Moved to Trash") == 2


def test_a_filing_that_is_partly_done_is_finished_with_the_mail_that_is_left(
    local_desk, monkeypatch
):
    rig, ids = local_desk.rig, [local_desk.deliver(Subject=s) for s in ("One", "Two", "Three")]
    mailbox = rig.service.accounts.mailbox
    real = type(mailbox).move

    def move(self, message_ids, *folders):
        real(self, message_ids[:1], *folders)
        raise Declined("The folder is full.")

    with monkeypatch.context() as patch:
        patch.setattr(type(mailbox), "move", move)
        action = local_desk.finish(
            local_desk.propose("file_email", message_ids=ids, folder="trash")
        )
    assert (action.status, action.receipt.summary.count("Not moved")) == ("partial", 2)
    assert action.receipt.summary.endswith("The folder is full.")
    [erased] = [
        each
        for each in rig.home.glob("mail/*/*")
        if each.is_file() and b"Three" in each.read_bytes()
    ]
    erased.unlink()
    rest = setbacks.propose_again(
        rig.service, action.id, action.revision, {"folder": "archive"}, OWNER
    )
    assert (rest.effect.args["message_ids"], rig.decide(rest, "approve").status) == (
        [ids[1]],
        "done",
    )
    assert [mailbox.read(each).summary.folder.name for each in ids[:2]] == ["Trash", "Archive"]


def test_a_proposal_makes_no_folder(local_desk):
    local_desk.propose("file_email", message_ids=[local_desk.deliver()], folder="archive")
    assert not (local_desk.rig.home / "mail/.Archive").exists()


def test_each_filing_moves_the_copy_that_its_card_names(local_desk):
    message_id, mail = local_desk.deliver(), local_desk.rig.home / "mail"
    shutil.copytree(mail / "new", mail / ".Projects/cur")
    summaries = [
        local_desk.finish(
            local_desk.propose("file_email", message_ids=[message_id], folder="trash")
        ).receipt.summary[:10]
        for _ in range(3)
    ]
    assert summaries == ["Moved to T", "Moved to T", "Already in"]
    assert list(mail.glob(".Projects/cur/*")) == []
