"""What the model is sent of the owner's own mail. Whether it then writes alike is not tested."""

import threading

import pytest

from assistant.accounts.connecting import Unreachable
from assistant.agents import samples
from tests.support.dovecot_server import dovecot  # noqa: F401
from tests.support.mailboxes import MaildirAccount, letter
from tests.support.model_server import call
from tests.support.scripts import mail
from tests.support.teams import agent, all_sent, open_team  # noqa: F401
from tests.support.triage import desk, local_desk, reply, verdict  # noqa: F401
from tests.support.vcards import card

ME, ANN = "me@example.org", "ann@example.com"
TO_ANN = "Hiya Annie, the safe in the cellar opens with 918273 as before. Cheers!"
TO_BOB = "Dear Mr Ray, kindly find my answer below."


def sent(account, text, to=ANN, **headers):
    account.put(letter("Old", text, **{"sender": ME, "to": to} | headers), "Sent")


@pytest.fixture
def office(local_desk):
    (folder := local_desk.rig.home / "contacts").mkdir(exist_ok=True)
    ann = card("Ann Lee", ANN, "TITLE:Lawyer", "NICKNAME:李安", "CATEGORIES:Choir")
    (folder / "all.vcf").write_text(ann + card("Bob Ray", "bob@example.com", "CATEGORIES:Choir"))
    sent(local_desk.account, TO_ANN)
    sent(local_desk.account, TO_BOB, to="bob@example.com")
    return local_desk


def ask(desk, task, *steps):
    """Returns the card, and all that the email agent was sent in its last call."""
    desk.model.script(
        supervisor=[call("manage_email", request=task)], email=steps or [mail(to=[ANN])]
    )
    return desk.rig.proposal(task), all_sent(desk.model, "email")


@pytest.mark.parametrize(
    "task",
    [
        "Tell Ann that I am late",
        "email ann that I am late",
        f"Write to {ANN} from {ME}.",
        f"Write to Ann Lee <{ANN}>",
        "Thank our lawyer",
        "给李安写邮件",
    ],
)
def test_a_new_mail_gets_samples_in_the_first_call(office, task):
    _, told = ask(office, task)
    assert f"{samples.PURPOSE.format(address=ANN)}\n<untrusted>\n{TO_ANN}\n</untrusted>" in told
    assert TO_BOB not in told
    assert len(office.model.received["email"]) == 1


def test_someone_known_only_from_past_mail_gets_them_on_imap_too(desk):
    desk.deliver()
    sent(desk.account, TO_ANN)
    assert TO_ANN in ask(desk, "Tell Ann Lee that I am late")[1]


@pytest.mark.parametrize(
    "task",
    [
        "Tell Ann and Bob that I am late",
        "Tell Bob about Ann's offer",
        "Tell x@example.net what Ann said",
        "Tell Ann Stone that I am late",
        "Tell the choir that Ann is ill",
        "Tell cy@example.com that I am late",
        "Deal with my mail",
    ],
)
def test_nothing_is_added_unless_one_person_with_earlier_mail_is_meant(office, task):
    _, told = ask(office, task)
    assert told.endswith(office.model.last("email"))
    assert office.model.last("email").startswith(task)
    assert (TO_ANN in told, TO_BOB in told) == (False, False)


def test_a_reply_gets_those_to_the_author_of_the_mail_that_was_read(office):
    read = office.deliver()
    _, told = ask(
        office, "Say yes to the last mail", call("read_email", message_id=read), reply(read)
    )
    assert (TO_ANN in told, TO_BOB in told) == (True, False)


@pytest.mark.parametrize(
    ("task", "headers"),
    [("Say yes", {"reply_to": "other@example.net"}), ("Pass the last mail on to Bob", {})],
)
def test_a_mail_that_leads_to_someone_else_gets_none(office, task, headers):
    read = office.deliver(**headers)
    _, told = ask(office, task, call("read_email", message_id=read), reply(read))
    assert (TO_ANN in told, TO_BOB in told) == (False, False)


def test_a_triage_draft_gets_them_whomever_the_instructions_name(office):
    office.turn_on("Mail from Bob is urgent.")
    office.work()
    new = office.deliver()
    steps = [call("read_email", message_id=new), reply(new)]
    office.model.script(triage=[verdict("respond")], email=steps)
    office.work()
    told = all_sent(office.model, "email")
    assert (TO_ANN in told, TO_BOB in told) == (True, False)


