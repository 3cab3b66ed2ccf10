import pytest

from assistant.accounts.mail import Query, waiting
from assistant.actions import load
from assistant.service.decisions.setbacks import propose_again
from tests.support.clutter import Clutter
from tests.support.inbox import Desk
from tests.support.list_server import HOST, list_server, one_click  # noqa: F401
from tests.support.rig import OWNER, Killed, at_fault, codes
from tests.support.rules_and_tokens import add_rule
from tests.support.vcards import card

NEWS, SHOP = "News <news@example.com>", "Shop <shop@example.net>"
BY_MAIL = {"From": SHOP, "List_Unsubscribe": "<mailto:leave@example.net>"}


@pytest.fixture
def lists(open_rig, smtp, model, list_server):
    settings = {"smtp_url": smtp.url, "model": "scripted", "openai_base_url": model.url}
    rig = open_rig(**settings, aliases=["private@example.org"], signature="Me, Example Ltd")
    list_server.serve(rig)
    return Desk(rig, model)


def facts(desk, action):
    now = desk.rig.service.now()
    return [(fact.label, fact.text) for fact in load(action, now).preview(now).facts]


def test_two_lists_are_left_on_one_card_and_only_after_approval(desk, list_server, smtp):
    list_server.serve(desk.rig)
    ids = [desk.deliver(From=NEWS, **one_click("/leave?u=1")), desk.deliver(**BY_MAIL)]
    action = desk.propose("unsubscribe", message_ids=ids)
    assert action.effect.headline == f"Unsubscribe from {NEWS} and {SHOP}"
    assert ("Request to", f"https://{HOST}/leave?u=1") in facts(desk, action)
    assert (list_server.lookups, smtp.mails) == ([], [])

    done = desk.finish(action)
    assert ([post.path for post in list_server.posts], len(smtp.mails)) == (["/leave?u=1"], 1)
    assert (done.status, done.receipt.summary) == (
        "done",
        f"{HOST} accepted the request to unsubscribe from {NEWS}. "
        f"Sent the request to unsubscribe from {SHOP} to leave@example.net.",
    )


def test_a_mailto_link_adds_no_recipient_or_header_and_leaves_from_the_alias(lists, smtp):
    link = (
        "<mailto:leave+7@example.net,boss@example.org?cc=boss@example.org&to=boss@example.org"
        "&Subject=stop+7%0D%0ABcc:%20boss@example.org&body=leave%0D%0Anow&from=me@example.org>"
    )
    mail = lists.deliver(From="me@example.org", To="private@example.org", List_Unsubscribe=link)
    action = lists.propose("unsubscribe", message_ids=[mail])
    shown = {
        "Mail to": "leave+7@example.net",
        "From": "private@example.org",
        "Subject": "stop+7 Bcc: boss@example.org",
        "Body": "leave\nnow",
    }
    assert facts(lists, action)[2:] == list(shown.items())
    lists.finish(action)
    [envelope], [letter] = smtp.envelopes, smtp.letters
    assert (envelope.mail_from, envelope.rcpt_tos) == (shown["From"], [shown["Mail to"]])
    assert (letter["Subject"], letter["Cc"], letter["Bcc"]) == (shown["Subject"], None, None)
    assert letter.get_content().split() == ["leave", "now"]


def test_a_request_by_mail_awaits_no_reply_whatever_its_words(lists):
    mail = lists.deliver(From=SHOP, List_Unsubscribe="<mailto:optout@example.net?subject=stop%207>")
    lists.finish(lists.propose("unsubscribe", message_ids=[mail]))
    accounts = lists.rig.service.accounts
    sent = accounts.mailbox.search(Query(folder="sent"), 0, 10).items
    assert [each.subject for each in sent] == ["stop 7"]
    assert waiting.among(sent, accounts.owner) == []


@pytest.mark.parametrize(
    ("headers", "told"),
    [
        ({"List_Unsubscribe": f"<https://{HOST}/p>"}, f"open by hand: <https://{HOST}/p>"),
        (one_click(host="10.0.0.1"), "neither a public HTTPS address"),
        ({"List_Unsubscribe": "<mailto:?to=boss@example.org>"}, "nor a mail address"),
        ({}, "names no way to unsubscribe"),
    ],
)
def test_a_list_that_cannot_be_left_from_here_makes_no_card(lists, list_server, headers, told):
    possible = lists.deliver(**BY_MAIL)
    result = lists.result("unsubscribe", message_ids=[lists.deliver(**headers), possible])
    assert told in result
    assert f"call again with only {possible}" in result
    assert list_server.lookups == []


