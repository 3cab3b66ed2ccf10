from contextlib import closing, suppress

import pytest

from assistant.accounts.contacts import Details, Phone
from assistant.accounts.contacts.folder import FolderContacts
from assistant.actions import load
from tests.support.dav_front import DROP, Front
from tests.support.dav_servers import radicale  # noqa: F401
from tests.support.dovecot_server import dovecot  # noqa: F401
from tests.support.inbox import Desk, desk, local_desk  # noqa: F401
from tests.support.model_server import call
from tests.support.rig import Killed, codes
from tests.support.rules_and_tokens import add_rule
from tests.support.scripts import TO_EMAIL
from tests.support.vcards import card

ANA = {"name": "Ana Ruiz", "email": "ana@example.com"}
VICTOR = card("Victor Hale", "v@example.com", "TITLE:Lawyer", "TEL;TYPE=CELL:555 0100", uid="v")


def put(desk, text=VICTOR, name="v"):
    (desk.rig.home / "contacts").mkdir(exist_ok=True)
    (desk.rig.home / "contacts" / f"{name}.vcf").write_text(text)


def book(desk):
    return [each.details for each in desk.rig.service.accounts.contacts.read().contacts]


def facts(desk, action):
    shown = load(action, desk.rig.clock()).card(desk.rig.clock()).preview.facts
    return [(fact.label, fact.was, fact.text) for fact in shown]


@pytest.fixture
def served(open_rig, model, radicale):
    """On Radicale, behind a front."""
    user = radicale.new_user()
    user.make_address_book("Archive")
    user.make_address_book("Contacts")
    with closing(Front(radicale)) as front:
        url = user.url_with_login.replace(radicale.url.removeprefix("http://"), front.url[7:])
        desk = Desk(open_rig(model="scripted", openai_base_url=model.url, carddav_url=url), model)
        desk.front = front
        yield desk


def test_victors_phone_and_our_lawyer_are_both_answered(local_desk):
    put(local_desk, VICTOR.replace("UID", "ORG:Hale LLP\r\nTZ:Asia/Tokyo\r\nUID"))
    line = "phone: 555 0100 (mobile); title: Lawyer; company: Hale LLP; time zone: Asia/Tokyo"
    assert line in local_desk.result("find_contact", name="Victor")
    assert line in local_desk.result("find_contact", name="our lawyer")
    mail = local_desk.propose("send_email", to=["our lawyer"], subject="Hi", body="Hello")
    assert mail.effect.args["to"] == ["v@example.com"]


@pytest.mark.parametrize("sender", ["Ana Ruiz via Staff <staff@", "Ana Ruiz <noreply@"])
def test_mail_for_a_name_never_goes_to_the_list_or_robot_that_bore_it(desk, sender):
    desk.deliver(From=f"{sender}example.com>")
    mail = {"to": ["Ana Ruiz"], "subject": "Hi", "body": "Hello"}
    assert desk.propose("send_email", **mail).tool == "ask_user"
    desk.deliver(From="Ana Ruiz <ana@example.com>")
    assert desk.propose("send_email", **mail).effect.args["to"] == ["ana@example.com"]


def test_she_is_added_after_her_mail_is_read_and_only_once_approved(local_desk, model):
    mail = local_desk.deliver(From="Ana Ruiz <ana@example.com>")
    saving = call("save_contact", **ANA, phone="mobile: +34 600 1", timezone="europe/madrid")
    model.script(supervisor=[TO_EMAIL], email=[call("read_email", message_id=mail), saving])
    action = local_desk.rig.proposal("Add her to my contacts")
    assert (book(local_desk), codes(action)) == ([], [])
    assert {("Address", "", ANA["email"]), ("Book", "", "Contacts")} <= {*facts(local_desk, action)}
    assert local_desk.finish(action, "edit", args={"title": "Buyer"}).status == "done"
    phones = (Phone("+34 600 1", "mobile"),)
    assert book(local_desk) == [
        Details("Ana Ruiz", (ANA["email"],), phones, "Buyer", "", "Europe/Madrid")
    ]


