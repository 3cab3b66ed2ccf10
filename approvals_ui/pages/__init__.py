"""The pages. Every one of them works without JavaScript."""

from flask import Flask

from approvals_ui.pages import (
    accounts,
    agenda,
    calendars,
    cards,
    conversations,
    day,
    decided,
    delegates,
    failures,
    files,
    follow_ups,
    invitations,
    live,
    mail,
    originals,
    preferences,
    presenting,
    reversals,
    routines,
    rules,
    selections,
    setbacks,
    settings,
    sign_in,
    telegram,
    themes,
    today,
    tokens,
    triage,
)


def register(app: Flask) -> None:
    presenting.install(app)
    for module in (
        *(sign_in, conversations, cards, day, live, failures, files),
        *(selections, setbacks, reversals, originals, decided, delegates),
        *(today, agenda, invitations, mail),
        *(routines, triage, follow_ups),
        *(settings, accounts, calendars, preferences, rules, tokens, telegram, themes),
    ):
        app.register_blueprint(module.blueprint)
