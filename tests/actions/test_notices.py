from assistant.actions.mail.forward_email import ForwardEmail
from tests.support.plans import EVENT, MAIL, kind_of, plan


def codes(rig, kind):
    return [each.code for each in kind.notices(rig.service.accounts.owner, rig.service.now())]


def test_a_new_timed_event_outside_working_hours_or_days_is_marked(rig):
    for start, end, expected in [
        ("2027-01-12 09:00", "2027-01-12 17:00", []),
        ("2027-01-12 08:59", "1 hour", ["outside_hours"]),
        ("2027-01-12 16:30", "1 hour", ["outside_hours"]),
        ("2027-01-12 16:00", "2027-01-13 10:00", ["outside_hours"]),
        ("2027-01-12T08:30:00Z", "1 hour", []),
        ("2027-01-09 11:00", "1 hour", ["outside_hours"]),
        ("2027-01-05 22:00", "1 hour", ["past", "outside_hours"]),
    ]:
        kind, _ = kind_of(rig, EVENT | {"start_time": start, "end_time": end})
        assert codes(rig, kind) == expected, start

    saturday = {"all_day": True, "start_time": "2027-01-09", "end_time": "2027-01-10"}
    assert codes(rig, kind_of(rig, EVENT | saturday)[0]) == []


def test_a_changed_event_is_marked_only_if_it_is_moved(rig):
    rig.decide(*plan(rig, EVENT | {"end_time": "2027-01-12 20:00"}), "approve")
    change = {"tool": "update_calendar_event", "event_id": rig.events()[0].id}
    assert codes(rig, kind_of(rig, change | {"title": "Dinner"})[0]) == []
    moved, _ = kind_of(rig, change | {"start_time": "2027-01-13 14:00"})
    assert codes(rig, moved) == ["outside_hours"]


def test_a_mail_that_speaks_of_an_attachment_and_has_none_is_marked(rig):
    promising = ["See Attached.", "I have enclosed it", "Anbei der Plan", "Im Anhang", "见附件"]
    promising += ["Le plan est ci-joint", "en pièce jointe", "Te adjunto el plan"]
    for body in [*promising, "An unattached adjunct", "Yes.\n> Is it attached?"]:
        kind, _ = kind_of(rig, MAIL | {"body": body})
        assert codes(rig, kind) == ["no_attachment"] * (body in promising), body


def test_a_forward_is_marked_by_its_own_note_and_its_files(rig):
    def forward(note, files):
        args = {"message_id": "1", "to": ["bob@example.com"], "body": note}
        terms = {"sender": "me@example.org", "deliver": True, "subject": "Fwd: Plan"}
        terms |= {"quoted": "It is attached.", "attachments": files}
        return codes(
            rig,
            ForwardEmail.resolve(args, rig.service.now()).under(ForwardEmail.terms_type(**terms)),
        )

    assert forward("See attached", []) == ["no_attachment"]
    assert forward("See attached", [{"name": "plan.pdf", "size": 1, "sha256": "0"}]) == []
    assert forward("For you", []) == []
