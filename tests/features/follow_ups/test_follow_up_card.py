from assistant.features.follow_ups.follow_up import FollowUp
from assistant.service.decisions import review
from tests.support.inbox import deliver, received
from tests.support.rig import at_fault


def resolve(rig, **args):
    service = rig.service
    args = {"awaiting": ["ann@example.com"], "deadline": "Friday", "body": "Any news?"} | args
    return review.look(service, FollowUp.resolve(args, service.now(), service.accounts))[1]


def test_a_deadline_without_a_time_is_the_end_of_that_working_day(open_rig):
    rig = open_rig(working_hours="08:00-16:30")
    meant = {
        "By Friday": "08T16:30",
        "2027-01-08": "08T16:30",
        "周五前": "08T16:30",
        "by the end of the week": "08T16:30",
        "end of day": "06T16:30",
        "within 3 days": "09T16:30",
        "next week": "15T16:30",
        "by Friday noon": "08T12:00",
        "2027-01-08T09:00Z": "08T10:00",
    }
    found = {phrase: resolve(rig, deadline=phrase).args["deadline"] for phrase in meant}
    assert found == {phrase: f"2027-01-{time}:00+01:00" for phrase, time in meant.items()}


def test_what_cannot_be_watched_is_refused_by_its_field(rig):
    theirs = deliver(rig, received())
    own = deliver(rig, received(From="me@example.org", To="bob@example.com"))
    for args, field in [
        ({"deadline": "today at 9am"}, "deadline"),
        ({"deadline": "2029-01-01"}, "deadline"),
        ({"deadline": "soonish"}, "deadline"),
        ({"deadline": 5}, "deadline"),
        ({"awaiting": ["me@example.org"], "message_id": ""}, "awaiting"),
        ({"awaiting": [f"p{n}@example.com" for n in range(11)]}, "awaiting"),
        ({"message_id": theirs}, "message_id"),
        ({"message_id": own}, "awaiting"),
    ]:
        with at_fault(field):
            resolve(rig, **args)
