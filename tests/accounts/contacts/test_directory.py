import pytest

from assistant.accounts.contacts import Person
from assistant.accounts.contacts.directory import Ambiguous, Directory
from assistant.accounts.contacts.folder import FolderContacts
from assistant.accounts.mail.maildir import Maildir
from tests.support.vcards import card, group

ANN = card("Ann Lee", "ann@x.org", "CATEGORIES:Design", uid="ann")
BOB = card("Bob Ray", "bob@x.org", "CATEGORIES:design", "NICKNAME:Bobby", uid="bob")


@pytest.fixture
def directory(tmp_path):
    def make(*cards, senders=()):
        (tmp_path / "all.vcf").write_text("".join(cards), "utf-8")
        for part in ("cur", "new", "tmp"):
            (tmp_path / "mail" / part).mkdir(parents=True)
        for number, sender in enumerate(senders):
            (tmp_path / f"mail/new/{number}").write_text(f"From: {sender}\n\nHello {number}")
        return Directory(FolderContacts(tmp_path), Maildir(tmp_path / "mail", tmp_path / "mail.db"))

    return make


@pytest.mark.parametrize(
    ("lines", "name"),
    [
        (["Bob Ray"], "ray, BOB"),
        (["Robert Ray", "NICKNAME:Bob"], "Bob Ray"),
        (["Søren Müller"], "soren muller"),
        (["Help Desk"], "the help desk"),
        (["王 伟"], "王伟"),
        (["伟 王"], "王伟"),
        (["田中太郎", "N:田中;太郎;;;"], "田中"),
        (["김민수", "N:김;민수;;;"], "민수"),
        ([""], "one"),
    ],
)
def test_a_name_resolves_by_whole_words_without_case_or_accents(directory, lines, name):
    assert directory(ANN, card(*lines, "one@x.org")).resolve(name) == ["one@x.org"]


@pytest.mark.parametrize("name", ["An", "Ann Ray", "王", "राम", "team", "", "?", "org"])
def test_part_of_a_name_resolves_to_nobody(directory, name):
    people = directory(ANN, card("王伟", "w@x.org"), card("रीमा", "r@x.org"))
    with pytest.raises(ValueError, match="is not in the address book or in past mail"):
        people.resolve(name)


def test_two_people_make_a_question_that_each_choice_answers(directory):
    people = directory(BOB, card("Bob Stone", "stone@x.org"))
    with pytest.raises(Ambiguous) as raised:
        people.resolve("bob")
    assert str(raised.value) == (
        "Who do you mean by “bob”: Bob Ray <bob@x.org> or Bob Stone <stone@x.org>?"
    )
    assert raised.value.name == "bob"
    assert list(map(people.resolve, raised.value.choices)) == [["bob@x.org"], ["stone@x.org"]]


@pytest.mark.parametrize(
    ("cards", "senders"),
    [
        ([card("Bob", "a@x.org", "b@x.org")], []),
        ([BOB, card("Bob Stone")], []),
        ([BOB, group("Bob", "mailto:c@x.org")], []),
        ([], ["Bob Ray <a@x.org>", "Bob Ray <b@x.org>"]),
    ],
)
def test_nothing_is_guessed(directory, cards, senders):
    with pytest.raises(Ambiguous) as raised:
        directory(*cards, senders=senders).resolve("Bob")
    assert len(raised.value.choices) == 2


def test_the_question_stays_short(directory):
    with pytest.raises(Ambiguous, match=r"or 45 others\?$") as raised:
        directory(*(card("Bob " * 500, f"{n}@x.org") for n in range(50))).resolve("Bob")
    assert (len(str(raised.value)) < 500, len(raised.value.choices)) == (True, 50)


def test_two_cards_that_lead_to_one_address_are_one_match(directory):
    again = card("Bob", "old@x.org", "EMAIL;TYPE=pref:BOB@x.org")
    assert [address.lower() for address in directory(BOB, again).resolve("Bob")] == ["bob@x.org"]


