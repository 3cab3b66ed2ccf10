"""What the templates may call."""

from datetime import datetime

from flask import Flask, flash, redirect, request, url_for
from flask.typing import ResponseReturnValue
from jinja2 import StrictUndefined

from approvals_ui.pages import card_view, themes
from approvals_ui.sanitising import from_markdown
from approvals_ui.site import service, site
from assistant import dates
from assistant.actions import forms, noun_of
from assistant.actions.fields import MAX_LINE, printable_line
from assistant.service.decisions import reversing
from assistant.service.reading import agenda, health, queries
from assistant.service.requests import outcome, refusals


def install(app: Flask) -> None:
    app.jinja_env.undefined = StrictUndefined
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.globals.update(
        site=site,
        zone=lambda: service().accounts.owner.zone.key,
        several_accounts=lambda: service().accounts.several,
        waiting_count=lambda: queries.waiting_count(service()),
        worker_is_alive=lambda: health.worker_is_alive(service()),
        theme=themes.theme,
        view_of=card_view.view_of,
        noun_of=noun_of,
        version=card_view.version,
        card_state=card_view.state,
        form_fields=lambda action: forms.fields(action, service().accounts.owner.zone),
        outcome=outcome.outcome,
        own_words=lambda request: outcome.own_words(service(), request),
        refusals_of=refusals.of,
        hours=agenda.hours,
        delegate=lambda: service().delegate,
        someone_else=card_view.someone_else,
        is_own_request=lambda plan: card_view.is_own(plan.asker),
        speaks_to_agents=card_view.speaks_to_agents,
        may_take_back=card_view.may_take_back,
        why_it_stays=lambda action: reversing.why_it_stays(service(), action),
        provenance=card_view.provenance,
        delegates_behind=card_view.delegates_behind,
        message_label=card_view.message_label,
        departure=card_view.departure,
    )
    app.jinja_env.tests.update(
        with_its_accounts=card_view.has_its_accounts,
        reversible=lambda action: reversing.offers(service(), action),
        happened=reversing.has_happened,
    )
    app.jinja_env.filters.update(
        day=dates.describe_day, when=_when, line=_line, markdown=from_markdown
    )


def done(message: str) -> ResponseReturnValue:
    """Go back to the blueprint's first page, which shows the message."""
    flash(message)
    return redirect(url_for(".show"), 303)


def page_position() -> int | None:
    cursor = request.args.get("cursor", type=int)
    return cursor if cursor and 0 < cursor < 10**15 else None


def _when(moment: datetime) -> str:
    local = service().local(moment)
    return f"{local.day} {local:%b %Y, %H:%M}"


def _line(value: object) -> str:
    return printable_line(str(value), MAX_LINE)
