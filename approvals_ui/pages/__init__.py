"""The pages. Every one of them works without JavaScript."""

from flask import Flask

from approvals_ui.pages import account, cards, conversations, presenting, settings, sign_in


def register(app: Flask) -> None:
    presenting.install(app)
    app.register_blueprint(sign_in.blueprint)
    for module in (conversations, cards, account, settings):
        app.register_blueprint(module.blueprint)
