from unittest.mock import patch

import pytest

from assistant.actions import forms
from tests.support.clutter import NEWSLETTERS, clutter, local, remote  # noqa: F401
from tests.support.rig import at_fault


@pytest.mark.parametrize(
    ("before", "marks", "after"),
    [
        ("F", {"read": True, "flagged": None}, "FS"),
        ("FS", {"read": False}, "F"),
        ("S", {"flagged": True, "read": ""}, "FS"),
        ("FRS", {"flagged": False}, "RS"),
        ("F", {"flagged": False, "read": True}, "S"),
    ],
)
def test_false_is_meant_and_what_is_left_out_stays(local, before, marks, after):
    action = local.card("mark_email", message_ids=[local.put(flags=before)], **marks)
    assert local.account.contents() == [("Hi", before)]
    assert local.rig.decide(action, "approve").status == "done"
    assert local.account.contents() == [("Hi", after)]


def test_a_search_marks_received_mail_in_any_folder_and_counts_only_what_changes(clutter):
    clutter.newsletters(4)
    clutter.newsletters(2, "old", flags="S")
    for folder in ("Reading", "Drafts"):
        clutter.newsletters(2, folder=folder)
    action = clutter.do("mark_email", search=NEWSLETTERS, read=True)
    assert action.receipt.summary == "Marked as read: 6."
    flags = [{it for _, it in clutter.account.contents(f)} for f in ("INBOX", "Reading", "Drafts")]
    assert flags == [{"S"}, {"S"}, {""}]


def test_mail_that_needs_no_change_does_not_crowd_out_older_mail_that_does(local):
    local.newsletters(9, flags="S")
    local.newsletters(2, "old", day=1)
    local.do("mark_email", search=NEWSLETTERS | {"limit": 2}, read=True)
    assert {flags for _, flags in local.account.contents()} == {"S"}


def test_nothing_to_change_is_refused(local):
    ids = local.newsletters(1, flags="S")
    with at_fault("mark_email"):
        local.card("mark_email", message_ids=ids)
    with at_fault("search"):
        local.card("mark_email", search=NEWSLETTERS, read=True)


def test_a_mark_follows_a_mail_that_is_filed_and_passes_over_one_that_has_gone(local):
    ids = local.newsletters(6)
    action = local.card("mark_email", search=NEWSLETTERS, flagged=True)
    local.mailbox.move(ids[:1], "archive")
    local.erase(ids[1])
    summary = local.rig.decide(action, "approve").receipt.summary
    assert summary == "Marked as flagged: 5. Passed over, as deleted meanwhile: 1."
    assert local.account.contents("Archive") == [("news 0", "F")]


def test_a_mark_that_the_server_does_not_keep_is_not_called_done(local):
    with patch.object(type(local.mailbox), "mark", lambda *_: None):
        assert local.do("mark_email", message_ids=[local.put()], read=True).status == "failed"


def test_the_form_tells_unread_from_leaving_it_alone(local):
    action = local.card("mark_email", message_ids=[local.put(flags="S")], read=False)
    form = forms.fields(action, local.rig.service.accounts.owner.zone)
    assert [each.text for each in form if each.name in ("read", "flagged")] == ["no", ""]
    local.rig.decide(action, "edit", args=forms.changes(form, {"read": "", "flagged": "yes"}))
    assert local.account.contents() == [("Hi", "FS")]
