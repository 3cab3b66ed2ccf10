"""Proposing and listing preferences."""

from assistant.features.preferences import service as preferences
from tests.support.model_server import call


def remember(text, **more):
    return call("remember", text=text, **more)


def listed(rig):
    return [each.text for each in preferences.every(rig.service)]
