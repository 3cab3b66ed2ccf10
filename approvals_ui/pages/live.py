"""The stream of events that keeps open pages current."""

from approvals_ui.pages.sign_in import private_blueprint

blueprint = private_blueprint("live")
