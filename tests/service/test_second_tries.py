"""What a person can do with an action that failed, or whose outcome is unknown."""

import pytest

from assistant.errors import Invalid
from assistant.service.decisions.decide import undo
from assistant.service.decisions.setbacks import propose_again
from assistant.service.decisions.settling import settle
from assistant.service.reading import queries
from tests.support.model_server import Http
from tests.support.rig import MAIL, OWNER, codes, refused
from tests.support.scripts import TO_EMAIL, mail
from tests.support.smtp_server import DROP_AFTER_STORING


def again(rig, action, **changes):
    return propose_again(rig.service, action.id, action.revision, changes, OWNER)


@pytest.fixture
def failed(rig, smtp):
    smtp.refuse["bob@example.com"] = "550 No such user"
    return rig.decide(rig.proposal(MAIL), "approve")


@pytest.fixture
def sent_again(rig, smtp):
    smtp.faults.append(DROP_AFTER_STORING)
    action = rig.decide(rig.proposal(MAIL), "approve")
    return settle(rig.service, action.id, "retry", action.revision, OWNER)


def test_a_failed_mail_is_edited_proposed_again_and_waits_for_its_own_approval(rig, smtp, failed):
    action = again(rig, failed, to="rob@example.com")
    rig.work()
    assert (rig.action(action).status, action.follows, smtp.mails) == ("pending", failed.id, [])
    assert rig.history()[-1].detail["changes"] == {
        "to": {"from": ["bob@example.com"], "to": ["rob@example.com"]}
    }
    assert rig.decide(action, "approve").status == "done"
    assert [sent["To"] for sent in smtp.mails] == ["rob@example.com"]
    assert rig.action(failed).status == "failed"


def test_it_is_proposed_again_once_and_a_bad_edit_does_not_count(rig, failed):
    with pytest.raises(Invalid):
        again(rig, failed, to="rob")
    action = again(rig, failed)
    with refused("already_proposed") as refusal:
        again(rig, failed)
    assert action.id in str(refusal.value)


def test_only_a_failed_action_is_proposed_again(rig):
    with refused("wrong_status"):
        again(rig, rig.decide(rig.proposal(MAIL), "approve"))


def test_it_needs_no_model_and_outlasts_a_follow_up(scripted, model, smtp):
    model.script(supervisor=[TO_EMAIL, "Hello."], email=[mail(), Http(401)])
    smtp.faults.append("554 Spam")
    request = scripted.ask(MAIL)
    action = again(scripted, scripted.decide(request.actions[0], "approve"))
    assert scripted.request(request).status == "failed"
    scripted.ask("Hello", request.thread_id)
    assert (scripted.decide(action, "approve").status, len(smtp.mails)) == ("done", 1)


def test_a_mail_sent_again_is_the_same_mail_to_its_receiver(rig, smtp, sent_again):
    rig.work()
    assert smtp.mails[0]["Message-ID"] == smtp.mails[1]["Message-ID"]
    assert rig.action(sent_again).doubt is None


def test_once_edited_it_is_another_mail(rig, smtp, sent_again):
    action = undo(rig.service, sent_again.id, sent_again.revision, OWNER)
    assert codes(action) == ["maybe_done"]
    rig.decide(action, "edit", args={"body": "Hello again"})
    assert smtp.mails[0]["Message-ID"] != smtp.mails[1]["Message-ID"]


def test_a_second_try_that_fails_does_not_deny_the_first(rig, smtp, sent_again):
    smtp.faults.append("554 Spam")
    rig.work()
    action = rig.action(sent_again)
    assert "An earlier try may have worked" in queries.summary(rig.service, action)
    assert codes(again(rig, action)) == ["maybe_done"]