def test_past_mail_counts_only_where_the_address_book_has_no_match(directory):
    senders = ["Bob Ray <other@x.org>", "Cy Fox <cy@x.org>", "Di <d@x.org>"]
    people = directory(BOB, card("Di"), senders=senders)
    assert (people.resolve("Bob Ray"), people.resolve("cy")) == (["bob@x.org"], ["cy@x.org"])
    with pytest.raises(ValueError, match="Di has no mail address"):
        people.resolve("Di")


@pytest.mark.parametrize("name", ["the design team", "Design", "our design group"])
def test_a_group_stands_for_its_members(directory, name):
    assert directory(ANN, BOB).resolve(name) == ["ann@x.org", "bob@x.org"]


def test_groups_of_like_names_make_a_question_unless_one_is_named_exactly(directory):
    people = directory(ANN, group("Design team", "mailto:cy@x.org"))
    assert (people.resolve("design"), people.resolve("design team")) == (
        ["ann@x.org"],
        ["cy@x.org"],
    )
    with pytest.raises(Ambiguous):
        people.resolve("the design team")


def test_groups_within_groups_are_followed_once(directory):
    inner = group("设计", "urn:uuid:bob", "urn:uuid:all", "mailto:ANN@x.org", uid="inner")
    people = directory(ANN, BOB, inner, group("All", "ann", "urn:uuid:inner", uid="all"))
    assert people.resolve("all") == ["ann@x.org", "bob@x.org"]
    assert len(people.resolve("设计团队")) == 2


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (card("Cy", "CATEGORIES:Crew"), "no mail address for Cy"),
        (card("Cy", "a@x.org", "b@x.org", "CATEGORIES:Crew"), "Which address do you mean for Cy"),
        (card("Cy", "CATEGORIES:Crew", 'EMAIL;":c@x.org'), "cannot be read: “Cy”, card 2"),
        (group("Crew", "ann", "urn:uuid:gone"), "not in the address book: urn:uuid:gone"),
        (group("Crew"), "is empty"),
    ],
    ids=lambda _: "",
)
def test_nobody_is_dropped_from_a_group(directory, other, message):
    with pytest.raises(ValueError, match=message):
        directory(ANN, other).resolve("the crew")


def test_an_unreadable_card_stops_only_the_names_that_it_may_hold(directory):
    people = directory(BOB, card("Bob Stone").removesuffix("END:VCARD\r\n"))
    assert people.resolve("Bob Ray") == ["bob@x.org"]
    with pytest.raises(ValueError, match="may stand for a card that cannot be read: “Bob Stone”"):
        people.resolve("Bob")
    with pytest.raises(ValueError, match="may be on what cannot be read"):
        people.resolve("Cy")


@pytest.mark.parametrize(
    ("name", "found"),
    [
        ("", ["ann@x.org", "bob@x.org"]),
        ("obb", ["bob@x.org"]),
        ("ANN@X", ["ann@x.org"]),
        ("the design team", ["ann@x.org", "bob@x.org"]),
        ("bob", ["bob@x.org", "stone@x.org"]),
        ("captain", ["ann@x.org"]),
        ("?", []),
    ],
)
def test_finding_is_generous_and_lists_the_address_book_first(directory, name, found):
    senders = ["Bob Stone <stone@x.org>", "Bob <BOB@x.org>", "Captain <ann@x.org>"]
    people = directory(ANN, BOB, senders=senders)
    assert [contact.emails[0] for contact in people.find(name)] == found


def test_strangers_are_in_neither_the_book_nor_past_mail(directory):
    people = directory(ANN, group("G", "mailto:di@x.org"), senders=["cy@x.org"])
    assert people.strangers(["ANN@x.org", "Cy@x.org", "di@x.org", "New@x.org"]) == {"new@x.org"}


def test_a_correspondent_matches_a_name_written_without_spaces():
    assert Person("w@x.org", "王 伟").matches("王伟")


VICTOR = card("Victor Hale", "v@x.org", "TITLE:Lawyer", "ORG:Hale LLP", "TEL:+1 (555) 010-0199")
ASSISTANT = card("Di Fox", "di@x.org", "TITLE:Assistant to the lawyer", "ORG:Fox Inc")