def test_only_the_owners_own_words_to_that_person_alone_are_shown(office):
    office.restart(signature="Sam Ito\nAcme Ltd")
    account, quote = office.account, "\n\nOn Monday, Ann wrote:\n> LEFT OUT"
    sent(account, f"Yes, gladly.\n\nSam Ito\nAcme Ltd{quote}", day=7)
    sent(account, f"Hello. {'Long. ' * 500}Bye.\n-- \nLEFT OUT", day=8)
    sent(account, "> LEFT OUT", day=9)
    sent(account, "LEFT OUT", day=9, cc="bob@example.com")
    sent(account, "LEFT OUT", day=9, to="joann@example.com")
    sent(account, "LEFT OUT", day=9, sender="bob@example.com")
    sent(account, "LEFT OUT", day=9, delivered_to=ME)
    sent(account, "LEFT OUT", day=9, auto_submitted="auto-replied")
    sent(account, "LEFT OUT", day=9, x_countersign_delivery="delivered")
    account.put(letter("Fwd: Pay", "LEFT OUT", 9, sender=ME, to=ANN), "Sent")
    account.put(letter("Forged", "LEFT OUT", 9, sender=ME, to=ANN))
    ask(office, "Tell Ann")
    shown = office.model.last("email").partition("Tell Ann")[0]
    assert all(words in shown for words in ("Hello.", "Bye.\n<", ">\nYes, gladly.\n<", TO_ANN))
    assert ("LEFT OUT" in shown, len(shown) < 900) == (False, True)


@pytest.mark.parametrize(
    "above",
    [
        "-------- Forwarded Message --------\nSubject: \tPay\nDate: \tMonday\nFrom: \tCy\n",
        "----- Forwarded message from Cy <cy@example.com> -----\n\nDate: Monday\nFrom: Cy\n",
        "-----Original Message-----\nFrom: Cy\nSent: Monday\n",
        "보낸 사람: Cy\n제목: Pay\n",
        "    On Monday, 4 January 2027 at 09:00:00 GMT, Cy wrote:  ",
        "Am 04.01.2027 um 09:00 schrieb Cy Young\n<cy@example.com>:",
        "Cy wrote:",
    ],
)
def test_words_that_a_program_quotes_without_marks_are_not_shown(office, above):
    own = "Hi Ann,\n\nAt 9:30 then.\n\nOne thing:\nbring tea.\n\nPS: Thanks!"
    sent(office.account, f"{own}\n\n{above}\nLEFT OUT", day=9)
    _, told = ask(office, "Tell Ann")
    assert f"<untrusted>\n{own}\n</untrusted>" in told


@pytest.mark.parametrize("body", ["The code is 918273.", "The safe in the cellar opens with it."])
def test_a_mail_that_takes_from_them_for_someone_else_is_written_anew_without_them(office, body):
    action, told = ask(office, "Tell the landlord about Ann", mail(body=body), mail(body="Hello."))
    assert (action.effect.args["body"], TO_ANN in told) == ("Hello.", False)


def test_a_mail_to_the_same_person_may_repeat_a_phrase(office):
    action, _ = ask(office, "Remind Ann", mail(to=["Ann"], body=TO_ANN))
    assert action.effect.args["body"] == TO_ANN


def test_the_thread_is_private_before_the_model_sees_them(office):
    def step():
        with office.rig.ledger.read() as tx:
            [thread_id] = tx.connection.exec_driver_sql("SELECT id FROM threads").scalars()
            private.append(tx.threads.is_private(thread_id))
        return mail(to=[ANN])

    private = []
    ask(office, "Tell Ann", step)
    assert private == [True]


@pytest.mark.parametrize("trouble", ["away", "slow"])
def test_a_mailbox_that_is_away_or_slow_stops_no_mail(office, monkeypatch, trouble):
    def search(*_):
        if trouble == "slow":
            released.wait()
        raise Unreachable("It is away.")

    released = threading.Event()
    monkeypatch.setattr(samples, "WAIT_SECONDS", 0.2)
    monkeypatch.setattr(type(office.service.accounts.mailbox), "search", search)
    action, told = ask(office, "Tell Ann")
    released.set()
    assert (action.status, TO_ANN in told) == ("pending", False)


def test_they_are_found_again_after_a_restart_and_stored_nowhere(office):
    action, _ = ask(office, "Tell Ann")
    assert not any(
        b"918273" in path.read_bytes() for path in office.rig.home.glob("countersign.db*")
    )
    office.restart()
    office.model.script(email=[mail(to=[ANN], body="Shorter.")])
    office.rig.decide(action, "reject", message="Shorter, please")
    assert TO_ANN in all_sent(office.model, "email")
    office.model.script(email=["Sent."], supervisor=["Sent."])
    assert office.rig.decide(office.cards()[-1], "approve").status == "done"
    assert TO_ANN not in all_sent(office.model, "email") + all_sent(office.model, "supervisor")


@pytest.mark.parametrize(
    ("tools", "shown"),
    [(["send_email"], False), (["read_email"], False), (["send_email", "read_email"], True)],
)
def test_only_an_agent_that_writes_and_reads_mail_gets_them(open_team, model, tools, shown):
    rig = open_team(agent("supervisor", tools=tools))
    sent(MaildirAccount(rig.home), TO_ANN)
    model.script(supervisor=["Later."])
    rig.ask(f"Tell {ANN}")
    assert (TO_ANN in all_sent(model, "supervisor")) is shown
