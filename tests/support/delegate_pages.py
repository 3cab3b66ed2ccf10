"""Delegates on the pages, made as the owner would."""

from assistant.service.delegates import managing
from tests.support.rig import OWNER
from tests.support.visitor import Visitor, parsed, words


def delegates_token(rig, name="Pat Lee", decide=("calendar", "mail"), **fields):
    """Of a new delegate."""
    return managing.add(rig.service, managing.NewDelegate(name, decide, **fields), OWNER)[1]


def signed_in_with(app, token):
    visitor = Visitor(app)
    visitor.post("/sign-in", token=token)
    assert visitor.signed_in
    return visitor


def who_is(visitor):
    """The name in the frame, "owner", or None."""
    if not visitor.signed_in:
        return None
    return next(map(words, parsed(visitor.get("/")).xpath("//*[@id='acting']/strong")), "owner")