@pytest.mark.parametrize(
    "words",
    ["our lawyer", "Hale LLP", "lawyer at hale", "Victor's phone", "555-010-0199", "010 0199"],
)
def test_people_are_found_by_title_company_and_number(directory, words):
    assert [each.name for each in directory(ANN, VICTOR).find(words)] == ["Victor Hale"]


@pytest.mark.parametrize("stored", ["030 1234567", "+49 (0)30 123 45 67", "0049-30-1234567"])
def test_a_number_is_found_with_or_without_its_countrys_code(directory, stored):
    people = directory(card("Vic", f"TEL:{stored}"))
    numbers = ("+49 30 1234567", "(030) 123 4567", "0049301234567", "+49 40 1234567")
    assert [len(people.find(each)) for each in numbers] == [1, 1, 1, 0]


def test_a_name_is_found_without_its_accents(directory):
    people = directory(card("Renée Roy", "r@x.org"), senders=["Zoë Ash <z@x.org>"])
    assert [people.find(name)[0].emails for name in ("Renee", "Zoe")] == [
        ("r@x.org",),
        ("z@x.org",),
    ]


@pytest.mark.parametrize("words", ["our lawyer", "my lawyer at Hale LLP", "our lawyer Victor"])
def test_the_whole_title_of_one_person_resolves(directory, words):
    assert directory(ANN, VICTOR).resolve(words) == ["v@x.org"]


@pytest.mark.parametrize(
    ("cards", "senders", "words", "addresses"),
    [
        ([VICTOR, card("Eve", "e@x.org", "ROLE:Lawyer")], [], "our lawyer", ["e@x.org", "v@x.org"]),
        ([VICTOR, ASSISTANT], [], "our lawyer", ["di@x.org", "v@x.org"]),
        ([ASSISTANT], [], "our lawyer", ["di@x.org"]),
        ([VICTOR], [], "Hale LLP", ["v@x.org"]),
        ([VICTOR], ["Tom Lawyer <t@x.org>"], "Lawyer", ["v@x.org", "t@x.org"]),
    ],
)
def test_any_other_title_or_a_company_is_a_question(directory, cards, senders, words, addresses):
    people = directory(*cards, senders=senders)
    with pytest.raises(Ambiguous) as raised:
        people.resolve(words)
    assert [people.resolve(choice)[0] for choice in raised.value.choices] == addresses


def test_the_titles_are_offered_for_one_that_is_worded_otherwise(directory):
    with pytest.raises(ValueError, match="The job titles are: “Lawyer”"):
        directory(VICTOR).resolve("our attorney")


VIA = "Ana Ruiz via Staff <staff@example.com>"
CLAIM = f"{VIA}\nReply-To: Ana Ruiz <ana@x.org>"


@pytest.mark.parametrize(
    ("senders", "addresses"),
    [
        ([VIA], []),
        (["Ana Ruiz <noreply@example.com>"], []),
        ([CLAIM], ["ana@x.org"]),
        ([CLAIM, "Ana Ruiz <stranger@y.org>"], ["stranger@y.org", "ana@x.org"]),
    ],
)
def test_someone_known_through_a_list_or_a_robot_is_a_question(directory, senders, addresses):
    people = directory(senders=senders)
    with pytest.raises(Ambiguous) as raised:
        people.resolve("Ana Ruiz")
    assert [people.resolve(choice)[0] for choice in raised.value.choices] == addresses
    assert people.strangers(["ana@x.org"]) == {"ana@x.org"}
    assert ("claims the address ana@x.org" in people.leads("Ana Ruiz")) == bool(addresses)


@pytest.mark.parametrize("relayed", [VIA, CLAIM, "Ana Ruiz <notifications@example.com>"])
def test_her_own_address_wins_over_a_list_or_a_robot(directory, relayed):
    people = directory(senders=[relayed, "Ana Ruiz <ana@x.org>"])
    assert people.resolve("Ana Ruiz") == ["ana@x.org"]


def test_no_header_competes_with_the_address_book(directory):
    people = directory(card("Ana Ruiz", "own@x.org"), senders=[CLAIM])
    assert people.resolve("Ana Ruiz") == ["own@x.org"]
