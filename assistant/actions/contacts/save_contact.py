"""Adding someone to the address book, or changing what it says of them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Self

from pydantic import AfterValidator, Field, ValidationInfo

from assistant.accounts import Accounts
from assistant.accounts.connecting import AccountError, Declined
from assistant.accounts.contacts import Book, Changed, Contact, Create, Details, Update
from assistant.accounts.contacts.names import name_words, shown
from assistant.accounts.missing import left_out
from assistant.actions.cards import Fact, Preview
from assistant.actions.contacts import arguments, cautions, facts
from assistant.actions.contacts.cautions import called
from assistant.actions.contacts.restore_contact import RestoreContact, RestoringTerms
from assistant.actions.fields import (
    Context,
    Control,
    Line,
    Names,
    Option,
    check_address,
    printable_line,
)
from assistant.actions.kind import Kind, Terms
from assistant.actions.steps import Attempt, Step, TryLater
from assistant.errors import Invalid, NotFound, checking
from assistant.ledger.journal import Outcome, StepState
from assistant.ledger.records import Action, Caution

_STEP, _ADDED = "contact", "added"


class ContactTerms(Terms):
    books: list[str]  # those that a new contact can go into, or the one that holds this contact
    before: Details = Details()
    named: str = ""  # the argument by which the contact was found
    contact_id: str = ""  # empty for a new contact
    contact_version: str = ""
    lines: str = ""  # as in `Stored`, for taking the change back
    repeatable: bool = True  # False where a second write would add a second contact

    def agrees_with(self, seen: Self) -> bool:
        """Only the usual book counts. The others are a choice, which accounts add to and leave."""
        same_usual = self.books[:1] == seen.books[:1]
        return same_usual and Terms.agrees_with(self.model_copy(update={"books": seen.books}), seen)


def _check_contact(words: str, info: ValidationInfo) -> str:
    """Only here can several matches become a question for the person."""
    context = Context.of(info)
    if words and context.accounts and words != (context.editing or {}).get("contact"):
        arguments.meant(context.accounts.contacts.read(), words)
    return words


_Address = Annotated[Line, AfterValidator(lambda text: text and check_address(text))]
_Phone = Annotated[Line, AfterValidator(lambda text: text and str(arguments.read_phone(text)))]
_Zone = Annotated[Line, AfterValidator(lambda text: text and arguments.read_zone(text))]


class SaveContact(Kind[ContactTerms]):
    """Add or change a contact."""

    tool = "save_contact"
    noun = "Contact"
    icon = "person"
    terms_type = ContactTerms
    written_from_reading = True
    does_without = ("mailbox",)
    lease = "contacts"  # or two cards for one person, approved at once, would both add them

    contact: Annotated[Line, AfterValidator(_check_contact)] = Field(
        "", title="Contact to change", description="Whom to change. Leave out to add."
    )
    name: Line = Field("", title="Name")
    email: _Address = Field("", title="Address to add")
    phone: _Phone = Field("", title="Phone to add")
    title: Line = Field("", title="Title")
    company: Line = Field("", title="Company")
    timezone: _Zone = Field("", title="Time zone", description="IANA name.")
    remove: Annotated[Names, Control.LINE] = Field(
        [], title="Remove", description="Old addresses, numbers or field names."
    )
    address_book: Annotated[Line, Control.CHOICE] = Field("", title="Address book")

    @classmethod
    def quotes_others(cls) -> bool:
        return True  # a contact may come from anyone's vCard, or from a shared book

    @property
    def after(self) -> Details:
        before = self.terms.before
        name, title, company = (
            " ".join(it.split()) for it in (self.name, self.title, self.company)
        )
        if not self.contact and name_words(name) <= name_words(before.name):
            name = ""  # to add "Ana" again is not to drop her surname
        phones = (arguments.read_phone(self.phone),) if self.phone else ()
        emails = (self.email,) if self.email else ()
        with checking("remove"):
            kept = arguments.without(before, self.remove)
        return arguments.merged(kept, Details(name, emails, phones, title, company, self.timezone))

    @property
    def book(self) -> str:
        books, wanted = self.terms.books, self.address_book.casefold()
        if book := next((each for each in books if wanted in ("", each.casefold())), None):
            return book
        cause = f"This can be saved only to: {printable_line(', '.join(books), 500)}."
        raise Invalid({"address_book": cause})

    def look(self, accounts: Accounts) -> tuple[ContactTerms, list[Caution]]:
        book = accounts.contacts.read()
        known = self._known(book, accounts)
        terms = self._changing(known, accounts) if known else self._adding(accounts)
        change = self.under(terms).change()
        if not (change.after.name or change.after.emails):
            raise Invalid({"name": "A contact needs a name or an address. Give one."})
        if change.after == terms.before:
            raise Invalid({"contact": "The address book says that already."}, code="no_change")
        try:
            terms = terms.model_copy(update={"repeatable": accounts.contacts.vet(change)})
        except Declined as refusal:
            raise Invalid({"contact": str(refusal)}) from None
        return terms, cautions.about(change, book, accounts.directory)

    def acts_in(self, accounts: Accounts) -> list[str]:
        return [accounts.of_contact(self.terms.contact_id or self.book).name]

    def _known(self, book: Book, accounts: Accounts) -> str:
        """The id of the contact to change. An address that is someone's already means them."""
        if not self.contact:
            holders = arguments.holders(book, self.email)
            known = next((each for each in holders if arguments.could_be(each, self.name)), None)
            return self._card_of(known, accounts) if known else ""
        # A card stays with its contact, even if that has been renamed or has got a namesake.
        if self.seen and self.seen.named == self.contact:
            return self.terms.contact_id
        with checking("contact"):
            person = arguments.meant(book, self.contact)
        return self._card_of(person, accounts) or person.id

    def _card_of(self, person: Contact, accounts: Accounts) -> str:
        """The id of their card in the account whose book is named, or else of their first."""
        if not self.address_book:
            return person.id
        named = accounts.of_contact(self.address_book).name
        return next((it.id for it in person.cards or [person] if it.account == named), "")

    def _changing(self, contact_id: str, accounts: Accounts) -> ContactTerms:
        stored = accounts.contacts.find(contact_id)
        if not stored.writable:
            cause = f"They are in the address book “{shown(stored.book)}”, which you can only read."
            raise Invalid({"contact": cause}, code="read_only")
        return ContactTerms(
            books=[stored.book],
            before=stored.contact.details,
            named=self.contact,
            contact_id=contact_id,
            contact_version=stored.version,
            lines=stored.lines,
        )

    def _adding(self, accounts: Accounts) -> ContactTerms:
        if self.remove:
            raise Invalid({"contact": "To remove something, say from which contact."})
        usual = accounts.usual(lambda it: it.contacts)
        meant = accounts.of_contact(self.address_book) if self.address_book else usual
        books = accounts.contacts.books()
        books = sorted(books, key=lambda it: accounts.of_contact(it).name != usual.name)
        for absence in left_out("contacts"):
            # No other account's book takes the place of the one that is meant.
            if absence.account == meant.name:
                raise absence.error
        if not books:
            cause = "There is no address book that you can write to. Check Contacts in Settings."
            raise Invalid({"address_book": cause}, code="read_only")
        return ContactTerms(books=books)

    def options(self) -> Mapping[str, Sequence[Option]]:
        # Left empty, it is the usual book for a new contact, and their own for any other.
        usual, *others = self.terms.books
        chosen = self.address_book if self.address_book.casefold() == usual.casefold() else ""
        return {"address_book": [Option(chosen, usual), *(Option(each, each) for each in others)]}

    def headline(self) -> str:
        if self.terms.contact_id:
            return f"Change the contact {called(self.terms.before)}"
        return f"Add {called(self.after)} to the contacts"

    def preview(self, now: datetime) -> Preview:
        before, after = self.terms.before if self.terms.contact_id else None, self.after
        told = [*facts.of(after, before), Fact("Book", self.book)]
        if after.emails and not self.terms.contact_id:
            told.append(Fact("From now on", "Mail to this address gets no warning."))
        return Preview(self.headline(), tuple(told))

    def change(self) -> Create | Update:
        terms, book = self.terms, self.book
        if terms.contact_id:
            return Update(terms.contact_id, terms.contact_version, terms.before, self.after)
        return Create(book, self.after)

    def steps(self) -> list[Step]:
        step = Step(_STEP, self._write, repeatable=True, find=self._recover)
        if self.terms.repeatable:
            return [step]
        doubt = "It is not known whether the contact was added."
        advice = ("It is not added again unless you say so. Look for it in the address book.",)
        return [replace(step, repeatable=False, doubt=doubt, advice=advice)]

    def _write(self, attempt: Attempt) -> Outcome:
        try:
            attempt.accounts.contacts.apply(self.change(), attempt.action.key, attempt.start)
        except Changed:
            # The next try looks at the contact first, and so sends the action back.
            raise TryLater("The contact changed just before it was to be written.") from None
        return replace(self._outcome("Saved"), for_reverse=self._as_added(attempt))

    def _as_added(self, attempt: Attempt) -> dict[str, list[str]] | None:
        """A new contact's id and version, by which a removal knows that nobody has changed it."""
        contacts, change = attempt.accounts.contacts, self.change()
        with suppress(AccountError, NotFound):  # that casts no doubt on the write
            if isinstance(change, Create) and (added := contacts.added(change, attempt.action.key)):
                return {_ADDED: [added, contacts.find(added).version]}
        return None

    def _recover(self, attempt: Attempt) -> Outcome | None:
        found = attempt.accounts.contacts.applied(self.change(), attempt.action.key)
        return self._outcome("Found") if found else None

    def _outcome(self, how: str) -> Outcome:
        verb = "Changed" if self.terms.contact_id else "Added"
        summary = f"{verb} the contact {called(self.after)}."
        return Outcome(StepState.DONE, summary, (f"{how} in the address book “{self.book}”.",))

    def irreversible(self, action: Action) -> str:
        if self.terms.contact_id or _added_by(action):
            return ""
        return (
            "It cannot be told whether this contact has been changed since it was added. "
            "Delete it in your contacts program."
        )

    def reverse(self, action: Action, now: datetime, accounts: Accounts) -> Kind:
        terms = self.terms
        contact_id, version = _added_by(action) or (terms.contact_id, "")
        done = RestoringTerms(
            contact_id=contact_id,
            book=self.book,
            saved=self.after,
            earlier=terms.before if terms.contact_id else None,
            earlier_lines=terms.lines,
            present=self.after,
            contact_version=version,
        )
        return RestoreContact.resolve({}, now).under(done)


def _added_by(action: Action) -> Sequence[str]:
    noted = action.journal[_STEP].for_reverse if _STEP in action.journal else None
    return noted[_ADDED] if noted else ()
