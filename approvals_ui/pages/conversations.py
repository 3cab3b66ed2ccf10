"""The queue, new requests, and conversations."""

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from approvals_ui.api import routes
from approvals_ui.errors import status_of
from approvals_ui.pages.history import deeds, lines
from approvals_ui.pages.presenting import page_position
from approvals_ui.pages.sign_in import OWNER, private_blueprint
from approvals_ui.site import service
from assistant.actions.fields import MAX_LINE, printable_line
from assistant.errors import Invalid, TooMany, Unavailable
from assistant.ledger.records import Request
from assistant.service.reading import finding, inbox, queries
from assistant.service.requests import cancelling, spending, state, submit

blueprint = private_blueprint("conversations")
blueprint.add_app_template_global(state.state_of)
blueprint.add_app_template_global(state.answer_outdated)
blueprint.add_app_template_global(cancelling.not_mailed)


@blueprint.get("/")
def queue(draft: str = "", error: str | None = None) -> str:
    cursor = page_position()
    found = inbox.inbox(service(), cursor)
    return render_template("queue.html", inbox=found, cursor=cursor, draft=draft, error=error)


@blueprint.get("/requests")
def history() -> str:
    words, cursor = printable_line(request.args.get("q", ""), MAX_LINE), page_position()
    by_name = {each.name.lower(): each for each in finding.OUTCOMES}
    wanted = by_name.get(request.args.get("outcome", ""))
    return render_template(
        "history.html",
        page=finding.find(service(), words, wanted, cursor),
        words=words,
        wanted=wanted,
        cursor=cursor,
        outcomes=finding.OUTCOMES,
        deeds=deeds,
    )


@blueprint.get("/history.jsonl")
def download_history() -> ResponseReturnValue:
    return routes.history_file()


@blueprint.get("/threads/<thread_id>")
def thread(thread_id: str, draft: str = "", error: str | None = None) -> str:
    conversation = queries.conversation(service(), thread_id)
    request_ids = [asked.id for asked in conversation.requests]
    return render_template(
        "thread.html",
        conversation=conversation,
        history=lines(conversation),
        cancelling_of=cancelling.last_of,
        can_be_stopped=cancelling.can_be_stopped,
        summary_of=lambda action: queries.summary(service(), action),
        plans=inbox.plans(service(), request_ids),
        spent=spending.spent(service(), request_ids),
        draft=draft,
        error=error,
    )


@blueprint.post("/requests")
def create() -> ResponseReturnValue:
    text, thread_id = request.form.get("text", ""), request.form.get("thread_id")
    try:
        made = submit.submit(service(), text, OWNER, thread_id)
    except (Invalid, TooMany, Unavailable) as refusal:
        error = refusal.fields["text"] if isinstance(refusal, Invalid) else str(refusal)
        page = thread(thread_id, text, error) if thread_id else queue(text, error)
        return page, status_of(refusal)
    return _to_thread(made)


@blueprint.post("/requests/<request_id>/cancel")
def cancel(request_id: str) -> ResponseReturnValue:
    return _to_thread(submit.cancel(service(), request_id, OWNER))


@blueprint.post("/requests/<request_id>/retry")
def retry(request_id: str) -> ResponseReturnValue:
    return _to_thread(submit.retry(service(), request_id, OWNER))


def _to_thread(made: Request) -> ResponseReturnValue:
    return redirect(url_for(".thread", thread_id=made.thread_id, _anchor=made.id), 303)
