"""The part of the showcase that goes beyond mail and events: tools, memory and background work."""

from contextlib import closing, contextmanager

from assistant.features.preferences import service as preferences
from assistant.features.routines import service as routines
from tests.support.mailboxes import MaildirAccount
from tests.support.mcp_server import HttpServer
from tests.support.model_server import Http, call
from tests.support.preferences import remember
from tests.support.rig import OWNER, Rig, by_tool
from tests.support.scripts import TO_EMAIL
from tests.support.search_server import SearchServer
from tests.support.toolbox import TO_CLERK
from tests.support.triage import Desk, verdict

PAGES = {
    "routines": "/routines",
    "triage": "/triage",
    "follow-ups": "/follow-ups",
    "preferences": "/settings/preferences",
}
TEAM = """
[agents.clerk]
description = "Searches the web and keeps notes."
prompt = "You are the clerk."
tools = ["search_email", "web_search", "notes.*"]

[models.default]
fallbacks = ["spare"]
"""
BRIEFING = "You have **two** meetings today.\n\n- 11:00 Budget review\n- 15:30 Supplier call"


def fill(rig, model):
    """Returns the path of each page, by name."""
    with _restarted_with_tools(rig, model) as rig:
        _routines(rig, model)
        _triage(rig, model)
        _follow_ups(rig, model)
        _suggestions(rig, model)
        return PAGES | _calls(rig, model)


@contextmanager
def _restarted_with_tools(rig, model):
    with closing(HttpServer(rig.home / "calls")) as notes, closing(SearchServer()) as engine:
        (rig.home / "team.toml").write_text(
            TEAM + notes.table("notes") + engine.table("sees_preferences = true")
        )
        model.prompts["clerk"] = "You are the clerk."
        equipped = Rig(rig.home, rig.clock, model="scripted", openai_base_url=model.url)
        with closing(equipped.ledger), closing(equipped.service.accounts.mcp["notes"]):
            yield equipped


def _routines(rig, model):
    service = rig.service
    routines.pause(service, routines.add(service, "List next week's trips", cron="0 16 * * 5").id)
    routines.add(service, "Remind me to renew the passport", at="1 March at 9am")
    daily = routines.add(service, "Brief me on today and on what needs a reply", cron="0 7 * * 1-5")
    model.script(supervisor=[BRIEFING])
    routines.run_now(service, daily.id)
    rig.work()
    routines.fire_due(service)


def _triage(rig, model):
    desk = Desk(lambda: rig, model, MaildirAccount(rig.home))
    desk.turn_on("Respond to customers. Notify me of invoices.")
    desk.sort()
    desk.deliver("Out of office", auto_submitted="auto-replied")
    desk.deliver("Invoice 2027-014 is due on Friday")
    model.script(triage=[verdict("notify", "It is an invoice, and you asked to hear of those.")])
    desk.work()
    desk.draft("Lunch on Thursday?")


def _follow_ups(rig, model):
    [sent] = [each for each in rig.sent() if each.subject == "Retrospective"]
    watch = call("follow_up", message_id=sent.id, deadline="by Friday", body="Any news on this?")
    model.script(supervisor=[TO_EMAIL, "I will watch for it."], email=[watch, "Watching."])
    rig.decide(rig.proposal("Nudge Bob if he has not answered by Friday"), "approve")


def _suggestions(rig, model):
    preferences.add(rig.service, "No meetings before 10:00", OWNER)
    preferences.add(rig.service, "Sign as Sam", OWNER)
    [sent] = [each for each in rig.sent() if each.subject == "Retrospective"]
    earlier = remember("No meetings before 9:30", replaces="No meetings before 10:00")
    weekly = call("schedule_routine", text="List the mails that I owe a reply", cron="0 9 * * 1")
    watch = call("follow_up", message_id=sent.id, deadline="by Monday", body="Did you see this?")
    model.script(supervisor=[[earlier, weekly, TO_EMAIL]], email=[watch])
    rig.ask("9:30 is fine from now on. On Mondays, list my open mail. And chase Bob.")


def _calls(rig, model):
    """One has its result and two wait. The first model fails once, so a step is a fallback's."""
    hotels = call("web_search", query="hotels near Praça do Comércio")
    note = call("notes__save", message="Lisbon has 545,796 people.", type="note", tags=["trips"])
    model.script(
        supervisor=[Http(404), TO_CLERK],
        clerk=[
            call("web_search", query="population of Lisbon"),
            call("search_email", query="Lisbon"),
            [call("notes__look_up", topic="Lisbon"), hotels, note],
        ],
    )
    asked = rig.ask("Look into Lisbon, and keep a note")
    looking, saving, _ = by_tool(asked)
    rig.decide(looking, "approve")
    return {"calls": f"/threads/{asked.thread_id}", "edit-call": f"/actions/{saving.id}/edit"}
