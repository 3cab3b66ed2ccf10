"""A web search. It waits for a person only where its query could carry private data out."""

from datetime import datetime
from typing import Annotated

from pydantic import Field

from assistant.accounts import Accounts
from assistant.accounts.connecting import AccountError, Start
from assistant.accounts.tools import Endpoint, SearchEngine, ToolAnswer
from assistant.actions.cards import Fact, Preview
from assistant.actions.fields import ONE_LINE, Caption, Required
from assistant.actions.tools.arguments import shown
from assistant.actions.tools.call import Call, CallTerms
from assistant.ledger.records import Caution


class WebSearch(Call):
    """Search the web. Keep the person's private details out of the query."""

    tool = "web_search"
    noun = "Web search"
    plural = "web searches that need approval"
    icon = "search"
    terms_type = CallTerms

    query: Annotated[Caption, Required, Field(title="Query", description=ONE_LINE)]

    @classmethod
    def endpoint(cls, accounts: Accounts) -> Endpoint:
        return _engine(accounts).endpoint

    @classmethod
    def is_read_only(cls, accounts: Accounts) -> bool:
        return True

    def look(self, accounts: Accounts) -> tuple[CallTerms, list[Caution]]:
        endpoint = self.endpoint(accounts)
        return CallTerms(place=endpoint.place, fingerprint=endpoint.fingerprint), []

    def headline(self) -> str:
        return f"Search at {self.terms.place} for “{self.query}”"

    def preview(self, now: datetime) -> Preview:
        return Preview(f"Search at {self.terms.place}", (Fact("Query", shown(self.query)),))

    def send(self, accounts: Accounts, start: Start) -> ToolAnswer:
        return _engine(accounts).search(self.query, start)


def _engine(accounts: Accounts) -> SearchEngine:
    if accounts.search is None:
        raise AccountError(
            "No search engine is set up. Add a [search] table to team.toml.", code="not_set_up"
        )
    return accounts.search
