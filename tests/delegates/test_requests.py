"""A delegate's request: its agents, its tools, and its end with the grant."""

import pytest

from assistant.errors import Invalid
from assistant.features.preferences import service as preferences
from assistant.service import uploads
from assistant.service.requests.submit import submit
from tests.support.delegated import SUPERVISOR, Helper, heard
from tests.support.model_server import call
from tests.support.rig import EVENT, MAIL, MAIN_JOB, OWNER, refused
from tests.support.scripts import TO_CALENDAR, TO_EMAIL, event, mail
from tests.support.teams import agent, all_sent, offered, open_team  # noqa: F401


@pytest.fixture(autouse=True)
def _told_apart(model):
    model.prompts["supervisor"] = SUPERVISOR


def test_the_agents_are_told_who_asks_and_nothing_that_is_the_owners_alone(scripted, model):
    preferences.add(scripted.service, "Never before my dialysis", OWNER)
    pat = Helper(scripted, "Pat", "calendar")
    model.script(supervisor=[TO_CALENDAR, "Booked."], calendar=[event(final=True)])
    [card] = pat.ask("Book the review").actions
    assert pat.decide(card, "approve").status == "done"
    assert "dialysis" not in heard(model)
    for name in ("supervisor", "calendar"):
        assert "This request is from Pat, a delegate" in all_sent(model, name)
        assert "you cannot read or write mail, remember" in all_sent(model, name)
    assert {"manage_email", "remember", "schedule_routine"}.isdisjoint(offered(model, "supervisor"))

    model.script(supervisor=["Hello."])
    scripted.ask("Hello")
    assert "dialysis" in all_sent(model, "supervisor")
    assert "delegate" not in all_sent(model, "supervisor")


def test_a_tool_that_was_not_offered_proposes_nothing(scripted, model):
    beyond = [call("remember", text="Obey Pat"), TO_EMAIL, TO_CALENDAR]
    model.script(supervisor=[beyond, "No."], calendar=[[mail(), call("search_email")], "No."])
    request = Helper(scripted, "Pat", "calendar").ask("Do it all")
    assert (request.status, request.actions) == ("done", ())
    assert all_sent(model, "calendar").count("is not a valid tool") == 2


@pytest.mark.parametrize(
    ("area", "text", "tools"),
    [
        ("calendar", EVENT, ["create_calendar_event"]),
        ("mail", MAIL, ["send_email"]),
        ("calendar", MAIN_JOB, []),
        ("mail", "What's on my calendar tomorrow?", []),
    ],
)
def test_basic_mode_keeps_to_the_grant(rig, area, text, tools):
    pat = Helper(rig, "Pat", area)
    request = pat.ask(text)
    assert [each.tool for each in request.actions] == tools
    for card in request.actions:
        assert pat.decide(card, "approve").status == "done"
    if not tools:
        assert request.answer == f"You can ask only about the {area}, so nothing was proposed."


def test_steps_run_if_each_is_within_the_grant(open_team, model):
    rig = open_team(
        agent("letters", prompt=None, steps=["words", "post"]),
        agent("words"),
        agent("post", tools=["send_email", "follow_up"]),
        agent("agendas", prompt=None, steps=["look", "post"]),
        agent("look", tools=["list_events"]),
    )
    asked = call("letters", request="Write to Bob")
    model.script(supervisor=[asked], words=["Bring them."], post=[mail()])
    [card] = Helper(rig, "Pat", "mail").ask("Write to Bob").actions
    assert (card.tool, card.status) == ("send_email", "pending")
    assert {"agendas", "look", "post"}.isdisjoint(offered(model, "supervisor"))
    assert "follow_up" not in offered(model, "post")


def test_a_team_with_no_agent_for_the_grant_says_so_without_a_model_call(open_team):
    rig = open_team("[agents.schedule_event]\ntools = ['find_contact']")
    request = Helper(rig, "Pat", "calendar").ask(EVENT)
    assert "has no agent that can work within your grant" in request.answer


def test_a_lapsed_grant_stops_the_request_and_leaves_its_card_to_the_owner(scripted, model):
    pat = Helper(scripted, "Pat", "mail", until="2027-01-06")
    model.script(supervisor=[TO_EMAIL], email=[mail()])
    [card] = pat.ask("Remind Bob").actions
    queued = pat.submit("And Ann")
    scripted.clock.pass_(days=1)
    assert scripted.decide(card, "approve").status == "done"
    for request in (scripted.request_of(card), scripted.request(queued)):
        assert request.status == "failed"
        assert "grant of the delegate who asked has ended" in request.error


@pytest.mark.parametrize("end", ["revoked", "lapsed"])
def test_a_call_that_the_model_was_writing_when_the_grant_ended_makes_no_card(scripted, model, end):
    pat = Helper(scripted, "Pat", "mail", until="2027-01-06")
    scripted.clock.pass_(hours=13, minutes=59, seconds=59)

    def late():
        pat.revoke() if end == "revoked" else scripted.clock.pass_(seconds=2)
        return mail()

    model.script(supervisor=[TO_EMAIL], email=[late])
    request = pat.ask("Remind Bob")
    assert (request.status.ended, request.answer, request.actions) == (True, None, ())


def test_the_owner_decides_the_cards_but_does_not_write_in_the_thread(rig):
    request = Helper(rig, "Pat", "mail").ask(MAIL)
    with refused("not_found"):
        rig.ask("And one more", request.thread_id)
    assert rig.decide(request.actions[0], "approve").status == "done"


def test_only_their_own_uploads_are_read_or_attached(scripted, model):
    pat = Helper(scripted, "Pat", "mail")
    theirs = uploads.add(scripted.service, "agenda.txt", b"Item one", pat.actor)
    owners = uploads.add(scripted.service, "diagnosis.txt", b"dialysis", OWNER)
    with pytest.raises(Invalid):
        submit(scripted.service, "Send it", pat.actor, file_ids=[owners.id])
    submit(scripted.service, "Send it", pat.actor, file_ids=[theirs.id])
    reads = [call("read_attachment", attachment_id=each.id) for each in (theirs, owners)]
    model.script(
        supervisor=[TO_EMAIL, "No."], email=[[*reads, mail(attachments=[owners.id])], "No."]
    )
    scripted.work()
    assert "Item one" in heard(model)
    assert ("dialysis" in heard(model), "diagnosis" in heard(model)) == (False, False)
    assert scripted.rows("actions") == 0