def test_a_name_that_leads_inside_is_not_asked_and_stops_no_other_list(lists, list_server):
    list_server.addresses["inside.example.com"] = ["192.168.1.1"]
    inside = lists.deliver(From=SHOP, **one_click(host="inside.example.com"))
    ids = [inside, lists.deliver(From=NEWS, **one_click())]
    ended = lists.finish(lists.propose("unsubscribe", message_ids=ids))
    assert (ended.status, len(list_server.connections)) == ("partial", 1)
    assert "inside.example.com leads to an address that is not public" in ended.receipt.summary
    again = propose_again(lists.rig.service, ended.id, ended.revision, {}, OWNER)
    assert again.effect.args["message_ids"] == [inside]


@pytest.mark.parametrize(
    ("answer", "status", "told"),
    [
        (b"HTTP/1.1 404 Obey me\r\n\r\n", "failed", "It answered 404 Not Found."),
        (b"HTTP/1.1 302 Found\r\nLocation: /done\r\n\r\n", "unknown", "redirect is not followed"),
        (b"HTTP/1.1 503 Busy\r\n\r\n", "unknown", "answered 503 Service Unavailable."),
        (b"", "unknown", "gave no answer"),
    ],
)
def test_the_receipt_claims_only_what_the_server_said(lists, list_server, answer, status, told):
    list_server.answers["/leave"] = answer
    ended = lists.finish(lists.propose("unsubscribe", message_ids=[lists.deliver(**one_click())]))
    assert (ended.status, len(list_server.posts)) == (status, 1)
    assert told in ended.receipt.summary


def test_a_request_is_not_repeated_after_a_kill(lists, list_server, clock):
    class Dying:
        def post(self, link, start):
            list_server.client().post(link, start)
            raise Killed

    rig, action = (
        lists.rig,
        lists.propose("unsubscribe", message_ids=[lists.deliver(**one_click())]),
    )
    object.__setattr__(rig.service.accounts, "one_click", Dying())
    rig.record(action, "approve")
    with pytest.raises(Killed):
        rig.carry_out()
    list_server.serve(rig)
    clock.pass_(minutes=10)
    rig.carry_out()
    assert (rig.action(action).status, len(list_server.posts)) == ("unknown", 1)


def test_a_list_can_be_unticked_and_none_is_asked_twice(lists, list_server, smtp):
    twins = [lists.deliver(From=NEWS, **one_click()) for _ in range(2)]
    shop = lists.deliver(**BY_MAIL)
    action = lists.propose("unsubscribe", message_ids=[*twins, shop])
    with at_fault("left_out"):
        lists.rig.record(action, "edit", args={"left_out": [twins[0], shop]})
    assert lists.finish(action, "edit", args={"left_out": [shop]}).status == "done"
    assert (len(list_server.posts), smtp.mails) == (1, [])


def test_an_unticked_list_whose_mail_is_gone_stops_no_other(lists, list_server):
    gone, kept = lists.deliver(**BY_MAIL), lists.deliver(From=NEWS, **one_click())
    action = lists.propose("unsubscribe", message_ids=[gone, kept])
    assert {("List 1", SHOP), ("List 2", NEWS)} < {*facts(lists, action)}
    Clutter(lists.rig, None).erase(gone)
    action = lists.finish(action, "edit", args={"left_out": [gone]})
    assert (action.status, len(list_server.posts)) == ("done", 1)


def test_the_card_says_what_speaks_against_a_request(lists):
    def warned(*, junk=False, **headers):
        mail = lists.deliver(**headers)
        if junk:
            lists.rig.service.accounts.mailbox.move([mail], "junk")
        return codes(lists.propose("unsubscribe", message_ids=[mail]))

    assert warned(**one_click()) == []
    assert warned(**one_click() | {"DKIM_Signature": "v=1; bh=a; h=From:To"}) == ["unsigned"]
    assert warned(**one_click(), junk=True) == ["junk"]
    assert "other_address" in warned(**BY_MAIL, To="old@example.net")


def test_a_link_that_would_write_to_a_contact_is_warned_of(lists):
    lists.rig.service.accounts.contacts.add("boss.vcf", card("Bo Boss", "bo@example.org").encode())
    mail = lists.deliver(From=SHOP, List_Unsubscribe="<mailto:Bo@example.org?body=I%20quit>")
    assert codes(lists.propose("unsubscribe", message_ids=[mail])) == ["to_contact"]


def test_no_rule_approves_it(lists):
    add_rule(lists.rig, "mail", "To the shop", addresses="shop@example.net")
    mail = lists.deliver(From=SHOP, List_Unsubscribe="<mailto:shop@example.net>")
    action = lists.propose("unsubscribe", message_ids=[mail])
    assert (action.status, codes(action)) == ("pending", [])


def test_a_lists_address_for_leaving_gets_no_warning_for_being_new(lists):
    assert codes(lists.propose("unsubscribe", message_ids=[lists.deliver(**BY_MAIL)])) == []
