from assistant.service.awaiting import answers
from tests.support.follow_ups import ASKED, dovecot, on_both, waiter  # noqa: F401

EARLIER = "4 Jan 2027 10:00:00 +0100"
RECEIVED = "by mx.example.org; 6 Jan 2027 09:00:00 +0100"
QUESTION = "<question@example.com>"
STRAY = {"in_reply_to": None}
DAEMON = {"sender": "MAILER-DAEMON@example.org"}
CASES = {
    "ANSWER": [
        {"folder": "Archive"},
        {"sender": "ANN@example.com", "folder": "Junk"},
        {"date": EARLIER},  # her clock is wrong
        {"date": None},
        {"subject": "Re: März budget", "date": EARLIER, "received": RECEIVED, **STRAY},
        {"list_id": "<team.example.com>"},
        {"list_id": "<team.example.com>", "precedence": "junk"},
        {"list_post": "<mailto:team@example.com>", "precedence": "bulk"},
        {"subject": "AW: [EXT] ma\u0308rz budget", "folder": "Trash", **STRAY},
    ],
    "PERHAPS": [
        {"sender": "ann@home.example"},
        {"subject": "Numbers", **STRAY},
        {"subject": "Re: März budget", "folder": "Junk", **STRAY},  # it may be forged
        {"subject": "Re: Last März budget", **STRAY},
    ],
    "BOUNCE": [DAEMON, {"text": f"Message-ID: {ASKED}", **DAEMON, **STRAY}],
    "AUTO_REPLY": [
        {"auto_submitted": "auto-replied"},
        {"precedence": "junk"},
        {"precedence": "bulk"},
        {"x_apple_action": "VACATION"},
    ],
    "NOTHING": [
        {"auto_submitted": "auto-generated"},
        {"message_id": QUESTION, **STRAY},  # the mail answers it, and her clock is ahead
        {"subject": "Re: März budget", "date": EARLIER, **STRAY},
        {"subject": "News", "list_id": "<news.example.com>", **STRAY},
        {"text": "Message-ID: <other@example.org>", **DAEMON, **STRAY},
        {"subject": "Re: März budget", "sender": "joann@example.com", **STRAY},
    ],
}


@on_both
def test_only_a_later_mail_that_the_awaited_person_wrote_is_the_answer(waiter):
    accounts = waiter.rig.service.accounts
    mail, wanted = accounts.mailbox.read(waiter.sent("März budget", in_reply_to=QUESTION)), {}
    for meaning, cases in CASES.items():
        for index, headers in enumerate(cases):
            label = f"{meaning.lower()}{index}@example.org"
            waiter.receive(cc=label, **headers)
            wanted[label] = meaning
    waiter.receive(sender="me@example.org", folder="Sent")

    def look(**more):
        awaiting = ["ann@example.com"]
        return answers.since(accounts, mail, awaiting, also_from=answers.REPORTERS, **more)

    found = look()
    assert {each.summary.cc[0].address: each.meaning.name for each in found} == wanted
    assert look(seen=[each.summary.id for each in found]) == []