def test_a_change_shows_before_and_after_and_warns_of_the_new_address(local_desk):
    put(local_desk)
    gone = ["V@example.com", "5550100", "title"]
    action = local_desk.propose(
        "save_contact", contact="Victor", email="new@example.com", company="Hale", remove=gone
    )
    assert facts(local_desk, action) == [
        ("Name", "", "Victor Hale"),
        ("Address", "v@example.com", "new@example.com"),
        ("Phone", "555 0100 (mobile)", "(removed)"),
        ("Title", "Lawyer", "(removed)"),
        ("New company", "", "Hale"),
        ("Book", "", "Contacts"),
    ]
    assert [(w.code, w.about) for w in action.effect.warnings] == [
        ("new_address", "new@example.com")
    ]
    assert local_desk.finish(action).status == "done"
    assert book(local_desk) == [Details("Victor Hale", ("new@example.com",), company="Hale")]


def test_an_address_that_is_someones_already_changes_them(local_desk):
    put(local_desk)
    action = local_desk.propose(
        "save_contact", name="Victor", email="V@example.com", company="Hale"
    )
    local_desk.finish(action)
    assert [(each.name, each.company) for each in book(local_desk)] == [("Victor Hale", "Hale")]


@pytest.mark.parametrize(
    ("name", "email", "warnings"),
    [
        ("Di Fox", "v@example.com", ["address_taken"]),
        ("Victor Hale", "other@example.com", ["namesake"]),
        ("Bob Ray", "other@example.com", ["other_address"]),
        ("Ana Ruiz", "staff@example.com", ["shared_address"]),
        ("Bo Lee", "noreply@example.com", ["shared_address"]),
    ],
)
def test_a_twin_or_a_doubtful_address_is_warned_of(local_desk, name, email, warnings):
    put(local_desk)
    local_desk.deliver()
    local_desk.deliver(From="Ana Ruiz via Staff <staff@example.com>")
    assert codes(local_desk.propose("save_contact", name=name, email=email)) == warnings


def test_a_rule_for_mail_to_an_address_does_not_approve_saving_it(local_desk):
    add_rule(local_desk.rig, "mail", addresses=ANA["email"])
    assert (local_desk.propose("save_contact", **ANA).status, book(local_desk)) == ("pending", [])


def test_two_cards_for_one_person_add_them_once(local_desk):
    first, second = (local_desk.propose("save_contact", **ANA) for _ in range(2))
    assert [local_desk.finish(each).status for each in (first, second)] == ["done", "failed"]
    assert len(book(local_desk)) == 1


def test_namesakes_are_a_question_whose_choices_name_one_each(local_desk):
    put(local_desk, card("Victor Hale", "TITLE:Lawyer") + card("Victor Hale", "TITLE:Cook"))
    asked = local_desk.propose("save_contact", contact="Victor", phone="555")
    choice = asked.effect.args["question"].rpartition(" or ")[2]
    action = local_desk.propose("save_contact", contact=choice, phone="555")
    assert ("Title", "", "Cook") in facts(local_desk, action)


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ({"phone": "555"}, "needs a name or an address"),
        ({"name": "Di", "phone": "ask her"}, "is not a phone number"),
        ({"name": "Di", "email": "di"}, "is not a mail address"),
        ({"name": "Di", "timezone": "Mars"}, "is not a time zone"),
        ({"name": "Di\nEMAIL:x@example.com"}, "must be one line"),
        ({"name": "Di", "address_book": "Work"}, "only to: Contacts"),
        ({"contact": "Di", "title": "Cook"}, "is not in the address book"),
        ({"contact": "Victor", "remove": ["999"]}, "Use: v@example.com, 555 0100"),
        ({"contact": "Victor", "title": "Lawyer"}, "says that already"),
        ({"contact": "Victor", "phone": "\u202a(555) 01\u201100\u202c"}, "says that already"),
    ],
)
def test_a_bad_call_is_told_its_cause(local_desk, args, words):
    put(local_desk)
    assert words in local_desk.result("save_contact", **args)


def test_a_number_is_removed_however_it_is_written(local_desk):
    put(local_desk)
    local_desk.finish(local_desk.propose("save_contact", contact="Victor", remove=["+1-555-0100"]))
    assert book(local_desk)[0].phones == ()


