"""Steps of the built-in team that many tests of providers need."""

import json

from tests.support import scripts
from tests.support.providers.script import Call, call


def _neutral(step):
    return Call(step["function"]["name"], json.loads(step["function"]["arguments"]))


TO_CALENDAR, TO_EMAIL = _neutral(scripts.TO_CALENDAR), _neutral(scripts.TO_EMAIL)


def event(**changes):
    return _neutral(scripts.event(**changes))


def mail(**changes):
    return _neutral(scripts.mail(**changes))


def find(name):
    return call("find_contact", name=name)
