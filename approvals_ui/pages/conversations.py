"""The queue, new requests, and conversations."""

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from approvals_ui.api import routes
from approvals_ui.errors import status_of
from approvals_ui.pages.presenting import page_position
from approvals_ui.pages.sign_in import OWNER, private_blueprint
from approvals_ui.site import service
from assistant.actions.fields import MAX_LINE, printable_line
from assistant.errors import Conflict, Invalid, TooMany, Unavailable
from assistant.ledger.records import Request
from assistant.service.reading import inbox, queries
from assistant.service.requests import spending, state, submit

blueprint = private_blueprint("conversations")
blueprint.add_app_template_global(state.state_of)
blueprint.add_app_template_global(state.answer_outdated)


@blueprint.get("/")
def queue(draft: str = "", error: str | None = None) -> str:
    cursor = page_position()
    found = inbox.inbox(service(), cursor)
    return render_template("queue.html", inbox=found, cursor=cursor, draft=draft, error=error)


@blueprint.get("/requests")
def history() -> str:
    words, cursor = printable_line(request.args.get("q", ""), MAX_LINE), page_position()
    if words:
        page = queries.search(service(), words, cursor)
    else:
        page = queries.requests(service(), cursor=cursor)
    return render_template("history.html", page=page, words=words, cursor=cursor)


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
        plans=inbox.plans(service(), request_ids),
        spent=spending.spent(service(), request_ids),
        draft=draft,
        error=error,
    )


@blueprint.post("/requests")
def create() -> ResponseReturnValue:
    text, thread_id = request.form.get("text", ""), request.form.get("thread_id")
    try:
        # The key makes a double click, or a reload after a lost answer, one request.
        made = submit.submit(service(), text, OWNER, thread_id, request.form.get("key"))
    except (Invalid, Conflict, TooMany, Unavailable) as refusal:
        error = str(refusal)
        if isinstance(refusal, Invalid):
            error = refusal.fields["text"]
        elif isinstance(refusal, Conflict):
            error = "This form was sent before, with other words. Send it again if you mean it."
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