@pytest.mark.parametrize(
    ("given", "saved"),
    [
        ("555-0100 work", Phone("555 0100", "work")),
        ("+1 555 0100", Phone("+1 555 0100", "mobile")),
    ],
)
def test_a_known_number_takes_a_new_label_or_its_countrys_code(local_desk, given, saved):
    put(local_desk)
    action = local_desk.propose("save_contact", contact="Victor", phone=given)
    assert ("Phone", "555 0100 (mobile)", str(saved)) in facts(local_desk, action)
    local_desk.finish(action)
    assert book(local_desk)[0].phones == (saved,)
    assert "says that already" in local_desk.result(
        "save_contact", contact="Victor", phone="555 0100"
    )


def test_a_contact_that_changed_meanwhile_returns_the_card(local_desk):
    put(local_desk)
    action = local_desk.propose("save_contact", contact="Victor", title="Judge")
    put(local_desk, VICTOR.replace("Victor", "Vic").replace("Lawyer", "Partner"))
    action = local_desk.rig.decide(action, "approve")
    assert (action.status, book(local_desk)[0].title) == ("pending", "Partner")
    assert ("Title", "Partner", "Judge") in facts(local_desk, action)
    assert local_desk.finish(action).status == "done"
    assert (book(local_desk)[0].name, book(local_desk)[0].title) == ("Vic Hale", "Judge")


@pytest.mark.parametrize("args", [ANA, {"contact": "Victor", "phone": "555 0199"}])
@pytest.mark.parametrize("written", [False, True])
def test_a_kill_around_the_write_makes_it_once(local_desk, monkeypatch, args, written):
    real, rig, writes = FolderContacts.apply, local_desk.rig, []

    def counted(self, change, key, start):
        real(self, change, key, start)
        writes.append(key)

    def killed(self, change, key, start):
        counted(self, change, key, start) if written else start()
        raise Killed

    put(local_desk)
    action = local_desk.propose("save_contact", **args)
    monkeypatch.setattr(FolderContacts, "apply", killed)
    with suppress(Killed):
        rig.decide(action, "approve")
    monkeypatch.setattr(FolderContacts, "apply", counted)
    local_desk.model.script(supervisor=["Finished."], email=["Finished."])
    rig.clock.pass_(minutes=10)
    rig.work()
    assert (rig.action(action).status, writes) == ("done", [action.id])


def test_a_lost_reply_makes_it_once_in_the_chosen_book(served):
    def losing(call):
        return served.front.forward(call) and DROP if call.method == "PUT" else None

    served.front.answer = losing
    for args, edit in (
        (ANA, {"address_book": "Archive"}),
        ({"contact": "Ana", "title": "Cook"}, {}),
    ):
        action = served.propose("save_contact", **args)
        assert ("Book", "", "Contacts" if edit else "Archive") in facts(served, action)
        served.rig.decide(action, "edit", args=edit) if edit else served.rig.decide(
            action, "approve"
        )
        served.model.script(supervisor=["Finished."], email=["Finished."])
        served.rig.clock.pass_(minutes=10)
        served.rig.work()
        assert served.rig.action(action).status == "done"
    made, changed = (each.headers for each in served.front.calls if each.method == "PUT")
    assert (made["If-None-Match"], bool(changed["If-Match"])) == ("*", True)
    assert book(served) == [Details("Ana Ruiz", (ANA["email"],), title="Cook")]


def test_a_book_that_can_only_be_read_is_refused_before_any_card(served):
    def read_only(call):
        status, headers, body = served.front.forward(call)
        for privilege in (b"all", b"write", b"write-content", b"bind"):
            body = body.replace(b"<%s />" % privilege, b"<read />")
        return status, headers, body

    served.finish(served.propose("save_contact", **ANA))
    served.front.answer = read_only
    assert "which you can only read" in served.result("save_contact", contact="Ana", title="Cook")
    assert "no address book that you can write" in served.result("save_contact", name="Di")


def test_a_write_that_the_server_refuses_is_reported_as_not_done(served):
    served.front.answer = lambda call: (403, {}, b"") if call.method == "PUT" else None
    action = served.finish(served.propose("save_contact", **ANA))
    assert (action.status, book(served)) == ("failed", [])
