"""Names, groups and strangers."""

import pytest

from tests.support import scripts
from tests.support.rig import codes

CARD = "BEGIN:VCARD\r\nVERSION:3.0\r\nFN:{}\r\nEMAIL:{}\r\nCATEGORIES:{}\r\nEND:VCARD\r\n"
PEOPLE = [
    ("Ann Lee", "ann@example.com", "Design"),
    ("Joe Fox", "joe@example.com", "Design"),
    ("Joe King", "king@example.com", "Sales"),
]


@pytest.fixture(autouse=True)
def _address_book(tmp_path):
    (tmp_path / "home/contacts").mkdir(parents=True)
    (tmp_path / "home/contacts/all.vcf").write_text("".join(CARD.format(*each) for each in PEOPLE))


def mail(desk, to, **more):
    return desk.propose("send_email", to=to, subject="Hi", body="Hello", **more)


def test_groups_and_past_correspondents_resolve_and_are_not_marked(desk):
    desk.deliver()
    action = mail(desk, ["the design team"], cc=["bob"])
    assert action.effect.args["to"] == ["ann@example.com", "joe@example.com"]
    assert (action.effect.args["cc"], codes(action)) == (["bob@example.com"], [])


def test_an_address_seen_nowhere_is_marked(desk):
    desk.deliver()
    [warning] = mail(
        desk, ["ann@example.com", "bob@example.com", "rob@example.com"]
    ).effect.warnings
    assert warning.message.startswith("rob@example.com has never been seen before")


def test_two_matches_make_a_question_without_the_models_say(local_desk, model, smtp):
    question = mail(local_desk, ["Joe"])
    assert question.tool == "ask_user"
    assert "Joe Fox <joe@example.com> or Joe King <king@example.com>" in str(question.effect.args)

    model.script(email=[scripts.mail(to=["Joe King"])])
    local_desk.rig.decide(question, "respond", message="King")
    assert "Nothing was proposed yet." in model.last("email")
    assert "They answered: “King”" in model.last("email")
    local_desk.finish(local_desk.rig.request_of(question).actions[1])
    assert smtp.envelopes[0].rcpt_tos == ["king@example.com"]


def test_a_name_that_nobody_has_goes_back_to_the_model(local_desk):
    told = local_desk.result("send_email", to=["Zed"], subject="Hi", body="Hello")
    assert "“Zed” is not in the address book" in told


def test_a_name_in_an_edit_is_shown_as_its_addresses_before_anything_is_sent(local_desk, smtp):
    action = local_desk.rig.decide(mail(local_desk, ["Ann"]), "edit", args={"cc": "Sales"})
    assert (action.status, action.effect.args["cc"]) == ("pending", ["king@example.com"])
    assert smtp.mails == []


def test_what_was_approved_holds_though_the_group_changes(local_desk, smtp):
    action = mail(local_desk, ["Sales"])
    (local_desk.rig.home / "contacts/new.vcf").write_text(
        CARD.format("Eve", "e@example.com", "Sales")
    )
    local_desk.finish(action)
    assert smtp.envelopes[0].rcpt_tos == ["king@example.com"]


def test_bcc_is_in_the_envelope_and_the_owners_copy_only(local_desk, smtp):
    local_desk.finish(mail(local_desk, ["Ann"], bcc=["Joe King"]))
    [envelope], [copy] = smtp.envelopes, (local_desk.rig.home / "mail").glob(".Sent/cur/*")
    assert envelope.rcpt_tos == ["ann@example.com", "king@example.com"]
    assert (b"king@" in envelope.content, "Bcc: king@" in copy.read_text()) == (False, True)


def test_find_contact_lists_the_matches_and_forbids_a_choice(local_desk):
    told = local_desk.result("find_contact", name="joe")
    assert "- Joe Fox: joe@example.com (in Design)\n- Joe King: king@example.com" in told
    assert "Do not choose" in told


def test_a_person_is_taken_as_a_search_shows_them(local_desk):
    names = ["Tomás Ibáñez", "O'Brien, Zoë", "J. R. Smith", "王伟", "Ana Ruiz (unverified)"]
    action = mail(local_desk, [f"{name} <p{n}@example.com>" for n, name in enumerate(names)])
    assert action.effect.args["to"] == [f"p{n}@example.com" for n in range(len(names))]


def test_an_address_before_another_is_not_dropped_as_a_name(local_desk):
    both = "ann@example.com, Zoë <zoe@example.com>"
    told = local_desk.result("send_email", to=[both], subject="Hi", body="Hello")
    assert "is not a mail address" in told
