"""The pages. Every one of them works without JavaScript."""

from flask import Flask

from approvals_ui.pages import (
    account,
    cards,
    conversations,
    day,
    follow_ups,
    live,
    preferences,
    presenting,
    routines,
    rules,
    selection,
    settings,
    sign_in,
    themes,
    tokens,
    triage,
)


def register(app: Flask) -> None:
    presenting.install(app)
    app.register_blueprint(sign_in.blueprint)
    for module in (conversations, cards, selection, day, live, account):
        app.register_blueprint(module.blueprint)
    for module in (routines, triage, follow_ups):
        app.register_blueprint(module.blueprint)
    for module in (settings, preferences, rules, tokens, themes):
        app.register_blueprint(module.blueprint)
