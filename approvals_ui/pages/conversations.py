"""The queue, new requests, and conversations."""

from dataclasses import dataclass, field

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from approvals_ui import uploading
from approvals_ui.api import routes
from approvals_ui.errors import status_of, words_of
from approvals_ui.pages.card_view import may_take_back
from approvals_ui.pages.history import deeds, lines
from approvals_ui.pages.presenting import page_position
from approvals_ui.pages.sign_in import actor, private_blueprint
from approvals_ui.site import service
from assistant.actions.fields import MAX_LINE, printable_line
from assistant.errors import Invalid, TooMany, Unavailable
from assistant.ledger.records import File, Request
from assistant.service import uploads
from assistant.service.reading import finding, inbox, queries
from assistant.service.requests import cancelling, spending, state, submit

blueprint = private_blueprint("conversations")
blueprint.add_app_template_global(state.state_of)
blueprint.add_app_template_global(state.answer_outdated)
blueprint.add_app_template_global(state.awaited)
blueprint.add_app_template_global(cancelling.not_mailed)


@dataclass
class Draft:
    """What is in the ask box. A browser cannot be given its files back, so they are kept here."""

    text: str = ""
    files: list[File] = field(default_factory=list)
    errors: dict[str, str] = field(default_factory=dict)  # by field


@blueprint.get("/")
def queue(draft: Draft | None = None) -> str:
    cursor = page_position()
    found = inbox.inbox(service(), cursor)
    return render_template("queue.html", inbox=found, cursor=cursor, draft=draft)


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
def thread(thread_id: str, draft: Draft | None = None) -> str:
    conversation = queries.conversation(service(), thread_id)
    request_ids = [asked.id for asked in conversation.requests]
    return render_template(
        "thread.html",
        conversation=conversation,
        history=lines(conversation),
        cancelling_of=cancelling.last_of,
        can_be_stopped=_may_cancel,
        summary_of=lambda action: queries.summary(service(), action),
        plans=inbox.plans(service(), request_ids),
        spent=spending.spent(service(), request_ids),
        draft=draft,
    )


def _may_cancel(asked: Request) -> bool:
    """A delegate cannot stop what someone else has approved."""
    under_way = (each for each in asked.actions if each.can_be_stopped)
    return cancelling.can_be_stopped(asked) and all(map(may_take_back, under_way))


@blueprint.post("/requests")
@uploading.takes_files
def create() -> ResponseReturnValue:
    draft, thread_id = Draft(request.form.get("text", "")), request.form.get("thread_id")
    try:
        _take_files(draft)
        file_ids = [each.id for each in draft.files]
        made = submit.submit(service(), draft.text, actor(), thread_id, file_ids=file_ids)
    except (Invalid, TooMany, Unavailable) as refusal:
        draft.errors = (
            refusal.fields if isinstance(refusal, Invalid) else {"text": words_of(refusal)}
        )
        return thread(thread_id, draft) if thread_id else queue(draft), status_of(refusal)
    return _to_thread(made)


def _take_files(draft: Draft) -> None:
    """A file that is refused does not cost the others."""
    kept, chosen = request.form.getlist("files"), uploading.chosen("chosen")
    faults: list[Invalid] = []
    try:
        draft.files += uploads.named(service(), kept, actor())
    except Invalid:
        faults.append(Invalid({"files": "The files are not kept any more. Choose them again."}))
    uploads.check_count(len(draft.files) + len(chosen))
    for each in chosen:
        try:
            if (added := uploading.add(each, actor())) not in draft.files:
                draft.files.append(added)
        except Invalid as fault:
            faults.append(fault)
    if faults:
        raise type(faults[0])({"files": " ".join(each.fields["files"] for each in faults)})


@blueprint.post("/requests/<request_id>/cancel")
def cancel(request_id: str) -> ResponseReturnValue:
    return _to_thread(submit.cancel(service(), request_id, actor()))


@blueprint.post("/requests/<request_id>/retry")
def retry(request_id: str) -> ResponseReturnValue:
    return _to_thread(submit.retry(service(), request_id, actor()))


def _to_thread(made: Request) -> ResponseReturnValue:
    return redirect(url_for(".thread", thread_id=made.thread_id, _anchor=made.id), 303)
