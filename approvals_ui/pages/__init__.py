"""The pages. Every one of them works without JavaScript."""

from flask import Flask

from approvals_ui.pages import (
    account,
    cards,
    conversations,
    day,
    failures,
    files,
    follow_ups,
    live,
    mail,
    preferences,
    presenting,
    routines,
    rules,
    settings,
    sign_in,
    themes,
    tokens,
    triage,
)


def register(app: Flask) -> None:
    presenting.install(app)
    for module in (sign_in, conversations, cards, day, live, account, settings, tokens, themes):
        app.register_blueprint(module.blueprint)
    for module in (failures, files, routines, triage, follow_ups, preferences, rules, mail):
        app.register_blueprint(module.blueprint)
